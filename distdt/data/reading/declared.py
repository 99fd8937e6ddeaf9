"""Columns whose type the file states, brought to the forms that columns of text end in."""

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.numbers import some


def holds_text(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_usable(column: pa.ChunkedArray) -> bool:
    return holds_text(column) or pa.types.is_dictionary(column.type) or _is_scalar(column.type)


def normalised(
    column: pa.ChunkedArray, missing: tuple[str, ...], *, categorical: bool
) -> pa.Array | pa.ChunkedArray:
    """Numbers or dates with null for missing, or one dictionary array of the values in use."""
    is_dictionary = pa.types.is_dictionary(column.type)
    if holds_text(column):
        categorical, column = True, column.cast(pa.string())
    elif is_dictionary:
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
