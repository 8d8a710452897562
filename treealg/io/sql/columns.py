"""Reading a database's columns as `predict` reads a table's."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, time
from typing import cast
from unicodedata import normalize

from toolz import groupby

from treealg.core.conditions import WeightedSum
from treealg.core.dates import from_microseconds
from treealg.core.plain import Level
from treealg.core.schema import Continuous, Discrete, Feature, Schema
from treealg.data.cells import essence
from treealg.data.spelling import denoted, positions_among
from treealg.data.type_inference import reads_as_number
from treealg.io.sql.dialects import COMMON, POSTGRES, Dialect
from treealg.io.sql.syntax import case, double, identifier, is_one_of, literal
from treealg.runtime.errors import BadValueError, BudgetError, listed

MOST_TERMS = 400
"""An oblique test is added up strictly from the left, so brackets cannot make it shallower."""

type Spellings = Mapping[Level, Sequence[Level]]
"""The values in a column that stand for each level."""

_CASES: list[Callable[[str], str]] = [str, str.lower, str.upper, str.title, str.capitalize]
_DAY = 86_400e6
_EXTREMES = {
    "time": ("00:00", "23:59:59.999999"),
    "datetime": ("0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"),
}


def require_distinct_names(sql: Dialect, schema: Schema, used: Iterable[str]) -> None:
    """Refuse columns that a database could not find, or would take for something else."""
    alike = groupby(lambda name: name.encode(errors="replace").lower(), schema.names)
    for name in used:
        namesakes = alike[name.encode(errors="replace").lower()]
        if len(namesakes) > 1 and sql is not POSTGRES:
            raise BadValueError(
                f"SQL ignores case in names, so it cannot tell {listed(namesakes)} apart. "
                "Rename one of the columns before growing."
            )
        if not name:
            raise BadValueError("A SQL column cannot have an empty name. Name it before growing.")
    if sql.strings == "sqlite" and (truths := [*alike.get(b"true", ()), *alike.get(b"false", ())]):
        raise BadValueError(
            f"SQLite would read the column {truths[0]!r} wherever the expression has that truth "
            "value. Rename the column before growing."
        )


def faults(sql: Dialect, feature: Feature) -> list[str]:
    """Conditions for an infinity that the feature refuses, or a column that is not there."""
    found = _is_absent(feature) if sql is COMMON else []
    if isinstance(feature, Continuous) and feature.finite and not feature.unit and sql.infinity:
        found.append(f"ABS({_number(sql, feature)}) = {sql.infinity}")
    return found


def _is_absent(feature: Feature) -> list[str]:
    """SQLite takes a name in double quotes for a string, if there is no such column."""
    name, column = feature.name, identifier(COMMON, feature.name)
    twin = "".join(letter.swapcase() if letter.isascii() else letter for letter in name)
    if twin != name:  # As names these are one column, and as strings they differ.
        return [f"{column} <> {identifier(COMMON, twin)}"]
    if reads_as_number(name) or name in map(str, getattr(feature, "levels", ())):
        return []
    return [f"CAST({column} AS TEXT) = {literal(COMMON, name)}"]


def _text(sql: Dialect, feature: Feature, form: str = "{}") -> str:
    column = identifier(sql, feature.name)
    is_ascii = str([getattr(feature, "levels", ()), feature.na_values]).isascii()
    text = sql.text.format(column if is_ascii else sql.unicode.format(column))
    return sql.exact.format(form.format(text))


def _markers(feature: Feature) -> list[str]:
    return sorted({str(marker).strip() for marker in feature.na_values})


def _number(sql: Dialect, feature: Feature) -> str:
    column = identifier(sql, feature.name)
    if not feature.na_values:
        return sql.number.format(column)
    texts, number = _markers(feature), sql.double.format(column)
    marked = [is_one_of(sql, _text(sql, feature), ["", *texts])]
    if numbers := [float(text) for text in texts if reads_as_number(text)]:
        marked.append(is_one_of(sql, number, numbers))
    return case([(mark, "NULL") for mark in marked], sql.not_nan.format(number), gap=" ")


def _compares_as_stored(feature: Continuous, thresholds: Iterable[float]) -> bool:
    """Where floats are more than 1 apart, an integer must be rounded to one first."""
    return not (feature.unit or feature.na_values) and all(math.ulp(t) <= 1 for t in thresholds)


def measure(sql: Dialect, feature: Continuous, thresholds: Iterable[float]) -> str:
    """A feature as what the `comparison` with each threshold applies to, or NULL."""
    if sql.is_clean and _compares_as_stored(feature, thresholds):
        return identifier(sql, feature.name)
    if feature.unit is None:
        return _number(sql, feature)
    if feature.unit not in _EXTREMES:
        what = "durations" if feature.unit == "duration" else "dates with a time zone"
        raise BadValueError(
            f"The tree tests {feature.name!r}, which holds {what}, and databases share no way to "
            "store those. Convert the column to numbers, or to dates with no zone, before growing."
        )
    if feature.unit in sql.moments and not feature.na_values:
        return identifier(sql, feature.name)
    is_marked = is_one_of(sql, _text(sql, feature), ["", *_markers(feature)])
    return case([(is_marked, "NULL")], _text(sql, feature, "REPLACE({}, 'T', ' ')"), gap=" ")


def comparison(sql: Dialect, feature: Continuous, sign: str, threshold: float) -> str:
    """`<=` or `>` a threshold. A moment is in full, so that its shorter spellings sort first."""
    if feature.unit is None:
        return f"{sign} {double(sql, threshold)}"
    first, text = _EXTREMES[feature.unit]
    try:
        if feature.unit == "time" and not 0 <= threshold < _DAY:
            raise OverflowError
        moment = cast(datetime | time, from_microseconds(feature.unit, threshold))
        text = moment.isoformat(timespec="microseconds").replace("T", " ")
    except OverflowError:
        if threshold < 0:
            sign, text = {"<=": "<", ">": ">="}[sign], first
    kind = None if feature.na_values else sql.moments.get(feature.unit)
    return f"{sign} {kind} '{text}'" if kind else f"{sign} '{text}'"


def at_most(sql: Dialect, feature: Continuous, threshold: float) -> str:
    """True if a feature is known and at most a threshold. NaN ranks last, so it needs no check."""
    if not _compares_as_stored(feature, [threshold]):
        return f"{measure(sql, feature, [threshold])} {comparison(sql, feature, '<=', threshold)}"
    return f"{identifier(sql, feature.name)} <= {sql.bound.format(double(sql, threshold))}"


def weighted_sum(sql: Dialect, schema: Schema, terms: WeightedSum) -> str:
    """What an oblique test compares with its threshold, or NULL."""
    if len(terms) > MOST_TERMS:
        raise BudgetError(
            f"An oblique test has {len(terms):,} terms, and SQL has room for {MOST_TERMS}. "
            "Grow the tree on fewer features."
        )
    if dated := [name for name, _ in terms if cast(Continuous, schema[name]).unit]:
        raise BadValueError(
            f"An oblique test adds up the dates or times in {listed(dated)}, which databases share "
            "no way to do. Convert those columns to numbers before growing."
        )
    products = [f"{double(sql, weight)} * {_number(sql, schema[name])}" for name, weight in terms]
    return sql.not_nan.format(" + ".join(products))


def levels(sql: Dialect, feature: Discrete) -> tuple[str, Spellings]:
    """A feature as what its levels' spellings can be compared with, and those spellings."""
    texts = [level for level in feature.typed_levels if isinstance(level, str)]
    if not texts:
        column = _number(sql, feature) if feature.na_values else identifier(sql, feature.name)
        column = sql.truncated.format(_number(sql, feature)) if feature.truncates else column
        return column, {level: [level] for level in feature.typed_levels}
    if len(texts) < len(feature.levels):
        raise BadValueError(
            f"The levels of {feature.name!r} mix text and numbers ({listed(feature.levels)}), and "
            "a SQL column has one type. Make them all text before growing."
        )
    if len(set(map(essence, texts)) - {""}) < len(texts):
        raise BadValueError(
            f"Some levels of {feature.name!r} are blank, or differ only in the white space around "
            "them or in how their accents are encoded, which the SQL ignores. Rename them."
        )
    markers = _markers(feature)
    return _spelt(sql, feature, [text for text in texts if text.strip() not in markers])


