"""What a law is, and how it is run."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attrs import frozen
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st

from treealg.laws.examples import show_example
from treealg.runtime.errors import BadValueError, require_number
from treealg.runtime.parts import name_of

type Cases = st.SearchStrategy[tuple[Any, ...]]


def _always(subject: Any) -> bool:
    return True


@frozen
class Law:
    """A property of a `subject`: `holds(subject, *case)` asserts it for one of the `cases`.

    The function's docstring states it. `domain` says where it is true, and `equality` in what
    sense: "==", "equivalent", or a tolerance. A checker runs it if it `applies` to the subject.
    """

    holds: Callable[..., None]
    subject: Any
    cases: Cases
    domain: str
    equality: str
    applies: Callable[[Any], bool] = _always

    @property
    def name(self) -> str:
        """The name that the law goes by."""
        return self.holds.__name__

    @property
    def statement(self) -> str:
        """The law in words, on one line."""
        return " ".join((self.holds.__doc__ or "").split())

    def check(
        self,
        subject: Any = None,
        *,
        examples: int = 100,
        seeded: bool = True,
        shrink: bool = True,
        failures: type[Exception] = AssertionError,
    ) -> None:
        """Run the law on its own subject or another.

        An error among the `failures` becomes an AssertionError with the law and a shrunk example.
        """
        require_number("examples", examples, 1, whole=True)
        if not __debug__:
            raise BadValueError("Laws are assertions, which python -O removes. Run without -O.")
        tested = self.subject if subject is None else subject
        failed: list[tuple[Any, ...]] = []

        @settings(
            max_examples=examples,
            derandomize=seeded,
            deadline=None,
            database=None,
            report_multiple_bugs=False,
            verbosity=Verbosity.quiet,
            phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(self.cases)
        def run(case: tuple[Any, ...]) -> None:
            try:
                self.holds(tested, *case)
            except Exception:
                failed[:] = [case]
                raise

        try:
            run()
        except Exception as error:
            if not failed:
                raise
            names = list(inspect.signature(self.holds).parameters)[1:]
            example = show_example(names, failed[0])
            if not isinstance(error, failures):
                error.add_note(f"While checking {self.name} on:\n{example}")
                raise
            raise AssertionError(self._report(tested, error, example)) from error

    def _report(self, subject: Any, error: Exception, example: str) -> str:
        kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
        lines = [f"{name_of(subject)} breaks the law {self.name}.", self.statement]
        return "\n".join(filter(None, [*lines, f"{kind}{error}", "For example:", example]))


def law(
    subject: Any,
    cases: Cases,
    *,
    domain: str,
    equality: str,
    applies: Callable[[Any], bool] = _always,
) -> Callable[[Callable[..., None]], Law]:
    """Make a law of a function that takes the subject and then one case."""
    return lambda holds: Law(holds, subject, cases, domain, equality, applies)


def all_laws() -> dict[str, Law]:
    """Every law in this package, by name."""
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [importlib.import_module(f"treealg.laws.{name}") for name in names]
    return {v.name: v for module in modules for v in vars(module).values() if isinstance(v, Law)}
