"""Contingency tables in bulk: what a sampled solver is given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from distdt.cart.layout import Lists
from distdt.cart.nodes import Nodes
from distdt.cart.rules import is_open
from distdt.cart.split.best import Node
from distdt.cart.split.contingency import TableScratch
from distdt.cart.split.splitter import Splitter
from distdt.cart.split.workspace import rows_of, table_of, written_node
from distdt.compiled import kernel
from distdt.data.dataset import MAX_WEIGHT
from distdt.errors import InputError
from distdt.tree.ragged import spans


class Tables(NamedTuple):
    """Table i has the stats (see `criteria`) of each value present, over the classes present.

    It is `cells[starts[i] : starts[i + 1]]`, of shape (n_values[i], n_classes[i] + 2).
    """

    cells: np.ndarray  # int64
    starts: np.ndarray  # int64, one more than there are tables
    n_values: np.ndarray  # int64, at least 2
    n_classes: np.ndarray  # int64, at least 2

    @classmethod
    def of(cls, cells: np.ndarray, n_values: np.ndarray, n_classes: np.ndarray) -> "Tables":
        starts = np.append(0, np.cumsum(n_values * (n_classes + 2)))
        return cls(cells[: starts[-1]], starts, n_values, n_classes)

    @classmethod
    def of_stats(cls, stats: Sequence[np.ndarray]) -> "Tables":
        cells = np.concatenate([table.ravel() for table in stats], dtype=np.int64)
        n_values, widths = np.array([table.shape for table in stats], np.int64).T.copy()
        return cls.of(cells, n_values, widths - 2)

    def each(self) -> list[np.ndarray]:
        """The stats of each table."""
        bounds = zip(self.starts.tolist(), self.starts[1:].tolist(), self.n_values, strict=False)
        return [self.cells[start:stop].reshape(n_values, -1) for start, stop, n_values in bounds]

    def take(self, which: np.ndarray) -> "Tables":
        starts, places = spans(self.starts[:-1], self.starts[1:], which)
        return Tables(self.cells[places], starts, self.n_values[which], self.n_classes[which])

    @classmethod
    def joined(cls, parts: "Sequence[Tables]") -> "Tables":
        cells, _, n_values, n_classes = map(np.concatenate, zip(*parts, strict=True))
        return cls.of(cells, n_values, n_classes)


def tables_of(counts: Sequence[np.ndarray]) -> Tables:
    """From unweighted `counts[value, class]` arrays that have no empty value and no empty class."""
    return Tables.of_stats([np.column_stack([it, *[it.sum(axis=1)] * 2]) for it in counts])


def checked_counts(counts: ArrayLike) -> np.ndarray:
    """A user's `counts[value, class]` as int64."""
    table = np.asarray(counts)
    if table.ndim != 2 or table.dtype.kind not in "biuf":
        raise InputError("counts must be a table of numbers with a row for each value.")
    is_whole = table.dtype.kind != "f" or (table == np.floor(table)).all()
    if not is_whole or table.min(initial=0) < 0:
        raise InputError("counts must be whole numbers, none negative.")
    if not 0 < table.sum(dtype=np.float64) <= MAX_WEIGHT:
        raise InputError(f"counts must sum to a number from 1 to {MAX_WEIGHT:,}.")
    return table.astype(np.int64, copy=False)


def categorical_tables(
    splitter: Splitter, nodes: Nodes, histograms: np.ndarray, lists: Lists, max_values: int
) -> tuple[Tables, np.ndarray]:
    """The tables with up to `max_values` values, and which (node, column) has one."""
    columns, space = splitter.layout.columns, splitter.workspace
    features = np.flatnonzero(~(columns["is_real"] | columns["is_ignored"]))
    widths = np.minimum(columns["n_codes"][features], max_values).astype(np.int64)
    n_values = int(np.minimum(len(nodes.ids) * widths, nodes.total_rows).sum())
    n_cells = n_values * (nodes.stats.shape[1] + 2)
    cells, shapes = np.empty(n_cells, np.int64), np.zeros((2, len(nodes.ids), len(columns)), int)
    source = nodes, columns, features, histograms, lists, max_values
    _write_tables(*source, space.node, space.table, cells, shapes)
    has_table = shapes[0] > 0
    return Tables.of(cells, shapes[0][has_table], shapes[1][has_table]), has_table


@kernel(allocates=False)
def _write_tables(
    nodes: Nodes,
    columns: np.ndarray,
    features: np.ndarray,
    histograms: np.ndarray,
    lists: Lists,
    max_values: int,
    room: Node,
    scratch: TableScratch,
    cells: np.ndarray,
    shapes: np.ndarray,
) -> None:
    n_written = 0
    for place in range(len(nodes.ids)):
        node = written_node(nodes.stats[place], nodes.n_rows[place], room)
        rows = rows_of(nodes.ids[place], columns, histograms[place], lists)
        if not is_open(node.rules, nodes.depths[place], nodes.n_rows[place], node.m):
            continue
        for feature in features:
            stats = table_of(node, rows, feature, scratch).stats
            for value in range(len(stats) if 1 < len(stats) <= max_values else 0):
                shapes[0, place, feature], shapes[1, place, feature] = len(stats), node.m
                for c in range(node.m + 2):
                    cells[n_written] = stats[value, c]
                    n_written += 1
