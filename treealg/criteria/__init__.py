"""Statistics, impurities and scores: how good a candidate split is."""
