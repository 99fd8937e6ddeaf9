"""Training rows held in this process, arranged so that each node's rows are a slice.

A column with few codes is *counted*: it lies in a matrix with the others of its kind, and each
node gets a histogram of it. Any other column is *listed*: sorted once by code, after which every
split keeps each child's slice in order. Both kinds give the same splits.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distdt.classification.splits import Splits
from distdt.compiled import frozen, kernel, subroutine
from distdt.data.encoding import Dataset, Domain
from distdt.engine import SERIAL, Engine
from distdt.tree.ragged import spans

COLUMN = np.dtype(
    [
        ("is_real", np.bool_),
        ("is_listed", np.bool_),
        ("n_codes", np.int32),
        ("missing_code", np.int32),  # of a real
        ("place", np.int32),  # in the matrix, or among the lists
        ("offset", np.int32),  # of a counted column's code 0 in a histogram
    ],
    align=True,
)

_ROW_BITS = np.uint64(32)
_ROW_MASK = np.uint64(2**32 - 1)
_HISTOGRAM_CELLS = 2**22  # at most, for one node


class Lists(NamedTuple):
    """What the split search reads of the rows. A driver of shards has none, and passes NO_LISTS."""

    entries: np.ndarray  # (listed columns, rows) uint64: a code in the high half, a row in the low
    bounds: np.ndarray  # (nodes, 2) int32: each node's slice
    y: np.ndarray
    weights: np.ndarray


class _Scratch(NamedTuple):
    branch: np.ndarray  # the child that each row goes to
    rows: np.ndarray  # to partition the order
    entries: np.ndarray  # to partition a list


NO_LISTS = Lists(
    np.empty((0, 0), np.uint64),
    np.empty((0, 2), np.int32),
    frozen(np.empty(0, np.uint16)),
    frozen(np.empty(0, np.int32)),
)


@subroutine(inline=True)
def code_of(entry: np.uint64) -> np.int64:
    return np.int64(entry >> _ROW_BITS)


@subroutine(inline=True)
def row_of(entry: np.uint64) -> np.uint64:
    return entry & _ROW_MASK


def lay_out(domain: Domain, most_codes: float) -> np.ndarray:
    """A COLUMN for each column. Those with more than `most_codes` codes are listed."""
    records, n_listed, n_counted, offset = [], 0, 0, 0
    for n_codes, levels in zip(domain.n_codes.tolist(), domain.levels, strict=True):
        is_real, missing_code = (False, -1) if levels is None else (True, len(levels.lows))
        if n_codes > most_codes:
            records.append((is_real, True, n_codes, missing_code, n_listed, 0))
            n_listed += 1
        else:
            records.append((is_real, False, n_codes, missing_code, n_counted, offset))
            n_counted, offset = n_counted + 1, offset + n_codes
    return np.array(records, COLUMN)


def most_codes_to_count(dataset: Dataset, n_roots: int, n_levels: int) -> float:
    """Where a histogram, paid for at each node, stops beating a list, paid for by row and level."""
    n_rows, n_classes = len(dataset), len(dataset.domain.classes)
    n_nodes = min(n_rows / 2, n_roots * 2.0 ** min(n_levels, 40))
    row_visits = n_rows * min(n_levels, 1 + math.log2(n_rows / n_roots))
    cells = min(8 * row_visits / max(n_nodes, 1), _HISTOGRAM_CELLS / len(dataset.codes))
    return min(max(cells / min(n_classes, 8 + n_classes / 4), 4), 2**16)


class Rows:
    """Threads may work on different nodes at once: all that they write is by slice or by row."""

    def __init__(
        self,
        columns: np.ndarray,
        matrix: np.ndarray,
        lists: Lists,
    ) -> None:
        self.columns, self.matrix, self.lists = columns, matrix, lists
        counted = columns[~columns["is_listed"]]
        self._offsets = counted["offset"].astype(np.uint32)
        self.n_cells = int(counted["n_codes"].sum())
        n_rows = len(lists.y)
        self._order = np.arange(n_rows, dtype=np.uint32)
        self._scratch = _Scratch(
            np.empty(n_rows, np.uint16),
            np.empty(n_rows, np.uint32),
            np.empty(n_rows if len(lists.entries) else 0, np.uint64),
        )

    @classmethod
    def of(
        cls, dataset: Dataset, sizes: Sequence[int], n_levels: int, engine: Engine = SERIAL
    ) -> "Rows":
        """The data set holds the rows of one root after another; `sizes` says how many each has."""
        columns = lay_out(dataset.domain, most_codes_to_count(dataset, len(sizes), n_levels))
        is_listed = columns["is_listed"].tolist()
        listed = [codes for codes, flag in zip(dataset.codes, is_listed, strict=True) if flag]
        counted = [codes for codes, flag in zip(dataset.codes, is_listed, strict=True) if not flag]

        # Pages of `bounds` that no node reaches are never touched.
        bounds = np.empty((2 * len(dataset), 2), np.int32)
        bounds[: len(sizes), 1] = np.cumsum(sizes)
        bounds[: len(sizes), 0] = bounds[: len(sizes), 1] - sizes
        entries = np.empty((len(listed), len(dataset)), np.uint64)
        roots = bounds[: len(sizes)].tolist()
        list(engine.map(_fill_list, zip(listed, entries, strict=True), shared=(roots,)))

        matrix = np.empty((len(dataset), len(counted)), matrix_type(columns))
        fill_matrix(counted, matrix)
        return cls(
            columns, matrix, Lists(entries, bounds, frozen(dataset.y), frozen(dataset.weights))
        )

    def make_room(self, splits: Splits) -> None:
        """For a shard, which can have more nodes than rows."""
        n_nodes = int((splits.records["first_child"] + splits.records["n_children"]).max(initial=0))
        if n_nodes > len(self.lists.bounds):
            self.lists = self.lists._replace(bounds=np.resize(self.lists.bounds, (2 * n_nodes, 2)))

    def route(self, splits: Splits) -> None:
        """Rearrange each split node's slice into its children's. Parents must come first."""
        _route(self.columns, self.matrix, self.lists, splits, self._order, self._scratch)

    def count(self, nodes: np.ndarray, n_classes: int) -> np.ndarray:
        """Histograms, (nodes, classes, cells) int32. With weights the last class counts rows."""
        histograms = np.zeros((len(nodes), n_classes, self.n_cells), np.int32)
        if self.n_cells:
            _count(self.matrix, self._offsets, self.lists, self._order, nodes, histograms)
        return histograms

    def members(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' rows, one node after another, and how many each has."""
        starts, stops = self.lists.bounds[nodes].T.astype(np.int64)
        return self._order[spans(starts, stops - starts)], stops - starts


