"""Deciding, from the census of a column of text, what it holds and how it is written."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from distdt.data.notations import (
    ANY_DURATION,
    DURATIONS,
    LOCAL,
    LONG_DURATION,
    OFFSETS,
    PLAIN,
    SHORT_DURATION,
    Notation,
)
from distdt.data.reading import dates
from distdt.data.reading.forms import Census, Form
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.refusals import DoubtError, StraysError
from distdt.data.schema import Kind

# Up to this many distinct whole numbers beside words make a scale, as in 2, 3, 4, 5more.
_SCALE_STEPS = 12
# More distinct words than this, in more than this share of rows, make a column of codes.
_STRAY_WORDS, _STRAY_SHARE = 10, 0.1
_POINT_CURRENCIES = ("$", "US$", "USD", "£", "GBP", "¥", "₹")  # whose users write 1,234.5


class Decision(NamedTuple):
    kind: Kind
    notation: Notation = PLAIN
    is_padded: bool = False  # categories that would be numbers but for leading zeros


CATEGORIES = Decision(Kind.CATEGORICAL)


@dataclass(frozen=True)
class Hints:
    """What settles a doubt that the column's own cells leave."""

    options: ReadOptions
    other_marks: Callable[[], set[str]]  # the decimal marks that other columns prove
    usual_mark: str | None  # of this kind of file
    training: Notation = PLAIN

    @property
    def date_formats(self) -> list[str]:
        """The one to heed first comes first."""
        options = self.options
        given = options.date_format, self.training.date_format, options.training_date_format
        return list(dict.fromkeys(filter(None, given)))


def decide(census: Census, hints: Hints) -> Decision:
    if _are_most(census, (form for form in census if form.date)):
        return _dates_or_codes(census, hints)
    if _are_most(census, (form for form in census if form.is_time or form.n_fields)):
        return _clocks_or_codes(census)
    if any(form.number for form in census):
        return _numbers_or_codes(census, hints)
    return CATEGORIES


def decide_as(kind: Kind, census: Census, hints: Hints) -> Decision:
    """For a column that must be numbers, dates or times."""
    if kind == Kind.DATE:
        return _dates(census, hints)
    if kind == Kind.TIME:
        _refuse_strays(census, [form for form in census if form.is_time], "a time of day")
        return Decision(kind)
    durations = [form for form in census if form.n_fields]
    if hints.training.unit in ("", *DURATIONS) and _are_most(census, durations):
        _refuse_strays(census, durations, "a duration")
        return _durations(durations)
    return _numbers(census, hints)


def proven_marks(census: Census) -> set[str]:
    """The decimal marks that a column of numbers needs."""
    numbers = [form.number for form in census if form.number]
    return {it.marks for it in numbers if len(it.marks) == 1 and len(numbers) == len(census)}


def _numbers_or_codes(census: Census, hints: Hints) -> Decision:
    numbers = {form: form.number for form in census if form.number}
    _, _, fitting = _commonest_notation(census, hints)
    has_fractions = any(numbers[form].has_mark for form in fitting)
    if not has_fractions:
        is_many = _distinct(census, fitting) > _SCALE_STEPS
        fitting = [form for form in fitting if is_many or not numbers[form].may_be_code]
        numbers = {
            form: it for form, it in numbers.items() if form in fitting or not it.may_be_code
        }
    strays = _strays(census, fitting)
    if not strays and any(it.is_padded for it in numbers.values()):
        return Decision(Kind.CATEGORICAL, is_padded=True)
    # Measurements with a stray cell are refused, or there would be a category for every number.
    words, n_numbers = [form for form in strays if form not in numbers], _distinct(census, numbers)
    if n_numbers > _SCALE_STEPS or has_fractions:
        is_spoiled = _distinct(census, words) <= min(_STRAY_WORDS, n_numbers)
        is_spoiled |= _rows(census, words) <= _STRAY_SHARE * _rows(census, census)
    else:
        is_spoiled = _rows(census, strays) == 1 and _rows(census, fitting) >= (4 if words else 2)
    return _numbers(census, hints) if is_spoiled or not strays else CATEGORIES


def _commonest_notation(census: Census, hints: Hints) -> tuple[str, str, list[Form]]:
    """The unit of most rows, the decimal marks that fit as many, and the forms that fit both."""
    numbers = {form: form.number for form in census if form.number}
    rows: Counter[tuple[str, str]] = Counter()
    marks = hints.options.decimal or ".,"
    for form, number in numbers.items():
        for mark in marks:
            rows[number.unit, mark] += census[form].n_rows * (mark in number.marks)
    most = max(rows.values(), default=0)
    unit = min((unit for (unit, _), count in rows.items() if count == most), default="")
    marks = "".join(mark for mark in marks if rows[unit, mark] == most)
    fitting = [form for form, it in numbers.items() if it.unit == unit and marks[0] in it.marks]
    return unit, marks, fitting


def _numbers(census: Census, hints: Hints) -> Decision:
    unit, marks, fitting = _commonest_notation(census, hints)
    _refuse_strays(census, fitting, "a number")
    with_mark = [form for form in fitting if form.number and form.number.has_mark]
    marked = [text for form in with_mark for text in census[form].examples]
    mark = marks[0] if len(marks) == 1 or not marked else _settled_mark(marked, unit, hints)
    return Decision(Kind.REAL, Notation(unit, decimal="," if marked and mark == "," else ""))


