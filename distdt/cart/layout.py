"""How training rows are laid out for the kernels.

A column with few codes is a *histogram column*: it lies in a matrix with the others of its kind,
and each node gets a histogram of it. Any other column is *presorted*: sorted once by code into a
*list*, after which every split keeps each child's slice in order. A *sparse* column is presorted
without its zeros, and all such columns share one list. Every layout gives the same splits.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from distdt.compiled import frozen, int64, kernel, subroutine
from distdt.data.dataset import Dataset, Domain
from distdt.data.sparse import SparseCodes
from distdt.engine import SERIAL, Engine

COLUMN = np.dtype(
    [
        ("is_real", np.bool_),
        ("is_presorted", np.bool_),
        ("is_ignored", np.bool_),  # by the search
        ("zero_code", np.int32),  # of a sparse column, and otherwise -1
        ("n_codes", np.int32),
        ("missing_code", np.int32),  # of a real
        ("place", np.int32),  # in the matrix, or among the lists
        ("offset", np.int32),  # of code 0 in a histogram, or in the sparse list
    ],
    align=True,
)

VECTOR_BYTES = 32  # a kernel may read this far past the end of the matrix
CACHED_CELLS = 2**22  # kernels fetch the rows of a larger matrix ahead

_ROW_BITS = np.uint64(32)
_ROW_MASK = np.uint64(2**32 - 1)
_HISTOGRAM_CELLS = 2**22  # at most, for one node
_ENTRIES_A_TASK = 2**16


class Lists(NamedTuple):
    """What the split search reads of the rows. A driver of shards has none, and passes NO_LISTS."""

    entries: (
        np.ndarray
    )  # (presorted columns, rows) uint64: a code in the high half, a row in the low
    slices: np.ndarray  # (nodes, 2) int32: each node's slice
    y: np.ndarray
    weights: np.ndarray
    sparse: np.ndarray  # entries whose codes are shifted by their column's offset
    sparse_slices: np.ndarray  # each node's slice of those; empty if no column is sparse


NO_LISTS = Lists(
    np.empty((0, 0), np.uint64),
    np.empty((0, 2), np.int32),
    frozen(np.empty(0, np.uint16)),
    frozen(np.empty(0, np.int32)),
    np.empty(0, np.uint64),
    np.empty((0, 2), np.int32),
)


class Matrix(NamedTuple):
    """What counting and partitioning read of the rows, beside their `Lists`."""

    columns: np.ndarray  # as in the Layout
    offsets: np.ndarray
    codes: np.ndarray  # (rows, histogram columns)
    order: np.ndarray  # uint32 rows, in which each node is a slice


@subroutine(inline=True)
def code_of(entry: np.uint64) -> int:
    return int64(entry >> _ROW_BITS)


@subroutine(inline=True)
def row_of(entry: np.uint64) -> np.uint64:
    return entry & _ROW_MASK


@subroutine(inline=True)
def entry_of(code: int, row: np.uint64) -> np.uint64:
    return np.uint64(code) << _ROW_BITS | row


@subroutine(inline=True)
def first_at_least(entries: np.ndarray, start: int, stop: int, code: int) -> int:
    """The first place in a sorted slice whose code is no lower; or else `stop`."""
    low, high = int64(start), int64(stop)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if code_of(entries[middle]) < code else (low, middle)
    return low


class Layout(NamedTuple):
    columns: np.ndarray  # COLUMN
    offsets: np.ndarray  # uint32 of each histogram column, and then the histogram's length
    most_counted: int  # codes in any histogram column
    most_tabulated: int  # codes in any column that is searched through a table
    most_stored: int = 0  # entries of any sparse column

    @classmethod
    def of(cls, domain: Domain, most_codes: float, sparse: SparseCodes | None = None) -> "Layout":
        """Columns in `sparse`, and those with more than `most_codes` codes, are presorted."""
        n_codes, n_bins = frozen(domain.n_codes), frozen(domain.bins.counts)
        columns, offsets = np.zeros(len(n_codes), COLUMN), np.zeros(len(n_codes) + 1, np.uint32)
        columns["zero_code"] = sparse.zero_codes if sparse else -1
        n_counted, most_counted, most_tabulated = _place_columns(
            n_codes, n_bins, float(most_codes), columns, offsets
        )
        most_stored = int(np.bincount(sparse.columns).max(initial=0)) if sparse else 0
        return cls(columns, offsets[: n_counted + 1], most_counted, most_tabulated, most_stored)

    @property
    def n_cells(self) -> int:
        return int(self.offsets[-1])

    def ignoring(self, features: Collection[int]) -> "Layout":
        if not features:
            return self
        columns = self.columns.copy()
        columns["is_ignored"][list(features)] = True
        return self._replace(columns=columns)

    def empty_matrix(self, n_rows: int) -> np.ndarray:
        """(rows, histogram columns), by row, so that a row's codes share a cache line."""
        shape = n_rows, len(self.offsets) - 1
        padded = np.empty(
            math.prod(shape) + VECTOR_BYTES, "u2" if self.most_counted > 256 else "u1"
        )
        return padded[:-VECTOR_BYTES].reshape(shape)


