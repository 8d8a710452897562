from datetime import UTC, date, datetime, time, timedelta, timezone

import pytest

from treealg.core.moments import from_microseconds, show_moment, to_microseconds

HOUR = 3600e6
EAST = timezone(timedelta(hours=2))


@pytest.mark.parametrize(
    ("moment", "unit", "measure", "text"),
    [
        (datetime(1970, 1, 2), "datetime", 24 * HOUR, "1970-01-02"),
        (datetime(1969, 12, 31, 23), "datetime", -HOUR, "1969-12-31 23:00:00"),
        (datetime(1970, 1, 1, 3, tzinfo=EAST), "utc", HOUR, "1970-01-01 01:00:00+00:00"),
        (time(1, 0, 0, 5), "time", HOUR + 5, "01:00:00.000005"),
        (timedelta(0), "duration", 0, "0:00:00"),
        (timedelta(hours=25), "duration", 25 * HOUR, "1 day, 1:00:00"),
        (timedelta(microseconds=-1), "duration", -1, "-0:00:00.000001"),
    ],
)
def test_moments_are_microseconds(moment, unit, measure, text):
    assert to_microseconds(moment) == (unit, measure)
    assert from_microseconds(unit, measure) == from_microseconds(unit, measure + 0.75) == moment
    assert show_moment(unit, measure) == text


def test_a_date_is_its_midnight_and_a_time_has_no_zone():
    assert to_microseconds(date(1970, 1, 2)) == ("datetime", 24 * HOUR)
    assert to_microseconds(time(1, tzinfo=UTC)) == ("time", HOUR)


def test_a_measure_beyond_the_calendar_is_shown_as_a_number():
    assert show_moment("datetime", 1e30) == "1e+30 microseconds"
    assert show_moment("duration", float("-inf")) == "-inf microseconds"