def _settled_mark(marked: list[str], unit: str, hints: Hints) -> str:
    """For numbers such as 1,234, which either mark fits."""
    marks = hints.other_marks() or {*hints.training.decimal}
    has_comma = any("," in text for text in marked)
    if not marks and has_comma and unit in _POINT_CURRENCIES:
        marks = {"."}
    # A point is a decimal mark in most kinds of file; a comma could be either.
    if not marks and unit not in ("€", "EUR") and not has_comma:
        marks = {*(hints.usual_mark or "")}
    if len(marks) != 1:
        problem = "could have a decimal or a thousands mark"
        raise DoubtError(marked, problem, "--decimal", [".", ","])
    return min(marks)


def _clocks_or_codes(census: Census) -> Decision:
    times = [form for form in census if form.is_time]
    durations = [form for form in census if form.n_fields]
    are_times = _rows(census, times) >= _rows(census, durations)
    fitting = times if are_times else durations
    if not _are_few(census, _strays(census, fitting)):
        return CATEGORIES
    _refuse_strays(census, fitting, "a time")
    return Decision(Kind.TIME) if are_times else _durations(durations)


def _durations(forms: list[Form]) -> Decision:
    units = {SHORT_DURATION if form.n_fields == 2 else LONG_DURATION for form in forms}
    return Decision(Kind.REAL, Notation(units.pop() if len(units) == 1 else ANY_DURATION))


def _dates_or_codes(census: Census, hints: Hints) -> Decision:
    formats, fitting = _commonest_formats(census)
    strays = _strays(census, fitting)
    if not set(formats).difference(dates.PARTIAL_FORMATS) and (
        not _are_few(census, strays) or any(form.date for form in strays)
    ):
        return CATEGORIES
    return _dates(census, hints)


def _commonest_formats(census: Census) -> tuple[list[str], list[Form]]:
    """The formats that fit most rows, and the forms that the first fits.

    Times with a zone and times without one never fit together.
    """
    rows: Counter[tuple[str, bool]] = Counter()
    for form, count in census.items():
        if form.date:
            rows.update({(it, form.date.zone == LOCAL): count.n_rows for it in form.date.formats})
    if not rows:
        return [], []
    most = max(rows.values())
    best, is_local = min(key for key, count in rows.items() if count == most)
    fitting = [
        form
        for form in census
        if form.date and best in form.date.formats and (form.date.zone == LOCAL) == is_local
    ]
    return sorted(it for it, _ in rows if rows[it, is_local] == most), fitting


def _dates(census: Census, hints: Hints) -> Decision:
    formats, fitting = _commonest_formats(census)
    if census and not fitting:
        cells = [text for count in census.values() for text in count.examples]
        raise DoubtError(cells, "is not a date in an everyday format", "--date-format", ["FORMAT"])
    _refuse_strays(census, fitting, "a date")
    found = {form: form.date for form in fitting if form.date}
    for given in hints.date_formats:
        order = dates.is_day_first(given)
        alike = [it for it in formats if order is not None and dates.is_day_first(it) == order]
        if given in formats or alike:
            formats = [given] if given in formats else alike[:1]
            break
    doubtful = [
        text for form, it in found.items() if it.is_in_doubt for text in census[form].examples
    ]
    if len(formats) > 1 and doubtful:
        raise DoubtError(doubtful, "could be two dates", "--date-format", formats)
    zones = {it.zone for it in found.values()}
    notation = Notation(
        date_format=formats[0] if len(formats) == 1 else "",
        first_year=_first_year(census, found, formats[0], hints) if formats else 0,
        zone=OFFSETS if OFFSETS in zones else min(zones, default=""),
    )
    return Decision(Kind.DATE, notation)


def _first_year(
    census: Census, found: dict[Form, dates.DateForm], date_format: str, hints: Hints
) -> int:
    years = ((it.short_years[it.formats.index(date_format)], form) for form, it in found.items())
    short = {year: form for year, form in years if year >= 0}
    if not short:
        return 0
    if year := hints.options.first_year or hints.training.first_year or dates.first_year_of(short):
        return year
    earliest, latest = dates.shortest_span(short)
    starts = (century + earliest // 10 * 10 for century in (1900, 2000) if century + latest < 2100)
    choices = list(map(str, starts))
    cells = census[short[earliest]].examples
    raise DoubtError(cells, "needs its century", "--first-year", choices)


def _strays(census: Census, fitting: list[Form]) -> list[Form]:
    return [form for form in census if form not in fitting]


def _refuse_strays(census: Census, fitting: list[Form], expected: str) -> None:
    if strays := _strays(census, fitting):
        raise StraysError([text for form in strays for text in census[form].examples], expected)


def _are_most(census: Census, forms: Iterable[Form]) -> bool:
    return 2 * _rows(census, forms) > _rows(census, census)


def _are_few(census: Census, strays: list[Form]) -> bool:
    return _rows(census, strays) <= max(1, _STRAY_SHARE * _rows(census, census))


def _rows(census: Census, forms: Iterable[Form]) -> int:
    return sum(census[form].n_rows for form in forms)


def _distinct(census: Census, forms: Iterable[Form]) -> int:
    return sum(len(census[form].examples) for form in forms)
