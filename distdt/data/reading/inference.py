"""Deciding what a column of text holds, and converting it.

Plain numbers are cast in one step. Any other column is reduced to its distinct values first,
so the slower rules cost next to nothing on a long column of few values.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading import categories, dates, numbers
from distdt.data.reading.layout import Cells
from distdt.data.reading.numbers import MISSING_NUMBERS, PROBE, every, some, without
from distdt.data.reading.options import ReadOptions
from distdt.errors import InputError

# Up to this many distinct whole numbers beside words make a scale, as in 2, 3, 4, 5more.
_SCALE_STEPS = 12
# More distinct words than this, in more than this share of rows, make a column of codes.
_STRAY_WORDS, _STRAY_SHARE = 10, 0.1


@dataclass(frozen=True)
class Converted:
    column: pa.Array | pa.ChunkedArray
    detail: str = ""
    notation: str = ""


class Converter:
    """Converts the text columns of one file."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells = cells
        self.options = options
        self.missing = pa.array([*categories.MISSING_TEXT, *options.missing], pa.string())
        self._missing_numbers = pa.concat_arrays([self.missing, MISSING_NUMBERS])

    def infer(self, name: str, raw: pa.ChunkedArray) -> Converted:
        # With a format such as %Y%m%d, plain numbers may be dates.
        if self.options.date_format is None:
            plain = self._plain_numbers(raw)
            if plain and not numbers.has_leading_zero(raw):
                return self._without_sentinels(plain)
        return self._without_sentinels(Distinct(name, raw, self).infer())

    def as_numbers(self, name: str, raw: pa.ChunkedArray) -> Converted:
        converted = self._plain_numbers(raw) or Distinct(name, raw, self).as_numbers()
        return self._without_sentinels(converted)

    def settle_mark(self, usual: str | None) -> str | None:
        """The decimal mark for a column that fits both, as 1,234 does: that of the others."""
        marks = self._proven_marks
        return usual if not marks else min(marks) if len(marks) == 1 else None

    @cached_property
    def _proven_marks(self) -> set[str]:
        marks: set[str] = set()
        for column in self.cells.table.columns:
            if pa.types.is_string(column.type):
                values = self._present(categories.tidied(column[: 16 * PROBE]))
                if every(numbers.is_quantity(values)):
                    marks |= numbers.proven_marks(values)
        return marks

    def _plain_numbers(self, raw: pa.ChunkedArray) -> Converted | None:
        """Numbers with no thousands mark or unit, whose decimal mark is beyond doubt."""
        decimal = self.options.decimal
        floats = None if decimal == "," else self._floats(raw)
        if floats is not None:
            in_doubt = decimal is None and numbers.may_group_thousands(raw, floats)
            settled = not in_doubt or self.settle_mark(self.cells.decimal) == "."
            return Converted(floats) if settled else None
        head = self._present(raw[:PROBE])
        if decimal == "." or not some(pc.match_substring(head, ",")):
            return None
        if decimal is None and numbers.proven_marks(head) != {","}:
            return None
        present = self._present(raw) if self.options.missing else raw
        floats = self._floats(numbers.with_marks_swapped(present))
        return None if floats is None else Converted(floats, "decimal comma")

    def _without_sentinels(self, converted: Converted) -> Converted:
        """`--missing -999` means the number, however a cell writes it."""
        if not (self.options.missing and pa.types.is_floating(converted.column.type)):
            return converted
        sentinels = self.missing.filter(numbers.is_number(self.missing, ".")).cast(pa.float64())
        return replace(converted, column=without(converted.column, sentinels))

    def _floats(self, raw: pa.ChunkedArray) -> pa.ChunkedArray | None:
        # Most columns have no missing cell, and need no search for one.
        floats = None if self.options.missing else numbers.cast(raw, pa.float64())
        if floats is None or some(pc.is_nan(floats)):
            if numbers.cast(self._present(raw[:PROBE]), pa.float64()) is None:
                return None
            floats = numbers.cast(self._present(raw), pa.float64())
        return None if floats is None or floats.null_count == len(floats) else floats

    def _present(self, raw: pa.ChunkedArray) -> pa.ChunkedArray:
        return without(raw, self._missing_numbers)