@kernel(allocates=False)
def _place_columns(
    n_codes: np.ndarray,
    n_bins: np.ndarray,
    most_codes: float,
    columns: np.ndarray,
    offsets: np.ndarray,
) -> tuple[int, int, int]:
    """Returns the number of histogram columns, `most_counted` and `most_tabulated`."""
    n_counted = n_presorted = sparse_offset = 0
    most_counted = most_tabulated = 1
    for feature in range(len(columns)):
        column, width = columns[feature], n_codes[feature]
        column["n_codes"], column["missing_code"] = width, n_bins[feature]
        column["is_real"], column["is_presorted"] = n_bins[feature] >= 0, True
        if column["zero_code"] >= 0:
            column["offset"] = sparse_offset
            sparse_offset += width
        elif width > most_codes:
            column["place"] = n_presorted
            n_presorted += 1
            most_tabulated = max(most_tabulated, 1 if column["is_real"] else width)
        else:
            column["is_presorted"] = False
            column["place"], column["offset"] = n_counted, offsets[n_counted]
            n_counted += 1
            offsets[n_counted] = column["offset"] + width
            most_counted = max(most_counted, width)
    return n_counted, most_counted, max(most_tabulated, most_counted)


def most_codes_to_count(dataset: Dataset, n_roots: int, n_levels: int) -> float:
    """Where a histogram, paid for at each node, stops beating a list, paid for by row and level."""
    n_rows, n_classes = len(dataset), len(dataset.domain.classes)
    n_nodes = min(n_rows / 2, n_roots * 2.0 ** min(n_levels, 40))
    row_visits = n_rows * min(n_levels, 1 + math.log2(n_rows / n_roots))
    cells = min(8 * row_visits / max(n_nodes, 1), _HISTOGRAM_CELLS / len(dataset.codes))
    return min(max(cells / min(n_classes, 8 + n_classes / 4), 4), 2**16)


def fill_matrix(codes: Sequence[np.ndarray], matrix: np.ndarray, threads: Engine = SERIAL) -> None:
    """Write columns of codes into the rows of `matrix`, a piece that fits the cache at a time."""
    span = max(4096, 2**19 // max(len(codes), 1))

    def fill(start: int) -> None:
        piece = np.array([column[start : start + span] for column in codes], matrix.dtype)
        _transpose(piece, matrix[start : start + span])

    list(threads.map(fill, range(0, len(matrix) if codes else 0, span)))


@kernel(allocates=False)
def _transpose(piece: np.ndarray, matrix: np.ndarray) -> None:
    n_columns, cells = np.uint64(len(piece)), matrix.flat
    for first in range(0, len(matrix), 256):
        for column in range(len(piece)):
            place = np.uint64(first) * n_columns + np.uint64(column)
            for code in piece[column, first : first + 256]:
                cells[place] = code
                place += n_columns


def sorted_lists(
    codes: Sequence[np.ndarray], order: np.ndarray, roots: list[tuple[int, int]], threads: Engine
) -> np.ndarray:
    """The `entries` of the rows in `order`, sorted within the slice of each root."""
    entries = np.empty((len(codes), len(order)), np.uint64)
    span = max(1, _ENTRIES_A_TASK // max(len(order), 1))

    def fill(first: int) -> None:
        part, is_whole = entries[first : first + span], len(order) == len(codes[first])
        own = codes[first : first + span]
        part[:] = own if is_whole else [column.take(order) for column in own]
        part <<= _ROW_BITS
        part |= order.astype(np.uint64)
        for start, stop in roots:
            part[:, start:stop].sort()

    if codes:
        list(threads.map(fill, range(0, len(codes), span)))
    return entries


def sparse_list(
    sparse: SparseCodes, layout: Layout, root_of_row: np.ndarray, n_roots: int
) -> tuple[np.ndarray, np.ndarray]:
    """The list of all sparse columns, sorted within each root; and its length for each root.

    A row whose root is `n_roots` comes after all.
    """
    cells = layout.columns["offset"][sparse.columns] + sparse.codes
    entries = np.sort(cells.astype(np.uint64) << _ROW_BITS | sparse.rows.astype(np.uint64))
    owners = root_of_row[(entries & _ROW_MASK).astype(np.int32)]
    return entries[np.argsort(owners, kind="stable")], np.bincount(owners, None, n_roots)[:n_roots]
