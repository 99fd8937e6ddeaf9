"""Training rows held in this process, arranged so that each node's rows are a slice."""

from itertools import compress

import numpy as np

from distdt.cart.layout import (
    NO_LISTS,
    Layout,
    Lists,
    fill_matrix,
    most_codes_to_count,
    sorted_lists,
    sparse_list,
)
from distdt.cart.rows.histogram import count, vector_space
from distdt.cart.rows.partitioner import Scratch, partition
from distdt.cart.splits import Splits
from distdt.compiled import frozen
from distdt.data.encoder import Dataset
from distdt.engine import SERIAL, Engine
from distdt.tree.ragged import spans


class Rows:
    """Threads may work on different nodes at once: all that they write is by slice or by row."""

    def __init__(self, layout: Layout, matrix: np.ndarray, lists: Lists, n_classes: int) -> None:
        self.layout, self.matrix, self.lists = layout, matrix, lists
        n_rows, is_weighted = len(lists.y), len(lists.weights) > 0
        self._shape = n_classes + is_weighted, layout.n_cells
        self._vector_bytes = vector_space(layout, n_classes, is_weighted)
        self.order = np.arange(n_rows, dtype=np.uint32)
        self._scratch = (
            np.empty(n_rows, np.uint16),
            np.empty(n_rows, np.uint32),
            np.empty(n_rows if len(lists.entries) else 0, np.uint64),
            np.empty_like(lists.sparse),
        )

    @classmethod
    def of(
        cls, dataset: Dataset, sizes: np.ndarray, n_levels: int, threads: Engine = SERIAL
    ) -> "Rows":
        """The data set holds the rows of one root after another; `sizes` says how many each has."""
        most_codes = most_codes_to_count(dataset, len(sizes), n_levels)
        sparse = dataset.sparse
        layout = Layout.of(dataset.domain, most_codes, sparse)
        columns = layout.columns
        is_sorted = columns["is_listed"] & (columns["zero_code"] < 0)
        counted = list(compress(dataset.codes, (~columns["is_listed"]).tolist()))
        listed = list(compress(dataset.codes, is_sorted.tolist()))
        matrix = layout.empty_matrix(len(dataset))
        fill_matrix(counted, matrix, threads)

        bounds = _bounds(sizes, len(dataset))
        roots, stored, stored_bounds = bounds[: len(sizes)], NO_LISTS.sparse, NO_LISTS.sparse_bounds
        if sparse:
            stored, lengths = sparse_list(sparse, layout, roots)
            stored_bounds = _bounds(lengths, len(dataset))
        entries, y = sorted_lists(listed, roots, threads), frozen(dataset.y)
        lists = Lists(entries, bounds, y, frozen(dataset.weights), stored, stored_bounds)
        return cls(layout, matrix, lists, len(dataset.domain.classes))

    def make_room(self, splits: Splits) -> None:
        """For a shard, which can have more nodes than rows."""
        n_nodes = int((splits.records["first_child"] + splits.records["n_children"]).max(initial=0))
        if n_nodes > len(self.lists.bounds):
            self.lists = self.lists._replace(bounds=np.resize(self.lists.bounds, (2 * n_nodes, 2)))

    def route(self, splits: Splits) -> None:
        records, n_codes, codes = splits.records, splits.n_codes, splits.codes
        columns, scratch = self.layout.columns, self.scratch()
        partition(columns, self.matrix, records, n_codes, codes, self.order, self.lists, scratch)

    def count(self, nodes: np.ndarray) -> np.ndarray:
        """Histograms, (nodes, classes, cells) int32. With weights the last class counts rows."""
        histograms = np.zeros((len(nodes), *self._shape), np.int32)
        if histograms.size:
            _, bounds, y, weights, _, _ = self.lists
            offsets, space = self.layout.offsets, self.vector_space()
            count(self.matrix, offsets, y, weights, self.order, bounds, nodes, space, histograms)
        return histograms

    def scratch(self) -> Scratch:
        """For one call of `partition`."""
        return np.empty(self.layout.most_tabulated, np.uint16), *self._scratch

    def vector_space(self) -> np.ndarray:
        """For one call of `count`."""
        return np.zeros(self._vector_bytes, np.uint8)

    def members(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' rows, one node after another, and how many each has."""
        starts, stops = self.lists.bounds[nodes].T.astype(np.int64)
        return self.order[spans(starts, stops - starts)], stops - starts


def _bounds(sizes: np.ndarray, n_rows: int) -> np.ndarray:
    """Slices of these sizes for the roots, and room for every node. Unused pages cost nothing."""
    bounds, stops = np.empty((2 * n_rows, 2), np.int32), sizes.cumsum()
    bounds[: len(sizes), 0], bounds[: len(sizes), 1] = stops - sizes, stops
    return bounds
