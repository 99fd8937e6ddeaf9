"""Training rows held in this process, arranged so that each node's rows are a slice."""

from copy import copy
from itertools import accumulate, compress, pairwise

import numpy as np

from distdt.cart.layout import NO_LISTS, Layout, Lists, Matrix, sorted_lists, sparse_list
from distdt.cart.rows.histogram import count, vector_space
from distdt.cart.rows.partitioner import PartitionScratch, partition
from distdt.cart.splits import Splits
from distdt.compiled import frozen
from distdt.data.dataset import Dataset
from distdt.engine import SERIAL, Engine
from distdt.tree.ragged import spans


class NodeSlices:
    """Threads may work on different nodes at once: all that they write is by slice or by row."""

    def __init__(
        self,
        dataset: Dataset,
        layout: Layout,
        matrix: np.ndarray,
        order: np.ndarray,
        sizes: np.ndarray,
        threads: Engine = SERIAL,
    ) -> None:
        """`order` ascends, and has the rows of one root after another, so many of each."""
        self.layout, self.matrix = layout, Matrix(layout.columns, layout.offsets, matrix, order)
        n_classes, is_weighted = len(dataset.domain.classes), len(dataset.weights) > 0
        self._shape = n_classes + is_weighted, layout.n_cells
        self._vector_bytes = vector_space(layout, n_classes, is_weighted)

        roots, is_sorted = _end_to_end(sizes), layout.columns["is_presorted"]
        stored, stored_slices = NO_LISTS.sparse, NO_LISTS.sparse_slices
        if dataset.sparse:
            root_of_row = np.full(len(dataset), len(sizes))
            root_of_row[order] = np.repeat(np.arange(len(sizes)), sizes)
            stored, lengths = sparse_list(dataset.sparse, layout, root_of_row, len(sizes))
            stored_slices = _with_room(_end_to_end(lengths), len(order))
            is_sorted = is_sorted & (layout.columns["zero_code"] < 0)
        presorted = list(compress(dataset.codes, is_sorted.tolist()))
        entries = sorted_lists(presorted, order, roots, threads)
        y, weights = frozen(dataset.y), frozen(dataset.weights)
        self.lists = Lists(
            entries, _with_room(roots, len(order)), y, weights, stored, stored_slices
        )
        self._scratch = (
            np.empty(len(dataset), np.uint16),
            np.empty_like(order),
            np.empty(len(order) if presorted else 0, np.uint64),
            np.empty_like(stored),
        )

    def below(self, nodes: np.ndarray, n_rows: int) -> "NodeSlices":
        """The same arrays, with these nodes of so many rows as roots that count from 0."""
        view, lists = copy(self), self.lists
        view.lists = lists._replace(slices=_with_room(lists.slices[nodes], n_rows))
        if len(lists.sparse_slices):
            stored = _with_room(lists.sparse_slices[nodes], n_rows)
            view.lists = view.lists._replace(sparse_slices=stored)
        return view

    def make_room(self, splits: Splits) -> None:
        """For a shard, which can have more nodes than rows."""
        n_nodes = int((splits.records["first_child"] + splits.records["n_children"]).max(initial=0))
        if n_nodes > len(self.lists.slices):
            self.lists = self.lists._replace(slices=_with_room(self.lists.slices, n_nodes))

    def apply(self, splits: Splits) -> None:
        partition(splits, self.matrix, self.lists, self.scratch())

    def count(self, nodes: np.ndarray) -> np.ndarray:
        histograms = np.zeros((len(nodes), *self._shape), np.int32)
        if histograms.size:
            count(self.matrix, self.lists, nodes, self.vector_space(), histograms)
        return histograms

    def scratch(self) -> PartitionScratch:
        """For one call of `partition`."""
        return PartitionScratch(np.empty(self.layout.most_tabulated, np.uint16), *self._scratch)

    def vector_space(self) -> np.ndarray:
        """For one call of `count`."""
        return np.zeros(self._vector_bytes, np.uint8)

    def members(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' rows, one node after another, and how many each has."""
        starts, stops = self.lists.slices[nodes].T.astype(np.int64)
        return self.matrix.order[spans(starts, stops)[1]], stops - starts


def _end_to_end(sizes: np.ndarray) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(sizes.tolist(), initial=0)))


def _with_room(first: np.ndarray | list[tuple[int, int]], n_rows: int) -> np.ndarray:
    """These slices, and room for every node of so many rows. Unused pages cost nothing."""
    slices = np.empty((2 * n_rows + 1, 2), np.int32)
    slices[: len(first)] = first
    return slices
