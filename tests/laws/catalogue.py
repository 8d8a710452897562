"""The list of laws that ends docs/laws.md. `python -m tests.laws.catalogue` renews it."""

import sys
from itertools import groupby
from pathlib import Path

from treealg.laws import all_laws

PAGE = Path(__file__).parents[2] / "docs" / "laws.md"
HEADING = "## Every law\n"


def module_of(law):
    return law.holds.__module__


def section(module, laws):
    topic = module.rpartition(".")[2].replace("_", " ").capitalize()
    about = sys.modules[module].__doc__.splitlines()[0]
    rows = [(f"`{law.name}`", law.statement, law.domain, law.equality) for law in laws]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    header = ["| Law | Says | Domain | Equality |", "|---|---|---|---|"]
    return "\n".join([f"### {topic}", "", about, "", *header, *lines, ""])


def current_page():
    """The page, with everything under its last heading written afresh."""
    laws = sorted(all_laws().values(), key=module_of)
    sections = [section(module, some) for module, some in groupby(laws, module_of)]
    prose = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    note = f"`python -m tests.laws.catalogue` writes these {len(laws)} from `all_laws()`.\n"
    return "\n".join([prose + HEADING, note, *sections])


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
