"""What to tell the user about a column, and whether it is of any use to a tree."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.categories import look_alikes
from distdt.data.reading.inference import Converted
from distdt.data.reading.layout import counted
from distdt.data.reading.numbers import every, has_leading_zero, is_quantity, some
from distdt.errors import InputError

EMPTY = "it is empty"
"""The reason for leaving out a column with no value."""

# A column of identifiers has at least this many distinct values, and this many for each row.
_MIN_IDENTIFIERS, _IDENTIFIER_SHARE = 20, 0.9
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id$|^(index|row|rownames)$)|[a-z]I[dD]$")
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0")
# A target is continuous with more fractions than this, or more whole numbers in few rows each.
_GRADES, _WHOLE_GRADES, _ROWS_A_GRADE = 20, 50, 10
_VALUES_SHOWN, _VALUES_COMPARED = 4, 20_000


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: str  # number, date, category, target, or "left out"
    remark: str  # how it was read, or why it was left out
    column: pa.Array | pa.ChunkedArray | None = None
    notation: str = ""

    @property
    def missing(self) -> int:
        return 0 if self.column is None else self.column.null_count

    @property
    def detail(self) -> str:
        """Worked out only when asked for, since it reads every cell."""
        if self.column is None:
            return self.remark
        return f"{_extent(self.column)} ({self.remark})" if self.remark else _extent(self.column)


def summarise(name: str, converted: Converted, kind: str | None = None) -> ColumnSummary:
    held = converted.column.type
    if kind is None and pa.types.is_dictionary(held):
        kind = "category"
    kind = kind or ("date" if pa.types.is_temporal(held) else "number")
    return ColumnSummary(name, kind, converted.detail, converted.column, converted.notation)


def _extent(column: pa.Array | pa.ChunkedArray) -> str:
    if pa.types.is_dictionary(column.type):
        values = column.dictionary
        examples = [str(value)[:20] for value in values[:_VALUES_SHOWN].to_pylist()]
        more = ["..."] if len(values) > _VALUES_SHOWN else []
        return f"{counted(len(values), 'value')}: {', '.join(examples + more)}"
    is_date = pa.types.is_temporal(column.type)
    bounds = [bound for bound in pc.min_max(column).values() if bound.is_valid]
    return " to ".join(
        bound.cast(pa.string()).as_py()[:10] if is_date else f"{bound.as_py():.10g}"
        for bound in bounds
    )


def reason_to_leave_out(name: str, column: pa.Array | pa.ChunkedArray, is_index: bool) -> str:
    """Why a column would only mislead a tree; empty if it would not."""
    present = len(column) - column.null_count
    is_index = is_index or bool(_UNNAMED_INDEX.fullmatch(name))
    if pa.types.is_dictionary(column.type):
        enough = max(1 if is_index else _MIN_IDENTIFIERS, _IDENTIFIER_SHARE * present)
        if len(column.dictionary) >= enough and pc.count_distinct(column.indices).as_py() >= enough:
            return "nearly every value differs, as with names or ids; --categorical keeps it"
    elif is_index or (present >= _MIN_IDENTIFIERS and _IDENTIFIER_NAME.search(name)):
        is_whole = pa.types.is_integer(column.type) or (
            pa.types.is_floating(column.type) and every(pc.equal(pc.floor(column), column))
        )
        if is_whole and pc.count_distinct(column).as_py() == present:
            return "it numbers the rows; --numeric keeps it"
    return ""


def refuse_continuous(name: str, classes: pa.DictionaryArray, *, is_whole: bool) -> None:
    """Rows for each class tell nothing unless the table `is_whole`, and not a piece."""
    if len(classes.dictionary) <= _GRADES:
        return
    values = classes.dictionary.cast(pa.string())
    has_fractions = some(pc.match_substring_regex(values, r"[.,]\d*[1-9]"))
    is_thin = is_whole and len(values) > max(_WHOLE_GRADES, len(classes) / _ROWS_A_GRADE)
    if (has_fractions or is_thin) and every(is_quantity(values)) and not has_leading_zero(values):
        raise InputError(
            f"The target {name!r} is continuous: it has {len(values):,} values, such as "
            f"{values[0]}. A classification tree needs classes. Bin the target first or, "
            "if these are classes, name it with --categorical."
        )


def look_alike_note(name: str, column: pa.Array | pa.ChunkedArray) -> str | None:
    if not (pa.types.is_dictionary(column.type) and pa.types.is_string(column.type.value_type)):
        return None
    pair = look_alikes(column.dictionary[:_VALUES_COMPARED].to_pylist())
    return (
        pair and f"Column {name!r} has both {pair[0]!r} and {pair[1]!r}; they count as two values."
    )
