"""An instance: a problem with the names of its items, tests and outcomes, from a user's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.data.categories import text_of
from distdt.data.columns import as_array, columns_of
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.identification.cells import Cells, Coded, Packed, Sparse
from distdt.identification.outcomes import BITS, encode_outcomes
from distdt.identification.problem import Problem
from distdt.tree import Ragged

_RANGE = 1e-100, 1e100  # of weights and of costs above 0, so that no product overflows


class NamedNumbers(NamedTuple):
    """Like a mapping, but a name may repeat."""

    names: list[Any]
    numbers: list[Any]

    def items(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.names, self.numbers, strict=True)


@dataclass(frozen=True, eq=False, repr=False)
class Instance:
    items: pa.StringArray  # names, which may repeat
    schema: Schema  # the tests, and their outcomes
    problem: Problem

    def __repr__(self) -> str:
        return f"<Instance: {len(self.items):,} items, {len(self.schema):,} tests>"

    @classmethod
    def of(cls, items: pa.StringArray, schema: Schema, cells: Cells) -> "Instance":
        """With costs and weights of 1."""
        return cls(items, schema, Problem(cells, np.ones(len(schema)), np.ones(len(items))))

    def priced(self, test_costs: Any = None, item_weights: Any = None) -> "Instance":
        """With other costs or weights: one number each, in order or as a mapping by name."""
        problem = self.problem
        if test_costs is not None:
            costs = _numbers(test_costs, self.schema.names, "cost", "test", allows_zero=True)
            problem = replace(problem, test_costs=costs)
        if item_weights is not None:
            weights = _numbers(item_weights, self.items, "weight", "item", allows_zero=False)
            problem = replace(problem, item_weights=weights)
        return replace(self, problem=problem)

    def fingerprint(self) -> str:
        """Changes with any cell, number or name."""
        problem, outcomes = self.problem, self.schema.categories
        rows = problem.cells.rows
        arrays = [problem.test_costs, problem.item_weights, outcomes.offsets.to_numpy()]
        arrays += [rows.starts, rows.values] if isinstance(rows, Ragged) else [rows]
        for names in (self.items, self.schema.names, outcomes.values):
            ends = np.frombuffer(names.buffers()[1], np.int32)[names.offset :][: len(names) + 1]
            text = np.frombuffer(names.buffers()[2], np.uint8)[ends[0] : ends[-1]]
            arrays += [np.diff(ends), text]
        digest = sha256()
        for array in arrays:
            digest.update(array.data)
        return digest.hexdigest()


def instance_of(table: Any) -> Instance:
    """From an array, a sparse matrix, a DataFrame, or an Arrow table with names in column one."""
    if isinstance(table, Instance):
        return table
    if hasattr(table, "tocsr"):
        return _from_sparse(table)
    if hasattr(table, "iloc"):
        return _from_frame(table)
    if hasattr(table, "__arrow_c_stream__"):
        table = pa.table(table)
        _check_shape((table.num_rows, table.num_columns - 1))
        return _from_arrow(table)
    try:
        array = as_array(table)
    except ValueError:
        raise InputError("Every item needs a cell for each test, but the rows differ.") from None
    _check_shape(array.shape)
    items, tests = numbered("", len(array)), numbered("t", array.shape[1])
    if array.dtype.kind == "f" and ((is_one := array == 1) == array).all():
        array = is_one
    if _holds_bits(array):
        return Instance.of(items, binary_schema(tests), Packed.of(array))
    return _from_columns(items, array, tests)


def numbered(prefix: str, count: int) -> pa.StringArray:
    """The names prefix0, prefix1 and so on."""
    import pyarrow.compute as pc

    numbers = pa.array(np.arange(count)).cast(pa.string())
    return pc.binary_join_element_wise(prefix, numbers, "") if prefix else numbers


def binary_schema(tests: pa.StringArray) -> Schema:
    ends = np.arange(2 * len(tests) + 1, dtype=np.int32)  # of one-letter names
    letters = "".join(BITS).encode() * len(tests)
    names = pa.StringArray.from_buffers(len(letters), pa.py_buffer(ends), pa.py_buffer(letters))
    outcomes = pa.ListArray.from_arrays(ends[::2].copy(), names)
    return Schema(tests, np.full(len(tests), Kind.CATEGORICAL, np.uint8), outcomes)


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"The table must be items x tests, but it has {len(shape)} dimensions.")
    if min(shape) < 1:
        raise InputError(f"The table has no {'items' if shape[0] < 1 else 'tests'}.")


def _holds_bits(array: np.ndarray) -> bool:
    if array.dtype.kind in "iu":  # seen as unsigned, a negative number is large
        return array.view(array.dtype.str.replace("i", "u")).max() <= 1
    return array.dtype.kind == "b"


def _names(values: Sequence[Any]) -> pa.StringArray:
    return pa.array([text_of(value) or f"row {row + 1}" for row, value in enumerate(values)])


def _from_sparse(matrix: Any) -> Instance:
    _check_shape(matrix.shape)
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if (matrix.data != 1).any():
        raise InputError(
            f"A sparse table may hold only 0 and 1, not {matrix.data[matrix.data != 1][0]}. Give "
            "one with more outcomes or unknown cells as an array."
        )
    n_items, n_tests = matrix.shape
    rows = Ragged(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False))
    schema = binary_schema(numbered("t", n_tests))
    return Instance.of(numbered("", n_items), schema, Sparse(rows, n_tests))


def _from_arrow(table: pa.Table) -> Instance:
    items = _names(table.column(0).to_pylist())
    instance = _from_columns(items, table.remove_column(0))
    n_outcomes = instance.problem.cells.n_outcomes
    if _could_be_names(n_outcomes.max(), len(items)) and 2 * len(items.unique()) < len(items):
        first, other = table.column_names[0], table.column_names[1 + n_outcomes.argmax()]
        raise InputError(
            f"Column {other!r} seems to name the items, but names come from the first column, "
            f"{first!r}. Put it first, or drop it."
        )
    return instance


def _could_be_names(n_distinct: int, n_items: int) -> bool:
    return n_distinct > max(0.9 * n_items, 12)


def _from_frame(frame: Any) -> Instance:
    _check_shape(frame.shape)
    first = frame.iloc[:, 0]
    is_unnamed = type(frame.index).__name__ == "RangeIndex"
    if is_unnamed and first.dtype.kind == "O" and _could_be_names(first.nunique(), len(frame)):
        raise InputError(
            f"Column {first.name!r} seems to name the items, and as a test would tell them all "
            f"apart at once. Use set_index({first.name!r}); if it is a test, give the items names."
        )
    return _from_columns(_names(frame.index.tolist()), frame)


def _from_columns(
    items: pa.StringArray, table: Any, tests: pa.StringArray | None = None
) -> Instance:
    columns = columns_of(table)
    if tests is not None:
        columns = columns._replace(names=tests.to_pylist())
    codes, outcomes = encode_outcomes(columns)
    schema = Schema.of(columns.names, [Kind.CATEGORICAL] * len(outcomes), outcomes)
    n_outcomes = np.array([len(names) for names in outcomes], np.int32)
    if _holds_bits(codes):
        return Instance.of(items, schema, Packed.of(codes.astype(np.uint8, order="C")))
    return Instance.of(items, schema, Coded(np.ascontiguousarray(codes), n_outcomes))


def _numbers(
    given: Any, names: pa.StringArray, noun: str, owner: str, *, allows_zero: bool
) -> np.ndarray:
    if hasattr(given, "items"):
        given = _in_order(given, names.to_pylist(), noun, owner)
    try:
        numbers = np.array(given, np.float64) + 0.0  # which also makes -0.0 positive
    except (TypeError, ValueError) as error:
        raise InputError(f"Each {owner}'s {noun} must be a number: {error}.") from None
    if numbers.shape != (len(names),):
        raise InputError(f"There are {len(names):,} {owner}s, but {numbers.size:,} {noun}s.")
    is_valid = ((numbers >= _RANGE[0]) & (numbers <= _RANGE[1])) | (allows_zero & (numbers == 0))
    if not is_valid.all():
        place = int(is_valid.argmin())
        raise InputError(
            f"The {noun} of {owner} {names[place].as_py()!r} is {numbers[place]:g}. It must be "
            f"{'0, or ' if allows_zero else ''}positive, from {_RANGE[0]:g} to {_RANGE[1]:g}."
        )
    return numbers


def _in_order(mapping: Any, names: list[str], noun: str, owner: str) -> list[Any]:
    pairs = [(text_of(name), number) for name, number in mapping.items()]
    if [name for name, _ in pairs] == names:  # so a repeated name can have two numbers
        return [number for _, number in pairs]
    by_name, known = dict(pairs), set(names)
    for name, number in pairs:
        if name not in known:
            raise InputError(f"A {noun} is given for {name!r}, but there is no such {owner}.")
        if by_name[name] is not number and by_name[name] != number:
            raise InputError(f"Two {noun}s are given for {owner} {name!r}.")
    for name in names:
        if name not in by_name:
            raise InputError(f"No {noun} is given for {owner} {name!r}.")
    return [by_name[name] for name in names]