class Distinct:
    """A column of text as its distinct values, and a code for each row."""

    def __init__(self, name: str, raw: pa.ChunkedArray, converter: Converter) -> None:
        self._name = name
        self._converter = converter
        self._options = converter.options
        self._encoded = categories.encoded_text(raw)
        self._values = without(categories.tidied(self._encoded.dictionary), converter.missing)
        # Among numbers and dates, NA is missing too.
        self._present = without(self._values, MISSING_NUMBERS)

    def infer(self) -> Converted:
        has_digits = some(pc.match_substring_regex(self._present, r"\d"))
        converted = (self._dates() or self._numbers_or_codes()) if has_digits else None
        return converted or self._categories(categories.with_one_boolean_spelling(self._values))

    def as_numbers(self) -> Converted:
        return self._numbers() or self._refuse(self._first_non_number(), "is not a number.")

    def as_dates(self, usual_format: str | None) -> Converted:
        return self._dates(usual_format) or self._refuse_date()

    def as_categories(self) -> Converted:
        return self._categories(categories.as_typed(self._values))

    def as_known_categories(self, known: pa.Array) -> Converted:
        raw = self._encoded.dictionary
        return self._categories(categories.in_known_spelling(raw, self._values, known))

    def _categories(self, values: pa.Array, detail: str = "") -> Converted:
        return Converted(categories.dictionary_column(values, self._encoded.indices), detail)

    @cached_property
    def _signed(self) -> pa.Array:
        return numbers.with_plain_signs(self._present)

    def _numbers_or_codes(self) -> Converted | None:
        if not some(numbers.starts_as_number(self._present)):
            return None
        converted = self._numbers()
        if converted is None:
            self._refuse_spoiled_numbers()
        elif numbers.has_leading_zero(self._present):
            return self._categories(self._present, "codes with leading zeros")
        return converted

    def _numbers(self) -> Converted | None:
        bare, unit = numbers.split_unit(self._signed)
        # A point is a decimal mark in most kinds of file; a comma could be either.
        usual = None if some(pc.match_substring(bare, ",")) else self._converter.cells.decimal
        marks = self._options.decimal or ".,"
        try:
            parsed = numbers.parse_numbers(bare, marks, lambda: self._converter.settle_mark(usual))
        except numbers.AmbiguousNumberError as error:
            self._refuse(
                error.args[0],
                "could have a decimal or a thousands mark. Pass --decimal '.' or --decimal ','.",
            )
        if parsed is None:
            return None
        floats, mark = parsed
        details = ["decimal comma" if mark == "," else "", f"in {unit}" if unit else ""]
        return Converted(floats.take(self._encoded.indices), ", ".join(filter(None, details)), unit)

    def _dates(self, usual_format: str | None = None) -> Converted | None:
        date_format = self._options.date_format or usual_format
        moments, guessed = dates.parse_dates(self._present, date_format), ""
        if moments is None:
            try:
                moments, guessed = dates.guess_dates(self._present) or (None, "")
            except dates.AmbiguousDateError as error:
                index, one, other = error.args
                self._refuse(index, f"could be two dates. Pass --date-format {one!r} or {other!r}.")
        if moments is not None:
            return Converted(moments.take(self._encoded.indices), guessed, guessed)
        if pc.mean(dates.is_date_shaped(self._present.drop_null()[: 16 * PROBE])).as_py() > 0.5:
            self._refuse_date()
        return None

    def _refuse_date(self) -> NoReturn:
        self._refuse(
            dates.first_misfit(self._present, self._options.date_format),
            "is not a date like the others. Mend it, or pass --date-format, --missing, "
            "--categorical or --drop.",
        )

    def _refuse_spoiled_numbers(self) -> None:
        """Refuse measurements with a stray cell, which would give a category for every number."""
        values = self._signed
        is_quantity = _flags(numbers.is_quantity(values))
        if not is_quantity.any():
            return
        is_number = _flags(pc.or_(numbers.is_number(values, "."), numbers.is_number(values, ",")))
        is_present = _flags(values.is_valid())
        rows = np.bincount(self._encoded.indices.drop_null().to_numpy(), minlength=len(values))
        is_word = is_present & ~is_quantity
        has_fractions = (is_number & _flags(pc.match_substring_regex(values, r"[.,]\d"))).any()
        if is_quantity.sum() > _SCALE_STEPS or has_fractions:
            few_words = is_word.sum() <= min(_STRAY_WORDS, is_quantity.sum())
            spoiled = few_words or rows[is_word].sum() <= _STRAY_SHARE * rows[is_present].sum()
        else:
            is_stray = is_present & ~is_number
            strays, others = rows[is_stray].sum(), rows[is_number].sum()
            has_unit = (is_stray & is_quantity).any()
            spoiled = strays == 1 and others >= (2 if has_unit else 4)
        if spoiled:
            self._refuse(
                self._first_non_number(),
                "is not a number like the others. Mend it, or pass --missing, --categorical "
                "or --drop.",
            )

    def _first_non_number(self) -> int:
        marks = self._options.decimal or ".,"
        misfits = [_flags(pc.invert(numbers.is_number(self._signed, mark))) for mark in marks]
        return int(min(misfits, key=np.count_nonzero).argmax())

    def _refuse(self, index: int, problem: str) -> NoReturn:
        cell = self._encoded.dictionary[index].as_py()
        in_file = self._converter.cells.table.column(self._name).cast(pa.string())
        row = pc.index(in_file, cell).as_py() + 1
        raise InputError(f"Column {self._name!r}, data row {row:,}: {cell[:60]!r} {problem}")


def _flags(booleans: pa.Array) -> np.ndarray:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)
