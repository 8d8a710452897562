"""Names, literals, CASEs and long chains."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from toolz import partition_all
lazy from sqlglot import exp

from treealg.core.plain import Level
from treealg.io.sql.dialects import SPARK, Dialect
from treealg.runtime.errors import BadValueError, BudgetError

LONGEST_CHAIN = 8
"""`a + b + c` parses to a tree as deep as it is long, and databases limit that depth."""

LONGEST_CASE = 20_000
"""A CASE of fewer characters that follows ELSE lends its arms to the one around it."""

MOST_COUNTED = 100_000
"""The largest denominator of a share that is written as a ratio."""

type Arms = Iterable[tuple[str, str]]
"""The conditions of a CASE, each with its answer."""

_TINY, _SCALE = 1e-200, 2.0**500


def _is_plain(sql: Dialect, text: str) -> bool:
    """Whether quotes keep text as it is. Spark puts its settings in place of `${name}`."""
    return text.isprintable() and not (sql is SPARK and "${" in text)


@lru_cache(maxsize=4096)
def identifier(sql: Dialect, name: str) -> str:
    """A column's name."""
    if not _is_plain(sql, name):
        what = "'${'" if name.isprintable() else "an unprintable character"
        raise BadValueError(
            f"The column {name!r} has {what} in its name, which SQL has no escape for. Rename the "
            "column before growing."
        )
    return exp.to_identifier(name, quoted=True).sql(sql.names)


@lru_cache(maxsize=4096)
def _string(sql: Dialect, text: str) -> str:
    """Text in printable characters. The only escapes that every database has are JSON's."""
    if _is_plain(sql, text):
        return exp.Literal.string(text).sql(sql.strings)
    if re.search("[\0\ud800-\udfff]", text):
        raise BadValueError(
            f"SQL text cannot hold {text!r}, which has a NUL or half a surrogate pair. Rename it."
        )
    escaped = "".join(json.dumps(c, ensure_ascii=not c.isprintable())[1:-1] for c in text)
    return sql.escaped.format(_string(sql, f'"{escaped}"'.replace("$", r"\u0024")))


@lru_cache(maxsize=4096)
def double(sql: Dialect, number: float) -> str:
    """Exactly this float64."""
    if math.isinf(number):
        if sql.infinity is None:
            raise BadValueError(
                "The model has an infinite threshold, level or value, and MySQL has no infinity. "
                "Clip the data to finite numbers before growing."
            )
        return sql.infinity if number > 0 else f"-{sql.infinity}"
    text = repr(float(number) + 0.0)
    if sql.strings == "sqlite":  # It rounds twice for tiny numbers, and errs near halfway points.
        if 0 < abs(number) < _TINY:
            return f"({double(sql, number * _SCALE)} / {double(sql, _SCALE)})"
        gap = number - math.nextafter(number, 0)
        if abs(Fraction(text) - Fraction(number)) > abs(gap) * 0.45:
            text = f"{number:.17e}"
    return text if "e" in text or not sql.exponent else text.removesuffix(".0") + sql.exponent


def ratio(share: float) -> Fraction | None:
    """The ratio of counts that a finite number is but for rounding, if there is one."""
    found = Fraction(share).limit_denominator(MOST_COUNTED)
    return found if math.isclose(found, share, rel_tol=1e-15) else None


@lru_cache(maxsize=4096)
def fraction(sql: Dialect, share: float) -> str:
    """A finite number, as its `ratio` if that is shorter."""
    found = ratio(share)
    ratios = [f"{double(sql, found.numerator)}/{found.denominator}"] if found else []
    return min([double(sql, share), *ratios], key=len)


def literal(sql: Dialect, value: Level | None) -> str:
    """A level, a class or another single value, in its own type."""
    if isinstance(value, str):
        return _string(sql, value)
    if isinstance(value, float):
        return double(sql, value)
    return "NULL" if value is None else str(value).upper()


def chain(operator: str, operands: Sequence[str]) -> str:
    """Operands joined by an associative operator, a few to each pair of brackets."""
    while len(operands) > LONGEST_CHAIN:
        operands = [f"({operator.join(some)})" for some in partition_all(LONGEST_CHAIN, operands)]
    return operator.join(operands)


def is_one_of(sql: Dialect, subject: str, values: Sequence[Level]) -> str:
    """True if the subject equals one of the values."""
    is_long = sql.longest_list and len(values) > 2 * sql.longest_list
    if is_long and all(isinstance(value, str) and value and "|" not in value for value in values):
        # One search is quicker than many lists. With bars doubled, "a|b" is not among a and b.
        barred = literal(sql, "|".join(["", *map(str, values), ""]))
        return f"INSTR({barred}, '|' || REPLACE({subject}, '|', '||') || '|') > 0"
    literals = [literal(sql, value) for value in values]
    lists = [
        sql.among.format(subject, ", ".join(some)) if len(some) > 1 else f"{subject} = {some[0]}"
        for some in partition_all(sql.longest_list or len(values) or 1, literals)
    ]
    return f"({chain(' OR ', lists)})" if len(lists) > 1 else "".join(lists) or "FALSE"


def indented(text: str) -> str:
    """Lines to go one level further in. That stops at twelve, so that size is linear in depth."""
    return text if "\n" + "  " * 12 in text else text.replace("\n", "\n  ")


def case(arms: Arms, otherwise: str = "NULL", subject: str = "", gap: str = "\n") -> str:
    """The answer of the first arm that is true, or equals the subject. `gap` parts the arms."""
    lines = [f"WHEN {condition} THEN {answer}" for condition, answer in arms]
    if not lines:
        return otherwise
    start = f"CASE {subject}".strip() + "".join(indented(gap + line) for line in lines)
    if not subject and otherwise.startswith("CASE\n") and len(otherwise) < LONGEST_CASE:
        return start + otherwise.removeprefix("CASE")
    return start + indented(f"{gap}ELSE {otherwise}") * (otherwise != "NULL") + f"{gap}END"


def total(terms: Sequence[str]) -> str:
    """A sum, with a line for each term."""
    return "(" + indented("\n" + chain("\n+ ", terms)) + ")" if len(terms) > 1 else terms[0]


def budget(max_size: int) -> Callable[[str], str]:
    """What gives back each piece of SQL, until they come to more than so many characters."""
    left = max_size

    def spend(piece: str) -> str:
        nonlocal left
        left -= len(piece)
        if left < 0:
            raise BudgetError(
                f"The SQL would be longer than max_size={max_size:,} characters. Raise that, "
                "prune the tree, or move gaps whole, which takes less SQL than dividing them: "
                'route_missing(tree, by="majority").'
            )
        return piece

    return spend
