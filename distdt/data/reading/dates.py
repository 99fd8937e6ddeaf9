"""Dates and times. All become timestamps without a zone; those that had one are moved to UTC."""

import re
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.numbers import PROBE, cast, every
from distdt.errors import InputError

TIMESTAMP = pa.timestamp("us")

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_SHAPES = (
    r"(?:1[5-9]|2[0-2])\d\d[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?",
    rf"{_MONTH} \d\d?,? \d{{4}}",
)
_DATE_SHAPE = rf"^(?:{'|'.join(_DAY_SHAPES)})(?:[ T]\d\d?:\d\d.*)?$"
_DAY_FORMATS = [
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *(f"%d{s}%m{s}{year}" for s in "/.-" for year in ("%Y", "%y")),
    *(f"%m{s}%d{s}{year}" for s in "/-" for year in ("%Y", "%y")),
    *(f"%d{s}{month}{s}{year}" for s in " -" for month in ("%b", "%B") for year in ("%Y", "%y")),
    *(f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")),
]
_TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_FIRST_FULL_YEAR = 1000


class AmbiguousDateError(Exception):
    """The value at this index is a different date under each of these two formats."""


def is_date_shaped(values: pa.Array) -> pa.Array:
    return pc.match_substring_regex(values, _DATE_SHAPE)


def parse_dates(values: pa.Array, date_format: str | None) -> pa.Array | None:
    """The values as timestamps, by `date_format` or ISO 8601; None unless all of them fit."""
    if date_format is not None and (dates := _parse_format(values, date_format)) is not None:
        return dates
    for iso in (TIMESTAMP, pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        if (dates := cast(values, iso)) is not None:
            return dates.cast(TIMESTAMP, safe=False)
    return None


def guess_dates(values: pa.Array) -> tuple[pa.Array, str] | None:
    """The values as timestamps and their format, if exactly one everyday reading fits them all.

    The format is empty if the values do not show it, as 01/01/2024 does not.
    """
    present = values.drop_null()
    if not every(is_date_shaped(present[:PROBE])):
        return None
    first = present[0].as_py()
    times = _TIME_FORMATS[1:] if ":" in first else _TIME_FORMATS[:1]
    formats = [day + time for day in _DAY_FORMATS for time in times]
    readings = [
        (dates, date_format)
        for date_format in formats
        if _parse_one(first, date_format)
        and (dates := _parse_format(values, date_format)) is not None
    ]
    for dates, date_format in readings[1:]:
        if (index := pc.index(pc.equal(dates, readings[0][0]), False).as_py()) >= 0:
            raise AmbiguousDateError(index, readings[0][1], date_format)
    if len(readings) > 1:
        return readings[0][0], ""
    return readings[0] if readings else None


def first_misfit(values: pa.Array, date_format: str | None) -> int:
    """The index of the first value at which a column stops being dates of one format."""

    def fits(count: int) -> bool:
        head = values[:count]
        try:
            return parse_dates(head, date_format) is not None or guess_dates(head) is not None
        except AmbiguousDateError:
            return True

    good, bad = 0, len(values)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if fits(middle) else (good, middle)
    return good


def _parse_one(value: str, date_format: str) -> datetime | None:
    try:
        moment = datetime.strptime(value, date_format)
    except re.error:
        raise InputError(f"--date-format {date_format!r} repeats a field.") from None
    except ValueError:
        return None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _parse_format(values: pa.Array, date_format: str) -> pa.Array | None:
    if not all(_parse_one(value, date_format) for value in values.drop_null()[:3].to_pylist()):
        return None
    if "%f" in date_format:  # Arrow has no field for fractions of a second.
        moments = [value and _parse_one(value, date_format) for value in values.to_pylist()]
        dates = pa.array(moments, TIMESTAMP)
    else:
        dates = pc.strptime(values, date_format, "us", error_is_null=True).cast(TIMESTAMP)
    # Arrow takes the year 24 for %Y.
    has_full_years = every(pc.greater_equal(pc.year(dates), _FIRST_FULL_YEAR))
    return dates if dates.null_count == values.null_count and has_full_years else None
