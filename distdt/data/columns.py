"""One view of arrays, DataFrames and Arrow tables: each column is either numbers or a Factor."""

import sys
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.data.notations import LOCAL, NO_NOTATIONS, Notations, notations_of
from distdt.data.schema import Kind
from distdt.errors import InputError

_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Reals(NamedTuple):
    values: np.ndarray  # of any numeric type; NaN is missing
    kind: Kind = Kind.REAL
    zone: str = ""  # of dates


class Factor(NamedTuple):
    indices: np.ndarray  # signed integers into `values`; -1 is missing
    values: list[Any]  # in any order; some may be unused


class SparseTable:
    """A SciPy sparse matrix of real numbers."""

    def __init__(self, matrix: Any) -> None:
        _refuse_complex(matrix)
        self.matrix = matrix

    @cached_property
    def by_column(self) -> Any:
        """As CSC, with no cell repeated and no 0 stored."""
        matrix = self.matrix.tocsc(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def column(self, place: int) -> np.ndarray:
        matrix = self.by_column
        stored = slice(matrix.indptr[place], matrix.indptr[place + 1])
        return np.bincount(matrix.indices[stored], matrix.data[stored], matrix.shape[0])


class Columns(NamedTuple):
    """A table whose columns are converted only when asked for."""

    names: list[str]
    is_named: bool  # False for an array, whose columns go by position
    n_rows: int
    vector: Callable[[int], Any]
    floats: np.ndarray | None = None  # the table itself, if it is one contiguous array of floats
    sparse: "SparseTable | None" = None
    notations: Notations = NO_NOTATIONS

    def read(self, place: int, *, categorical: bool = False) -> Reals | Factor:
        """Text, categories and booleans are always a Factor; numbers and dates if asked."""
        try:
            return convert(self.vector(place), categorical=categorical)
        except (pa.ArrowException, TypeError) as error:
            raise InputError(f"Column {self.names[place]!r} cannot be used: {error}") from None


def columns_of(table: Any) -> Columns:
    if _is_instance(table, "pandas", "DataFrame"):
        labels = _listed(table.columns)
        names = _distinct([str(label) for label in labels])
        is_named = labels != list(range(len(labels)))
        # Making a Series of each column would take longer than a whole fit of a small table.
        return Columns(names, is_named, len(table), table._get_column_array)
    if hasattr(table, "__arrow_c_stream__") and getattr(table, "ndim", 2) == 2:
        table = table if isinstance(table, pa.Table) else pa.table(table)
        names, notations = _distinct(table.column_names), notations_of(table)
        return Columns(names, True, table.num_rows, table.column, notations=notations)
    is_sparse = hasattr(table, "tocsc")
    table = table if is_sparse else as_array(table)
    if table.ndim != 2:
        raise InputError(
            f"Expected 2D array, got {table.ndim}D. Reshape your data to one row for each sample."
        )
    names = _placeholders(table.shape[1])
    if is_sparse:
        sparse = SparseTable(table)
        return Columns(names, False, table.shape[0], sparse.column, sparse=sparse)
    is_floats = table.dtype in (np.float32, np.float64) and table.flags.forc
    return Columns(names, False, len(table), table.T.__getitem__, table if is_floats else None)


@lru_cache(maxsize=1)
def _placeholders(n_columns: int) -> list[str]:
    """Kept, because naming a wide table's columns takes longer than predicting from it."""
    return [f"x{place}" for place in range(n_columns)]


def as_array(values: Any) -> np.ndarray:
    if np.ma.is_masked(values):
        if values.dtype.kind in "fmM":
            return values.filled(
                np.array("nan" if values.dtype.kind == "f" else "NaT", values.dtype)
            )
        return np.where(values.mask, np.array(None), values.data.astype(object))
    array = np.asarray(values)
    # NumPy turns the numbers of a mixed list into text.
    is_text_list = array.dtype.kind == "U" and not isinstance(values, np.ndarray)
    return np.asarray(values, dtype=object) if is_text_list else array


def convert(vector: Any, *, categorical: bool = False) -> Reals | Factor:
    if not isinstance(vector, np.ndarray):
        if _is_instance(vector, "pandas", "Categorical"):
            return Factor(vector.codes, _listed(vector.categories))
        if _is_instance(vector, "pandas", "Series"):
            cells = vector.values if isinstance(vector.dtype, np.dtype) else vector.array
            return convert(cells, categorical=categorical)
        if _is_instance(vector, "pandas.arrays", "SparseArray"):
            return convert(np.asarray(vector), categorical=categorical)
        if _is_instance(vector, "pandas.arrays", "PeriodArray"):
            vector = vector.to_timestamp()
        if _is_instance(vector, "pandas.api.extensions", "ExtensionArray"):
            vector = pa.array(vector)
        return _from_arrow(vector, categorical)
    _refuse_complex(vector)
    if vector.dtype.kind in "iuf" and not categorical:
        return Reals(vector)
    if vector.dtype.kind in "iu" and len(vector):
        least, greatest = int(vector.min()), int(vector.max())
        if greatest - least < 128:
            indexes = (vector - least if least else vector).astype(np.int8)
            return Factor(indexes, list(range(least, greatest + 1)))
    if vector.dtype.kind == "O":
        return _from_objects(vector, categorical)
    return _from_arrow(pa.array(vector, from_pandas=True), categorical)


def _listed(index: Any) -> list[Any]:
    is_arrow_text = getattr(index.dtype, "storage", None) == "pyarrow"
    return index.array.__arrow_array__().to_pylist() if is_arrow_text else index.tolist()


def values_of(array: pa.Array) -> list[Any]:
    """As Python values. A float32 0.1 becomes 0.1, and not 0.10000000149011612."""
    is_narrow = pa.types.is_float32(array.type)
    return (array.cast(pa.string()).cast(pa.float64()) if is_narrow else array).to_pylist()


def decimals_as_floats(array: Any) -> Any:
    """Through text, since Arrow's own cast misses the nearest float."""
    return array.cast(pa.string()).cast(pa.float64())


def _from_arrow(array: Any, categorical: bool) -> Reals | Factor:
    if not isinstance(array, pa.Array):
        array = pa.chunked_array(array)
    kind = array.type
    if pa.types.is_nested(kind):
        raise TypeError(f"its cells are {kind}, not single values.")
    if not categorical:
        if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            array = array.cast(pa.timestamp("ms")) if pa.types.is_date(kind) else array
            return Reals(_seconds(array), Kind.DATE, array.type.tz or LOCAL)
        if pa.types.is_time(kind):
            return Reals(_seconds(array.cast(pa.time64("ns"))), Kind.TIME)
        if pa.types.is_duration(kind):
            return Reals(_seconds(array))
        if pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return Reals(decimals_as_floats(array).to_numpy(zero_copy_only=False))
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            return Reals(array.to_numpy(zero_copy_only=False))
    if not pa.types.is_dictionary(kind):
        array = array.dictionary_encode()
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    indices = array.indices
    if not pa.types.is_signed_integer(indices.type):
        indices = indices.cast(pa.int32())
    if indices.null_count:
        indices = indices.fill_null(-1)
    return Factor(indices.to_numpy(), values_of(array.dictionary))


def _seconds(times: Any) -> np.ndarray:
    ticks = times.cast(pa.int64()).to_numpy(zero_copy_only=False)
    return ticks / _TICKS_PER_SECOND[times.type.unit]


def _from_objects(cells: np.ndarray, categorical: bool) -> Reals | Factor:
    import pandas as pd

    indices, distinct = pd.factorize(cells)
    factor = Factor(indices, distinct.tolist())
    if categorical:
        return factor
    if all(isinstance(v, Real | Decimal) and not isinstance(v, bool) for v in factor.values):
        return Reals(np.array([*factor.values, np.nan], np.float64)[indices])
    # Arrow takes the type of the first value for all, which would cut times down to dates.
    if all(isinstance(value, date | np.datetime64) for value in factor.values):
        moments = [v if isinstance(v, datetime) else pd.Timestamp(v) for v in factor.values]
        if len({moment.tzinfo is None for moment in moments}) > 1:
            raise TypeError("some of its times have a zone, and some have none.")
        return _from_arrow(pa.array(moments).take(pa.array(indices, mask=indices < 0)), False)
    if any(all(isinstance(v, kind) for v in factor.values) for kind in (time, timedelta)):
        return _from_arrow(pa.array(cells, from_pandas=True), False)
    return factor


def _refuse_complex(array: Any) -> None:
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: a split needs an order or categories.")


def _distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise InputError(f"Two columns are named {Counter(names).most_common(1)[0][0]!r}.")
    return names


def _is_instance(value: Any, module: str, name: str) -> bool:
    """An `isinstance` that imports nothing: a value cannot come from a module not yet loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
