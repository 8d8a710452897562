"""The errors that treealg raises, and the phrases that they share."""

import difflib
import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any


class TreeAlgError(Exception):
    """Every error that treealg raises on purpose. Each is also a ValueError or a TypeError.

    >>> try:
    ...     ta.dataset({"x": [1, 2], "y": ["a", "b"]}, target="Y")
    ... except ta.TreeAlgError as error:
    ...     print(error)
    There is no column 'Y'. Did you mean 'y'?
    """


class BadValueError(TreeAlgError, ValueError):
    """Data, a tree or a setting of the right type that cannot be used.

    >>> ta.grow(ta.datasets.tax(), max_depth=-1)
    Traceback (most recent call last):
    treealg.runtime.errors.BadValueError: `max_depth` must be a whole number of at least 0, not -1.
    """


class BadTypeError(TreeAlgError, TypeError):
    """An argument of the wrong type.

    >>> ta.grow({"x": [1, 2]})
    Traceback (most recent call last):
    treealg.runtime.errors.BadTypeError: `data` must be a Dataset, not dict. ...
    """


class BudgetError(BadValueError):
    """The job would outgrow a stated limit.

    From `optimal`, it carries the best `tree` so far, its `risk`, and a `lower_bound` on the least.

    >>> ta.expand_missing(ta.grow(ta.datasets.tax()), budget=1)
    Traceback (most recent call last):
    treealg.runtime.errors.BudgetError: expand_missing would pass its budget of 1 steps: ...
    """

    tree: Any = None
    risk: float | None = None
    lower_bound: float | None = None


def listed(values: Iterable[object], most: int = 5) -> str:
    """The first few values, for a message."""
    everything = list(values)
    shown = ", ".join(map(repr, everything[:most]))
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def counted(count: int, noun: str) -> str:
    """A count with its noun, for a message."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(what: str, name: object, known: Iterable[object]) -> BadValueError:
    """The error for a name that does not exist, with the nearest one that does."""
    spellings = {str(choice).casefold().strip(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).casefold().strip(), spellings, n=1)
    if nearest:
        return BadValueError(
            f"There is no {what} {name!r}. Did you mean {spellings[nearest[0]]!r}?"
        )
    choices = listed(spellings.values(), 10) or "none"
    return BadValueError(f"There is no {what} {name!r}. The choices are {choices}.")


def named[T](what: str, name: object, choices: Mapping[str, T]) -> T:
    """The choice that goes by this name."""
    if not isinstance(name, str) or name not in choices:
        raise unknown(what, name, choices)
    return choices[name]


def require_unset(when: str, **settings: object) -> None:
    """Refuse the settings that were given, since they would do nothing in this call."""
    if given := [f"{name}=" for name, value in settings.items() if value is not None]:
        them = "it" if len(given) == 1 else "them"
        raise BadValueError(f"{' and '.join(given)} would do nothing {when}. Leave {them} out.")


def require_type(name: str, value: object, kind: type, fix: str) -> None:
    """Refuse an argument of the wrong type, and say how to get the right one."""
    if not isinstance(value, kind):
        wanted = f"{'an' if kind.__name__[0] in 'AEIOU' else 'a'} {kind.__name__}"
        raise BadTypeError(f"`{name}` must be {wanted}, not {type(value).__name__}. {fix}")


def require_number(
    name: str, value: Any, least: float = 0, most: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse a setting that is not a number within its bounds."""
    kind = Integral if whole else Real
    fits = type(value) is int or (isinstance(value, kind) and not isinstance(value, bool))
    if fits and least <= value <= most:
        return
    bounds = f" of at least {least:g}" if most == math.inf else f" from {least:g} to {most:g}"
    bounds = "" if (least, most) == (-math.inf, math.inf) else bounds
    error = BadValueError if isinstance(value, Real) else BadTypeError
    raise error(f"`{name}` must be a {'whole ' if whole else ''}number{bounds}, not {value!r}.")
