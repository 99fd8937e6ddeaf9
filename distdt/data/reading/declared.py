"""Columns whose type the file states, brought to the forms that columns of text end in."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.columns import decimals_as_floats
from distdt.data.reading.arrays import dictionary_column, encoded_text, some, without
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import Cells, told_apart
from distdt.data.reading.text import without_sentinels


def declared_cells(table: pa.Table) -> Cells:
    notes: list[str] = []
    # pandas stores a frame's index last; in every other format it comes first.
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = told_apart(table.column_names, notes)
    index = [name for name in stored if name in names]
    table = table.rename_columns(names).select(index + [n for n in names if n not in index])
    for place, field in enumerate(table.schema):
        if pa.types.is_null(field.type):
            table = table.set_column(place, field.name, table[place].cast(pa.string()))
    return Cells(table.replace_schema_metadata(), notes, frozenset(names))


def is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def common_type(kind: pa.DataType) -> pa.DataType:
    """Equal for types that are read alike."""
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return pa.float64()
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return pa.timestamp("us", getattr(kind, "tz", None))
    return pa.string() if is_text(kind) else kind


def as_text(cells: Cells, names: Collection[str], options: ReadOptions) -> Cells:
    """With these columns as a text file would have them."""
    table = cells.table
    for name in names:
        column = table[name].cast(pa.string())
        if options.decimal == "," and (
            name in cells.numeric or pa.types.is_floating(table[name].type)
        ):
            column = pc.replace_substring(column, ".", ",")
        table = table.set_column(table.schema.get_field_index(name), name, column)
    stated, numeric = cells.declared.difference(names), cells.numeric.difference(names)
    return replace(cells, table=table, declared=stated, numeric=numeric)


def is_usable(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    is_scalar = pa.types.is_primitive(kind) and not pa.types.is_interval(kind)
    return is_scalar or is_text(kind) or pa.types.is_decimal(kind)


def normalised(
    column: pa.ChunkedArray, missing: Sequence[str], *, categorical: bool
) -> pa.Array | pa.ChunkedArray:
    """Numbers, dates or times with null for missing, or one dictionary array."""
    markers = pa.array(missing, pa.string())
    if is_text(column.type):
        encoded = encoded_text(column)
        return dictionary_column(without(encoded.dictionary, markers), encoded.indices)
    if pa.types.is_dictionary(column.type):
        column, categorical = column.cast(column.type.value_type), True
    if pa.types.is_decimal(column.type) and not categorical:
        column = decimals_as_floats(column)
    if pa.types.is_float16(column.type):
        column = column.cast(pa.float64())
    if pa.types.is_floating(column.type) and some(is_nan := pc.is_nan(column)):
        column = pc.if_else(is_nan, None, column)
    if missing:
        column = pc.if_else(pc.is_in(column.cast(pa.string()), markers), None, column)
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            column = without_sentinels(column, markers)
    if not (categorical or pa.types.is_boolean(column.type)):
        return column
    return column.dictionary_encode().combine_chunks()