def has_value(sql: Dialect, feature: Discrete) -> str:
    """True unless a feature that has an `other` level lacks a value."""
    column = identifier(sql, feature.name)
    if any(isinstance(level, str) for level in feature.typed_levels):
        is_marked = is_one_of(sql, _text(sql, feature), _markers(feature))
        return f"NOT ({is_marked})" if feature.na_values else f"{column} IS NOT NULL"
    are_truths = all(isinstance(level, bool) for level in feature.typed_levels)
    return (
        f"{column if are_truths and not feature.na_values else _number(sql, feature)} IS NOT NULL"
    )


def _spelt(sql: Dialect, feature: Discrete, texts: Sequence[str]) -> tuple[str, Spellings]:
    """A column in lower case where that is safe, and else each level in its usual cases.

    Some databases lower only A to Z. Levels or markers that differ only in case are spelt exactly.
    """
    namesakes = groupby(denoted, [*feature.levels, *feature.na_values])
    alone = {text for text in texts if len(namesakes[denoted(text)]) == 1 and not feature.exact}
    is_plain = all(c.isascii() or c.lower() == c.upper() for c in set("".join(texts)))
    is_lowered = is_plain and len(alone) == len(texts)

    def spellings(text: str) -> list[str]:
        own = {text.strip(), text.strip(" \r"), essence(text), normalize("NFD", text.strip())}
        loose = {s for one in own for s in (f"{one}.", one.removesuffix("."), str(denoted(text)))}
        forms = own | loose if sql is COMMON else own
        others = [recase(s) for s in forms for recase in _CASES if s and text in alone]
        own.update(
            s for s, at in zip(others, positions_among(feature.name, others, [text])) if not at
        )
        return sorted({s.lower() for s in own} if is_lowered else own)

    subject = _text(sql, feature, "LOWER({})" if is_lowered else "{}")
    return subject, {text: spellings(text) for text in texts}
