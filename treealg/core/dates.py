"""Dates, times and durations, which a tree holds as microseconds."""

import math
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

import numpy as np

from treealg.core.plain import show_number

Unit = Literal["datetime", "utc", "time", "duration"]
"""Since 1970 without a time zone, since 1970 in UTC, since midnight, or a length of time."""

Moment = date | time | timedelta

_NUMPY = np.datetime64, np.timedelta64
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def to_microseconds(moment: Moment) -> tuple[Unit, float]:
    """The unit that a moment is measured in, and its measure."""
    if isinstance(moment, timedelta):
        return "duration", moment / _MICROSECOND
    if isinstance(moment, time):
        return "time", (datetime.combine(_EPOCH, moment, None) - _EPOCH) / _MICROSECOND
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    if moment.utcoffset() is None:
        return "datetime", (moment - _EPOCH) / _MICROSECOND
    return "utc", (moment - _EPOCH.replace(tzinfo=UTC)) / _MICROSECOND


def measure(value: Any) -> Any:
    """A moment as its microseconds, and anything else as it is."""
    value = value.astype(f"{value.dtype.char}8[us]").item() if isinstance(value, _NUMPY) else value
    return to_microseconds(value)[1] if isinstance(value, Moment) else value


def from_microseconds(unit: Unit, microseconds: float) -> Moment:
    """The last moment that is not after this measure."""
    elapsed = timedelta(microseconds=math.floor(microseconds))
    if unit == "duration":
        return elapsed
    moment = _EPOCH + elapsed
    if unit == "time":
        return moment.time()
    return moment.replace(tzinfo=UTC) if unit == "utc" else moment


def show_moment(unit: Unit, microseconds: float) -> str:
    """A measure as the date, time or duration that it stands for, if there is one."""
    try:
        moment = from_microseconds(unit, microseconds)
    except OverflowError:
        return f"{show_number(microseconds)} microseconds"
    if isinstance(moment, timedelta) and microseconds < 0:
        return f"-{-moment}"
    return str(moment).removesuffix(" 00:00:00")
