"""Questions about trees: where they differ, why they answer so, and what they rely on."""
