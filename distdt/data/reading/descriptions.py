"""What to tell the user about a column, and whether it is of any use to a tree."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data import guards
from distdt.data.categories import look_alike_note
from distdt.data.markers import MARKERS
from distdt.data.notations import DURATIONS
from distdt.data.reading.arrays import some, without
from distdt.data.reading.names import folded
from distdt.data.reading.numbers import has_leading_zero, number_form
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.refusals import option
from distdt.data.reading.text import Converted
from distdt.errors import InputError
from distdt.text import clipped, counted

_GRADES = 20  # a target with fractions is continuous if it has more values
_VALUES_SHOWN, _VALUES_COMPARED = 4, 20_000


@dataclass(frozen=True)
class ColumnDescription:
    name: str
    kind: str  # number, date, time, category, target, or "left out"
    remark: str  # how it was read, or why it was left out
    column: pa.Array | pa.ChunkedArray | None = None
    is_in_schema: bool = True  # False if it is left out by an option, or for its type

    @property
    def missing(self) -> int:
        return 0 if self.column is None else self.column.null_count

    @property
    def detail(self) -> str:
        """Worked out only when asked for, since it reads every cell."""
        if self.column is None:
            return self.remark
        return f"{_extent(self.column)} ({self.remark})" if self.remark else _extent(self.column)


def describe(name: str, converted: Converted, kind: str | None = None) -> ColumnDescription:
    held, notation = converted.column.type, converted.notation
    if kind is None and pa.types.is_dictionary(held):
        kind = "category"
    if kind is None and pa.types.is_temporal(held) and not pa.types.is_duration(held):
        kind = "time" if pa.types.is_time(held) else "date"
    remarks = [
        converted.detail,
        notation.decimal and "decimal comma",
        notation.unit and f"in {'seconds' if notation.unit in DURATIONS else notation.unit}",
        notation.date_format,
    ]
    remark = ", ".join(filter(None, remarks))
    return ColumnDescription(name, kind or "number", remark, converted.column)


def _extent(column: pa.Array | pa.ChunkedArray) -> str:
    if pa.types.is_dictionary(column.type):
        values = column.dictionary
        examples = [clipped(str(value), 24) for value in values[:_VALUES_SHOWN].to_pylist()]
        more = ["..."] if len(values) > _VALUES_SHOWN else []
        return f"{counted(len(values), 'value')}: {', '.join(examples + more)}"
    is_date, length = pa.types.is_temporal(column.type), 8 if pa.types.is_time(column.type) else 10
    bounds = [bound for bound in pc.min_max(column).values() if bound.is_valid]
    return " to ".join(
        bound.cast(pa.string()).as_py()[:length] if is_date else f"{bound.as_py():.10g}"
        for bound in bounds
    )


def reason_to_leave_out(name: str, column: pa.Array | pa.ChunkedArray, is_index: bool) -> str:
    """Why a column would only mislead a tree; empty if it would not."""
    present = len(column) - column.null_count
    if pa.types.is_dictionary(column.type):
        # The dictionary may hold values that no row has.
        if guards.reason_against_text(len(column.dictionary), present, is_index):
            n_values = pc.count_distinct(column.indices).as_py()
            return guards.reason_against_text(n_values, present, is_index)
    elif guards.may_number_rows(name, is_index) and not pa.types.is_temporal(column.type):
        least = guards.least_cells(column.to_numpy(zero_copy_only=False))
        return guards.reason_against_numbers(least, is_index)
    return ""


def refuse_continuous(name: str, classes: pa.Array, n_rows: int, options: ReadOptions) -> None:
    """`classes` are distinct."""
    if len(classes) <= _GRADES or folded(name) in map(folded, options.categorical):
        return
    values = without(classes.cast(pa.string()), pa.array(MARKERS)).drop_null()
    has_fractions = some(pc.match_substring_regex(values, r"[.,]\d*[1-9]"))
    if not (has_fractions or guards.is_thin_target(len(values), n_rows)):
        return
    forms = map(number_form, pc.replace_substring_regex(values, r"\d", "9").unique().to_pylist())
    are_numbers = all(form and (form.has_mark or not form.may_be_code) for form in forms)
    if are_numbers and not has_leading_zero(values):
        raise InputError(
            f"The target {name!r} is continuous: it has {len(values):,} values, such as "
            f"{values[0]}. A classification tree needs classes. Bin the target first or, "
            f"if these are classes, pass {option('--categorical', name)}."
        )


def note_on_column(name: str, column: pa.Array | pa.ChunkedArray) -> str | None:
    if not (pa.types.is_dictionary(column.type) and pa.types.is_string(column.type.value_type)):
        return None
    return look_alike_note(name, column.dictionary[:_VALUES_COMPARED].to_pylist())
