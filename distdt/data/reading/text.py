"""One column of text, and its conversion to numbers, dates, times or categories.

Plain numbers are cast in one step. Any other column is reduced to its distinct values first,
so the slower rules cost next to nothing on a long column of few values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.categories import BOOLEANS, places_in, with_one_boolean_spelling
from distdt.data.markers import BLANKS, MARKERS
from distdt.data.notations import DURATIONS, LOCAL, PLAIN, Notation
from distdt.data.reading import arrays, numbers
from distdt.data.reading.arrays import PROBE, cast, every, flags_of, some, without
from distdt.data.reading.clocks import DAY, parse_clocks
from distdt.data.reading.dates import ISO, TIMESTAMP, Dates
from distdt.data.reading.forms import Census, census_of
from distdt.data.reading.inference import (
    CATEGORIES,
    Decision,
    Hints,
    decide,
    decide_as,
    proven_marks,
)
from distdt.data.schema import Kind

_MARKERS = pa.array(MARKERS)
_NOT_CLASSES = pa.array([marker for marker in MARKERS if marker.lower() != "none"])


@dataclass(frozen=True)
class Converted:
    column: pa.Array | pa.ChunkedArray
    notation: Notation = PLAIN
    detail: str = ""
    decision: Decision | None = None  # if the cells were text, and not read as typed
    census: Callable[[], Census] | None = None  # if they were more than plain numbers


def tidied(values: pa.Array) -> pa.Array:
    """Trim, and remove the differences that no reader can see."""
    if not every(pc.string_is_ascii(values)):
        values = pc.utf8_normalize(values, "NFC")
        values = pc.replace_substring_regex(values, r"[\x{A0}\x{202F}\x{2009}]", " ")
    return pc.utf8_trim_whitespace(values)


class TextColumn:
    def __init__(self, raw: pa.ChunkedArray, missing: Sequence[str], hints: Hints) -> None:
        """`missing` holds the user's own spellings of a missing cell."""
        self._raw, self._hints, self._has_own_markers = raw, hints, bool(missing)
        self._missing = pa.array([*BLANKS, *missing], pa.string())
        # Among numbers and dates, NA is missing too.
        self._markers = pa.concat_arrays([self._missing, _MARKERS]) if missing else _MARKERS

    def inferred(self) -> Converted:
        # With a format such as %Y%m%d, plain numbers may be dates.
        may_be_dates = any(it[::2].strip("%") == "" for it in self._hints.date_formats)
        plain = None if may_be_dates else self._plain_numbers()
        if plain and not numbers.has_leading_zero(self._text):
            return plain
        has_digits = some(pc.match_substring_regex(self._present, r"\d"))
        return self._converted(decide(self.census, self._hints) if has_digits else CATEGORIES)

    def as_decided(self, decision: Decision) -> Converted:
        plain = self._plain_numbers() if decision.kind == Kind.REAL else None
        return plain if plain and plain.decision == decision else self._converted(decision)

    def as_typed(self) -> Converted:
        return Converted(self._categories(self._values))

    def as_kind(self, kind: Kind) -> Converted:
        """As numbers, dates or times."""
        if kind == Kind.REAL and (found := self._plain_numbers() or self._truth_values()):
            return found
        is_plain_date = kind == Kind.DATE and not (
            self._has_own_markers or self._hints.options.date_format
        )
        if is_plain_date and (moments := cast(self._text, TIMESTAMP)) is not None:
            return Converted(moments, Notation(zone=LOCAL))
        return self._converted(decide_as(kind, self.census, self._hints))

    def as_categories(self) -> Converted:
        """As typed; but as integers where that loses nothing, so that 2 sorts before 10."""
        present = without(self._values, _NOT_CLASSES)
        if len(present) - present.null_count < 2 or cast(present, pa.float64()) is None:
            spelled = self._values.drop_null()
            # Programs write booleans as true, True or TRUE. One spelling stays as it is.
            is_mixed = len(pc.ascii_lower(spelled).unique()) < len(spelled.unique()) <= PROBE
            typed = self.as_typed()
            return Converted(with_one_spelling(typed.column)) if is_mixed else typed
        whole = cast(present, pa.int64())
        is_whole = whole is not None and whole.cast(pa.string()).equals(present)
        return Converted(self._categories(whole if is_whole else present))

    def as_known_categories(self, known: pa.Array) -> Converted:
        """Spelled as a model spells them."""
        raw, names = self._encoded.dictionary, known.drop_null().to_pylist()
        places = np.array(places_in(names, raw.to_pylist()), np.int64)
        spelled = pa.array(names, pa.string()).take(pa.array(places, mask=places < 0))
        is_declared_missing = pc.is_in(tidied(raw), self._missing[len(BLANKS) :])
        return Converted(
            self._categories(
                pc.if_else(is_declared_missing, None, pc.coalesce(spelled, self._present))
            )
        )

    def proven_marks(self) -> set[str]:
        """The decimal marks that its numbers need."""
        floats = self._floats(self._text)
        if floats is None or numbers.may_group_thousands(self._text, floats):
            return proven_marks(self.census)
        return (
            {"."} if some(pc.match_substring(self._text.filter(floats.is_valid()), ".")) else set()
        )

    @cached_property
    def _text(self) -> pa.ChunkedArray:
        return self._raw if self._raw.type == pa.string() else self._raw.cast(pa.string())

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return arrays.encoded_text(self._raw)

    @cached_property
    def _values(self) -> pa.Array:
        return without(tidied(self._encoded.dictionary), self._missing)

    @cached_property
    def _present(self) -> pa.Array:
        return without(self._values, _MARKERS)

    @cached_property
    def _signed(self) -> pa.Array:
        return numbers.with_plain_signs(self._present)

    @cached_property
    def _n_rows(self) -> np.ndarray:
        codes = self._encoded.indices.drop_null().to_numpy()
        return np.bincount(codes, minlength=len(self._values))

    @cached_property
    def census(self) -> Census:
        return census_of(self._present, self._signed, self._n_rows, self._hints.date_formats)

    def _converted(self, decision: Decision) -> Converted:
        detail = "codes with leading zeros" if decision.is_padded else ""
        column = self._column(*decision)
        return Converted(column, decision.notation, detail, decision, lambda: self.census)

    def _column(self, kind: Kind, notation: Notation, is_padded: bool) -> pa.Array:
        if kind == Kind.CATEGORICAL:
            return self._categories(self._present if is_padded else self._values)
        is_absent = ~flags_of(self._present.is_valid()) | (self._n_rows == 0)
        if kind == Kind.DATE:
            values = pa.array(self._dates(notation), TIMESTAMP, mask=is_absent)
        elif kind == Kind.TIME:
            times = np.minimum(parse_clocks(self._present).times, DAY - 1)  # 24:00 ends the day
            values = pa.array(times, mask=is_absent).cast(pa.time64("us"))
        elif notation.unit in DURATIONS:
            values = pa.array(parse_clocks(self._present).durations / 1e6, mask=is_absent)
        else:
            used = pc.if_else(is_absent, None, self._signed)
            values = self._without_sentinels(numbers.parse_numbers(used, notation.decimal or "."))
        return values.take(self._encoded.indices)

    def _dates(self, notation: Notation) -> np.ndarray:
        # Without a format, all that fit give the same days.
        fitting = (form.date.formats[0] for form in self.census if form.date)
        date_format = notation.date_format or next(fitting, ISO)
        return Dates(self._present, self._hints.date_formats).read(date_format, notation.first_year)

    def _categories(self, values: pa.Array) -> pa.DictionaryArray:
        return arrays.dictionary_column(values, self._encoded.indices)

    def _truth_values(self) -> Converted | None:
        """TRUE and FALSE are 1 and 0, as they are in a column of booleans."""
        truths = pc.index_in(pc.ascii_lower(self._present), pa.array(BOOLEANS))
        if truths.null_count > self._present.null_count:
            return None
        return self._numbers(truths.cast(pa.float64()).take(self._encoded.indices))

    def _plain_numbers(self) -> Converted | None:
        """Numbers with no thousands mark or unit, whose decimal mark is beyond doubt."""
        raw, decimal = self._text, self._hints.options.decimal
        floats = None if decimal == "," else self._floats(raw)
        if floats is not None:
            is_in_doubt = decimal is None and numbers.may_group_thousands(raw, floats)
            return None if is_in_doubt else self._numbers(self._without_sentinels(floats))
        proof = r"," if decimal == "," else r"^[-+]?(?:\d*,(?:\d\d?|\d{4,})|0,\d+)$"
        if decimal == "." or not some(pc.match_substring_regex(raw[:PROBE], proof)):
            return None
        floats = self._floats(numbers.with_marks_swapped(without(raw, self._markers)))
        if floats is None:
            return None
        return self._numbers(self._without_sentinels(floats), Notation(decimal=","))

    @staticmethod
    def _numbers(floats: pa.Array, notation: Notation = PLAIN) -> Converted:
        return Converted(floats, notation, decision=Decision(Kind.REAL, notation))

    def _floats(self, raw: pa.ChunkedArray) -> pa.ChunkedArray | None:
        # Most columns have no missing cell, and need no search for one.
        floats = None if self._has_own_markers else cast(raw, pa.float64())
        if floats is None or some(pc.is_nan(floats)):
            if cast(without(raw[:PROBE], self._markers), pa.float64()) is None:
                return None
            floats = cast(without(raw, self._markers), pa.float64())
        return None if floats is None or floats.null_count == len(floats) else floats

    def _without_sentinels(self, floats: pa.Array) -> pa.Array:
        return without_sentinels(floats, self._missing) if self._has_own_markers else floats


def with_one_spelling(column: pa.DictionaryArray) -> pa.DictionaryArray:
    """Of booleans."""
    if len(column.dictionary) > PROBE:
        return column
    values = with_one_boolean_spelling(column.dictionary.to_pylist())
    return arrays.dictionary_column(pa.array(values, pa.string()), column.indices)


def without_sentinels(values: pa.Array, missing: pa.Array) -> pa.Array:
    """`--missing -999` means the number, however a cell writes it."""
    numerals = missing.filter(
        pc.match_substring_regex(missing, r"^[-+]?\d+(\.\d*)?([eE][-+]?\d+)?$")
    )
    is_sentinel = pc.is_in(values.cast(pa.float64(), safe=False), numerals.cast(pa.float64()))
    return pc.if_else(is_sentinel, None, values)
