"""Dates, whole or partial. All become timestamps without a zone; those that had one move to UTC.

A value is a *day*, which may be as coarse as a quarter, then perhaps a clock time and an offset.
Formats are in `strptime` codes, with %q for a quarter.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.notations import LOCAL, OFFSETS, has_year
from distdt.data.reading.arrays import cast, flags_of
from distdt.data.reading.clocks import parse_clocks
from distdt.errors import InputError

TIMESTAMP = pa.timestamp("us")
ISO = "%Y-%m-%d"

_YEARS = "%Y", "%y"
_WHOLE_FORMATS = (
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *(f"%d{s}%m{s}{year}" for s in "/.-" for year in _YEARS),
    *(f"%m{s}%d{s}{year}" for s in "/-" for year in _YEARS),
    *(f"%d{s}%b{s}{year}" for s in (" ", "-", "/") for year in _YEARS),
    *("%y-%m-%d", "%d%b%Y", "%b %d, %Y", "%b %d %Y"),
)
# Text of these shapes is often something else, such as the season 2019-20.
PARTIAL_FORMATS = (
    *("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%b %Y", "%b-%Y", "%Y-%b", "%Y %b", "%b-%y"),
    *("%b %y", "%y-%b", "%b-%d"),
    *("%Y-Q%q", "%YQ%q", "%Y Q%q", "Q%q %Y", "Q%q-%Y", "%G-W%V", "%d-%b", "%d %b", "%b %d"),
)
_FIELDS = {
    "%d": r"\d\d?", "%m": r"\d\d?", "%y": r"\d\d", "%Y": r"\d{4}", "%G": r"\d{4}", "%V": r"\d\d",
    "%q": r"\d", "%b": "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*",
}  # fmt: skip
_STRICTER = {  # than 1.2.24, which is a version, and 2024-1, which is a term
    "%d.%m.%y": r"\d\d\.\d\d\.\d\d", "%d-%m-%y": r"\d\d-\d\d-\d\d", "%m-%d-%y": r"\d\d-\d\d-\d\d",
    "%y-%m-%d": r"\d\d-\d\d-\d\d", "%Y-%m": r"\d{4}-\d\d", "%Y/%m": r"\d{4}/\d\d",
}  # fmt: skip
_SHAPES = {
    form: _STRICTER.get(form) or re.sub("%.", lambda f: _FIELDS[f[0]], form.replace(".", r"\."))
    for form in (*_WHOLE_FORMATS, *PARTIAL_FORMATS)
}
_PARTS = (
    r"^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    r"(?P<day>.*?)(?:(?:,? |T)(?P<clock>\d\d?:\d\d[\d:.,]*(?: ?[AaPp]\.?[Mm]\.?)?)"
    r" ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?$"
)
_LEAP_YEAR = 2000  # stands in where the format has no year
_USUAL_FIRST_YEAR, _EARLIEST, _LATEST = 1940, 1930, 2049


class DateForm(NamedTuple):
    """How one date is written."""

    formats: tuple[str, ...]  # that can read it: none for 31/02/2024
    is_in_doubt: bool = False  # they give different days
    zone: str = LOCAL  # or UTC, or OFFSETS
    short_years: tuple[int, ...] = ()  # under each of the formats; -1 where it has four digits


@lru_cache(maxsize=1 << 12)
def formats_for(text: str) -> tuple[str, ...]:
    """The everyday formats whose shape the text has, whatever its digits."""
    parts = re.match(_PARTS, text, re.ASCII | re.DOTALL)
    assert parts is not None
    formats = _WHOLE_FORMATS if parts["clock"] else _SHAPES
    return tuple(form for form in formats if re.fullmatch(_SHAPES[form], parts["day"], re.ASCII))


def is_day_first(date_format: str) -> bool | None:
    """None if the format does not settle 01/02."""
    fields = "".join(re.findall("%([dmYy])", date_format))
    return {"dm": True, "md": False}.get(fields[:2])


def first_year_of(short_years: Collection[int]) -> int | None:
    """The first of the hundred years that these stand for; None if that is in doubt.

    Put as close together as they go, the years must fit between 1930 and 2049 in just one way.
    """
    earliest, latest = shortest_span(short_years)
    fits = [c for c in (1900, 2000) if c + earliest >= _EARLIEST and c + latest <= _LATEST]
    if len(fits) != 1:
        return None
    return min(max(_USUAL_FIRST_YEAR, fits[0] + latest - 99), fits[0] + earliest)


def shortest_span(short_years: Collection[int]) -> tuple[int, int]:
    """From 98, 99 and 3: (98, 103)."""
    years = sorted(short_years)
    spans = zip(years, [years[-1], *(year + 100 for year in years[:-1])], strict=True)
    return min(spans, key=lambda span: (span[1] - span[0], -span[0]))


class Dates:
    """Values that may be dates. A format in `whole_formats` may include the time."""

    def __init__(self, values: pa.Array, whole_formats: Collection[str] = ()) -> None:
        self._values, self._whole_formats = values, whole_formats
        self._readings: dict[str, np.ndarray] = {}

    def forms(self, formats: Collection[str]) -> tuple[list[DateForm], np.ndarray]:
        """The distinct forms under these formats, and each value's place among them."""
        formats = list(formats)
        readings = np.array([self.read(form) for form in formats])
        fits = ~np.isnat(readings)
        first = readings[fits.argmax(axis=0), np.arange(len(self._values))]
        is_in_doubt = (fits & (readings != first)).any(axis=0)
        is_short = fits & np.array(["%y" in form for form in formats])[:, None]
        years = np.where(is_short, (readings.astype("M8[Y]").astype(np.int64) + 1970) % 100, -1)
        zones = np.zeros(len(first), np.int64) if self._iso is not None else self._parts[2]
        keys = (zones * 2 + is_in_doubt).astype(np.int64)
        for fit, year in zip(fits, years, strict=True):
            _, examples, keys = np.unique((keys * 2 + fit) * 101 + year + 1, True, True)
        forms = [
            DateForm(
                tuple(form for form, fit in zip(formats, fits[:, n], strict=True) if fit),
                bool(is_in_doubt[n]),
                (LOCAL, "UTC", OFFSETS)[zones[n]],
                tuple(years[fits[:, n], n].tolist()),
            )
            for n in examples.tolist()
        ]
        return forms, keys

    def read(self, date_format: str, first_year: int = 0) -> np.ndarray:
        """As datetime64[us], with NaT for each value that does not fit."""
        if date_format not in self._readings:
            self._readings[date_format] = self._read(date_format)
        moments = self._readings[date_format]
        if not (first_year and "%y" in date_format):
            return moments
        months = moments.astype("M8[M]")
        centuries = (months.astype(np.int64) // 12 + 1970 - first_year) // 100
        return months - (1200 * centuries).astype("m8[M]") + (moments - months)

    def _read(self, date_format: str) -> np.ndarray:
        if date_format == ISO and self._iso is not None:
            return self._iso.to_numpy(zero_copy_only=False)
        if date_format not in _SHAPES:
            return _strptime(self._values, date_format)
        days, times, _ = self._parts
        shaped = pc.match_substring_regex(days.dictionary, f"^(?:{_SHAPES[date_format]})$")
        if date_format in self._whole_formats:
            shaped = days.dictionary.is_valid()
        moments = _strptime(pc.if_else(shaped, days.dictionary, None), date_format)
        if date_format in PARTIAL_FORMATS and date_format not in self._whole_formats:
            is_recent = (moments >= np.datetime64("1800")) & (moments < np.datetime64("2100"))
            moments = np.where(is_recent, moments, np.datetime64("NaT", "us"))
        return moments[days.indices.to_numpy()] + times

    @cached_property
    def _iso(self) -> pa.Array | None:
        """The commonest case, which Arrow reads in one step."""
        return cast(self._values, TIMESTAMP)

    @cached_property
    def _parts(self) -> tuple[pa.DictionaryArray, np.ndarray, np.ndarray]:
        """The days, the time to add to each, and 0, 1 or 2 for no zone, UTC or another."""
        parts = pc.extract_regex(self._values, f"(?s){_PARTS}").flatten()
        days, clocks, zones = (part.fill_null("").dictionary_encode() for part in parts)
        times = parse_clocks(clocks.dictionary).times
        times = np.where(times >= 0, times.astype("m8[us]"), np.timedelta64("NaT", "us"))
        times[flags_of(pc.equal(clocks.dictionary, ""))] = 0
        written = zones.dictionary.to_pylist()
        offsets = np.array([_offset_minutes(zone) for zone in written], "m8[m]")
        kinds = np.array([bool(zone) + bool(_offset_minutes(zone)) for zone in written], np.int64)
        clock_of, zone_of = clocks.indices.to_numpy(), zones.indices.to_numpy()
        return days, times[clock_of] - offsets[zone_of], kinds[zone_of]


def _offset_minutes(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-1 if zone.startswith("-") else 1)


def _strptime(values: pa.Array, date_format: str) -> np.ndarray:
    fields = re.findall("%.", date_format)
    if len(set(fields)) < len(fields):
        raise InputError(f"--date-format {date_format!r} repeats a field.")
    if re.fullmatch("(%[YymdHMS])+", date_format):  # or 123456 would be 6 May 1234
        length = len(date_format) + 2 * ("%Y" in fields)
        values = pc.if_else(pc.equal(pc.binary_length(values), length), values, None)
    if "%q" in fields:
        for quarter in range(1, 5):
            values = pc.replace_substring(values, f"Q{quarter}", f"M{3 * quarter - 2}")
        date_format = date_format.replace("Q%q", "M%m")
    if not has_year(date_format):
        values = pc.binary_join_element_wise(values, str(_LEAP_YEAR), "|")
        date_format += "|%Y"
    if {"%f", "%V", "%Z"}.intersection(fields):  # which Arrow lacks
        moments = pa.array([_parse_one(v, date_format) for v in values.to_pylist()], TIMESTAMP)
    else:
        values = pc.replace_substring_regex(values, r"(?i)\b(sep)t\b", r"\1")
        moments = pc.strptime(values, date_format, "us", error_is_null=True).cast(TIMESTAMP)
    read = moments.to_numpy(zero_copy_only=False)
    # Arrow takes the year 24 for %Y.
    return np.where(read >= np.datetime64("1000"), read, np.datetime64("NaT", "us"))


def _parse_one(value: str | None, date_format: str) -> datetime | None:
    if "%V" in date_format and "%u" not in date_format:
        value, date_format = value and f"{value}|1", f"{date_format}|%u"
    with suppress(ValueError, OverflowError):
        moment = datetime.strptime(value or "", date_format)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None
