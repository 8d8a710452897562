"""Names, literals and long chains, written so that every database reads them alike."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from toolz import partition_all

from treealg.core.plain import Level
from treealg.runtime.errors import BadValueError

LONGEST_CHAIN = 8
"""`a + b + c` parses to a tree as deep as it is long, and databases stop at a depth of 1,000."""

LONGEST_LIST = 4
"""DuckDB plans a join for each longer IN list, and takes minutes over a few thousand joins."""

_TINY, _SCALE = 1e-200, 2.0**500


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def identifier(name: str) -> str:
    """A column's name."""
    if not name.isprintable():
        raise BadValueError(
            f"The column {name!r} has an unprintable character in its name, which SQL has no "
            "escape for. Rename the column before growing."
        )
    return _quoted(name, '"')


@lru_cache(maxsize=4096)
def _string(text: str) -> str:
    """Text in printable characters. The only escapes that the databases share are JSON's."""
    if text.isprintable():
        return _quoted(text, "'")
    if re.search("[\0\ud800-\udfff]", text):
        raise BadValueError(
            f"SQL text cannot hold {text!r}, which has a NUL or half a surrogate pair. Rename it."
        )
    escaped = "".join(json.dumps(c, ensure_ascii=not c.isprintable())[1:-1] for c in text)
    document = _quoted(f'"{escaped}"', "'")
    return f"({document} ->> '$')"


@lru_cache(maxsize=4096)
def double(number: float) -> str:
    """Exactly this float64. It has an exponent, or DuckDB would take it for a decimal."""
    if math.isinf(number):
        return "9e999" if number > 0 else "-9e999"
    if 0 < abs(number) < _TINY:  # SQLite reads these in two steps, and rounds at each.
        return f"({double(number * _SCALE)} / {double(_SCALE)})"
    text = repr(float(number) + 0.0).removesuffix(".0")
    # SQLite may misread digits that lie nearly halfway to the next float, so those get more.
    gap = number - math.nextafter(number, 0)
    if abs(Fraction(text) - Fraction(number)) > abs(gap) * 0.45:
        text = f"{number:.17e}"
    return text if "e" in text else f"{text}e0"


def literal(value: Level | None) -> str:
    """A level, a class or another single value, in its own type."""
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, float):
        return double(value)
    return "NULL" if value is None else str(value).upper()


def chain(operator: str, operands: Sequence[str]) -> str:
    """Operands joined by an associative operator, a few to each pair of brackets."""
    while len(operands) > LONGEST_CHAIN:
        operands = [f"({operator.join(some)})" for some in partition_all(LONGEST_CHAIN, operands)]
    return operator.join(operands)


def is_one_of(subject: str, literals: Sequence[str]) -> str:
    """True if the subject equals one of the literals."""
    lists = [
        f"{subject} IN ({', '.join(some)})" if len(some) > 1 else f"{subject} = {some[0]}"
        for some in partition_all(LONGEST_LIST, literals)
    ]
    return f"({chain(' OR ', lists)})" if len(lists) > 1 else "".join(lists) or "FALSE"


def is_one_of_texts(subject: str, texts: Sequence[str]) -> str:
    """True if the subject equals one of the texts, none of which is empty."""
    bar = next((bar for bar in "|~^#" if not any(bar in text for text in texts)), None)
    if bar is None or len(texts) <= 2 * LONGEST_LIST:  # Two lists are quicker than a search.
        return is_one_of(subject, list(map(literal, texts)))
    # A bar in the subject is doubled, or "a|b" would be found among a and b.
    sought = f"'{bar}' || REPLACE({subject}, '{bar}', '{bar}{bar}') || '{bar}'"
    return f"INSTR({literal(bar.join(['', *texts, '']))}, {sought}) > 0"


def case(arms: Iterable[tuple[str, str]], otherwise: str = "NULL", gap: str = " ") -> str:
    """The answer of the first arm whose condition is true. `gap` goes between the arms."""
    whens = [f"WHEN {condition} THEN {answer}" for condition, answer in arms]
    if not whens:
        return otherwise
    return gap.join(["CASE", *whens, f"ELSE {otherwise}"]) + f"{gap[0]}END"