def matrix_type(columns: np.ndarray) -> type:
    return np.uint16 if (columns["n_codes"][~columns["is_listed"]] > 256).any() else np.uint8


def fill_matrix(codes: Sequence[np.ndarray], matrix: np.ndarray) -> None:
    """Write columns of codes into the rows of `matrix`, a piece that fits the cache at a time."""
    span = max(4096, 2**22 // max(len(codes), 1))
    for start in range(0, len(matrix) if codes else 0, span):
        piece = np.array([column[start : start + span] for column in codes], matrix.dtype)
        _transpose(piece, matrix[start : start + span])


@kernel(allocates=False)
def _transpose(piece: np.ndarray, matrix: np.ndarray) -> None:
    for first in range(0, len(matrix), 256):
        for column in range(len(piece)):
            source = piece[column, first : first + 256]
            target = matrix[first : first + 256]
            for row in range(len(source)):
                target[row, column] = source[row]


def _fill_list(roots: list[list[int]], column: tuple[np.ndarray, np.ndarray]) -> None:
    codes, entries = column
    entries[:] = codes
    entries <<= _ROW_BITS
    entries |= np.arange(len(entries), dtype=np.uint32)
    for start, stop in roots:
        entries[start:stop].sort()


@kernel(allocates=False)
def _count(
    matrix: np.ndarray,
    offsets: np.ndarray,
    lists: Lists,
    order: np.ndarray,
    nodes: np.ndarray,
    histograms: np.ndarray,
) -> None:
    for place in range(len(nodes)):
        start, stop = lists.bounds[nodes[place]]
        for row in order[start:stop]:
            codes, cells = matrix[row], histograms[place, lists.y[row]]
            weight = lists.weights[row] if len(lists.weights) else 1
            for column in range(len(offsets)):
                cells[offsets[column] + codes[column]] += weight
            if len(lists.weights):
                cells = histograms[place, -1]
                for column in range(len(offsets)):
                    cells[offsets[column] + codes[column]] += 1


@kernel
def _route(
    columns: np.ndarray,
    matrix: np.ndarray,
    lists: Lists,
    splits: Splits,
    order: np.ndarray,
    scratch: _Scratch,
) -> None:
    branch_of_code = np.empty(2**16, np.uint16)
    _route_all(columns, matrix, lists, splits, order, scratch, branch_of_code)


@subroutine
def _route_all(
    columns: np.ndarray,
    matrix: np.ndarray,
    lists: Lists,
    splits: Splits,
    order: np.ndarray,
    scratch: _Scratch,
    branch_of_code: np.ndarray,
) -> None:
    branch = scratch.branch
    n_children_read = n_codes_read = 0
    for split in splits.records:
        for child in range(split["n_children"]):
            for _ in range(splits.n_codes[n_children_read + child]):
                branch_of_code[splits.codes[n_codes_read]] = child
                n_codes_read += 1
        n_children_read += split["n_children"]
        if not split["has_open_child"]:
            continue

        column = columns[split["feature"]]
        start, stop = lists.bounds[split["node"]]
        place = np.uint64(column["place"])
        if column["is_listed"]:
            for entry in lists.entries[place, start:stop]:
                branch[row_of(entry)] = _branch(split, column, branch_of_code, code_of(entry))
        else:
            for row in order[start:stop]:
                branch[row] = _branch(split, column, branch_of_code, np.int64(matrix[row, place]))

        children = lists.bounds[split["first_child"] : split["first_child"] + split["n_children"]]
        _partition(order, start, stop, branch, scratch.rows, children)
        for listed in range(len(lists.entries)):
            _partition(lists.entries[listed], start, stop, branch, scratch.entries, children)


@subroutine(inline=True)
def _branch(split: np.void, column: np.void, branch_of_code: np.ndarray, code: int) -> int:
    if not column["is_real"]:
        return np.int64(branch_of_code[np.uint64(code)])
    return split["missing_child"] if code == column["missing_code"] else int(code > split["low"])


@subroutine(inline=True)
def _partition(
    entries: np.ndarray,
    start: int,
    stop: int,
    branch: np.ndarray,
    spare: np.ndarray,
    children: np.ndarray,
) -> None:
    """Sort a slice stably by each row's branch, and write the bounds of the `children`."""
    if len(children) == 2:
        # Write to both sides and advance one: a jump here would be mispredicted half the time.
        left = right = np.uint64(start)
        for entry in entries[start:stop]:
            goes_right = np.uint64(branch[row_of(np.uint64(entry))])
            entries[left] = spare[right] = entry
            left += np.uint64(1) - goes_right
            right += goes_right
        tail, moved = entries[np.int64(left) : stop], spare[start:stop]
        for place in range(len(tail)):
            tail[place] = moved[place]
        children[0, 0], children[0, 1], children[1, 0], children[1, 1] = start, left, left, stop
        return
    for child in range(len(children)):
        children[child, 1] = 0
    for place in range(start, stop):
        spare[place] = entries[place]
        children[branch[row_of(spare[place])], 1] += 1
    next_start = start
    for child in range(len(children)):
        size = children[child, 1]
        children[child, 0] = children[child, 1] = next_start
        next_start += size
    for entry in spare[start:stop]:
        child = branch[row_of(entry)]
        entries[children[child, 1]] = entry
        children[child, 1] += 1
