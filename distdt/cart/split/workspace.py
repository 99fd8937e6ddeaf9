"""All the arrays that one thread needs to search nodes."""

import functools
import threading
from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import base_of, x_log_x_table
from distdt.cart.layout import Layout, Lists
from distdt.cart.rules import Rules
from distdt.cart.split.best import STATE, Best, Candidate, Node, Table
from distdt.cart.split.class_groups import GroupScratch
from distdt.cart.split.contingency import TableScratch, count_sorted, tabulate, written_table
from distdt.cart.split.numeric import SortedColumn
from distdt.cart.split.subsets import SubsetScratch
from distdt.compiled import subroutine

_KEPT_CELLS = 2**16


class ColumnScratch(NamedTuple):
    cell_terms: np.ndarray  # see `criteria.fill_cell_bounds`
    cell_weights: np.ndarray
    upper_bounds: np.ndarray  # for each column, what no gain of it exceeds
    order: np.ndarray  # of search
    starts: np.ndarray  # of each sparse column in the node's sparse list


class Workspace(NamedTuple):
    node: Node
    candidate: Candidate
    best: Best
    columns: ColumnScratch
    table: TableScratch
    sparse: SortedColumn
    subsets: SubsetScratch
    groups: GroupScratch


def workspace_for(rules: Rules, layout: Layout, n_classes: int) -> Workspace:
    """For this thread. A small one is kept, since making it takes as long as searching in it."""
    sizes = len(layout.columns), layout.most_tabulated, layout.n_cells, layout.most_stored
    is_small = max(sizes) * n_classes <= _KEPT_CELLS
    make = _workspace if is_small else _workspace.__wrapped__
    return make(threading.get_ident(), rules, n_classes, sizes)


@functools.lru_cache(maxsize=16)
def _workspace(thread: int, rules: Rules, n_classes: int, sizes: tuple[int, ...]) -> Workspace:
    n_columns, widest, n_cells, most_stored = sizes
    whole, classes, places, side, best_side, zeros = np.empty((6, n_classes + 2), np.int64)
    right, best_right = np.empty((2, widest), np.uint8)
    terms, weights = np.empty((2, max(n_cells, widest)))
    return Workspace(
        Node(rules, 0, 0.0, whole, classes, places, x_log_x_table()),
        Candidate(side, right),
        Best(np.zeros(1, STATE)[0], best_side, best_right),
        ColumnScratch(terms, weights, np.empty(n_columns), *np.empty((2, n_columns), np.int64)),
        TableScratch.sized(n_classes + rules.weighted, widest),
        SortedColumn(0, 0, np.empty(most_stored + 1, np.uint64), zeros),
        SubsetScratch.sized(n_classes),
        GroupScratch.sized(n_classes, min(n_classes, rules.grouping_limit), widest),
    )


class NodeRows(NamedTuple):
    """What the search reads of a node's rows."""

    start: int  # of its slice of the presorted columns
    stop: int
    sparse: np.ndarray  # its part of the sparse list
    columns: np.ndarray  # `layout.COLUMN`
    histogram: np.ndarray  # (planes, cells)
    lists: Lists


@subroutine(inline=True)
def written_node(counts: np.ndarray, n_rows: int, room: Node) -> Node:
    """The node with these class counts, in the arrays of another."""
    m = total = 0
    for c in range(len(counts)):
        room.places[c], room.classes[m], room.stats[m] = m, c, counts[c]
        total += counts[c]
        m += counts[c] > 0
    room.stats[m], room.stats[m + 1] = total, n_rows
    base = base_of(room.rules.criterion, room.stats, m, room.x_log_x)
    return Node(room.rules, m, base, room.stats, room.classes[:m], room.places, room.x_log_x)


@subroutine(inline=True)
def rows_of(node_id: int, columns: np.ndarray, histogram: np.ndarray, lists: Lists) -> NodeRows:
    start = stop = first = last = 0
    if len(lists.entries):
        start, stop = lists.slices[node_id]
    if len(lists.sparse_slices):
        first, last = lists.sparse_slices[node_id]
    return NodeRows(start, stop, lists.sparse[first:last], columns, histogram, lists)


@subroutine(inline=True)
def table_of(node: Node, rows: NodeRows, feature: int, scratch: TableScratch) -> Table:
    column, n_values = rows.columns[feature], 0
    if column["is_presorted"]:
        entries = rows.lists.entries[column["place"], rows.start : rows.stop]
        n_values = count_sorted(node, entries, rows.lists, scratch)
    n_values = tabulate(node, column, rows.histogram, n_values, scratch)
    return written_table(feature, n_values, scratch)
