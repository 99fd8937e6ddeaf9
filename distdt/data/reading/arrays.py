"""Small operations on Arrow arrays of text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PROBE = 64
"""A conversion is tried on this many cells first: Arrow is slow to fail on a long column."""


def every(flags: pa.Array) -> bool:
    return pc.all(flags, min_count=0).as_py()


def some(flags: pa.Array) -> bool:
    return pc.any(flags, min_count=0).as_py()


def flags_of(booleans: pa.Array) -> np.ndarray:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)


def without(values: pa.Array, markers: pa.Array) -> pa.Array:
    """`values`, null wherever it holds one of the `markers`."""
    is_marker = pc.is_in(values, markers)
    return pc.if_else(is_marker, None, values) if some(is_marker) else values


def cast(values: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        if len(values) > 4 * PROBE:
            values[:PROBE].cast(to)
        return values.cast(to)
    except pa.ArrowInvalid:
        return None


def translated(values: pa.Array, table: bytes) -> pa.Array:
    """`bytes.translate` on every cell at once."""
    if isinstance(values, pa.ChunkedArray):
        return pa.chunked_array(
            [translated(c, table) for c in values.chunks if len(c)], values.type
        )
    *layout, text = values.buffers()
    buffers = [*layout, pa.py_buffer(bytes(text or b"").translate(table))]
    return pa.Array.from_buffers(values.type, len(values), buffers, offset=values.offset)


def encoded_text(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Text of any Arrow type as one dictionary array of strings."""
    encoded = column.dictionary_encode().combine_chunks()
    values = encoded.dictionary.cast(pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices, values, safe=False)


def dictionary_column(values: pa.Array, codes: pa.Array) -> pa.DictionaryArray:
    """`values[codes]`, although tidying may have left repeats and nulls among the values."""
    distinct = values.dictionary_encode()
    if len(distinct.dictionary) < len(values):
        codes = distinct.indices.take(codes)
    return pa.DictionaryArray.from_arrays(codes, distinct.dictionary, safe=False)
