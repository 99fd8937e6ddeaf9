"""Columns whose type the file states, brought to the forms that columns of text end in."""

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.categories import dictionary_column, encoded_text
from distdt.data.reading.layout import Cells, refuse_repeats
from distdt.data.reading.numbers import some, without


def declared_cells(table: pa.Table) -> Cells:
    names = table.column_names
    refuse_repeats(names)
    # pandas stores a frame's index last; in every other format it comes first.
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in stored if name in names]
    table = table.select(index + [name for name in names if name not in index])
    for place, field in enumerate(table.schema):
        if pa.types.is_null(field.type):
            table = table.set_column(place, field.name, table[place].cast(pa.string()))
    return Cells(table.replace_schema_metadata(), declared=True)


def is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_usable(column: pa.ChunkedArray) -> bool:
    return is_text(column.type) or pa.types.is_dictionary(column.type) or _is_scalar(column.type)


def normalised(
    column: pa.ChunkedArray, missing: tuple[str, ...], *, categorical: bool
) -> pa.Array | pa.ChunkedArray:
    """Numbers or dates with null for missing, or one dictionary array."""
    if is_text(column.type):
        encoded = encoded_text(column)
        return dictionary_column(
            without(encoded.dictionary, pa.array(missing, pa.string())), encoded.indices
        )
    if is_dictionary := pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type) or pa.types.is_float16(column.type):
        column = column.cast(pa.float64())
    if pa.types.is_floating(column.type) and some(is_nan := pc.is_nan(column)):
        column = pc.if_else(is_nan, None, column)
    if missing:
        column = pc.if_else(pc.is_in(column.cast(pa.string()), pa.array(missing)), None, column)
    if not (categorical or is_dictionary or pa.types.is_boolean(column.type)):
        return column
    return column.dictionary_encode().combine_chunks()


def _is_scalar(kind: pa.DataType) -> bool:
    tests = (
        pa.types.is_integer,
        pa.types.is_floating,
        pa.types.is_decimal,
        pa.types.is_boolean,
        pa.types.is_date,
        pa.types.is_timestamp,
    )
    return any(test(kind) for test in tests)
