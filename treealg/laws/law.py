"""What a law is, and how it is run."""

import importlib
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attrs import frozen
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


@frozen
class Law:
    """A property of a `subject`: `holds(subject, *case)` asserts it for one of the `cases`.

    The function's docstring states it. `domain` says where it is true, and `equality` in what
    sense: "==", "equivalent", or a tolerance.
    """

    holds: Callable[..., None]
    subject: Any
    cases: st.SearchStrategy[tuple[Any, ...]]
    domain: str
    equality: str

    @property
    def name(self) -> str:
        """The name that the law goes by."""
        return self.holds.__name__

    def check(self, subject: Any = None, *, examples: int = 100, seeded: bool = True) -> None:
        """Run the law on its own subject or another. A failure has a shrunk example."""
        tested = self.subject if subject is None else subject

        @settings(
            max_examples=examples,
            derandomize=seeded,
            deadline=None,
            database=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        @given(self.cases)
        def run(case: tuple[Any, ...]) -> None:
            self.holds(tested, *case)

        run()


def law(
    subject: Any, cases: st.SearchStrategy[tuple[Any, ...]], *, domain: str, equality: str
) -> Callable[[Callable[..., None]], Law]:
    """Make a law of a function that takes the subject and then one case."""
    return lambda holds: Law(holds, subject, cases, domain, equality)


def all_laws() -> dict[str, Law]:
    """Every law in this package, by name."""
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [importlib.import_module(f"treealg.laws.{name}") for name in names]
    return {v.name: v for module in modules for v in vars(module).values() if isinstance(v, Law)}
