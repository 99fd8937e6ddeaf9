"""Find the best split of one node (Mannapov's Algorithms 2 and 3)."""

from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import fill_cell_bounds
from distdt.cart.layout import code_of
from distdt.cart.rules import is_too_small
from distdt.cart.split.best import Node, Table, is_unbeatable, spend
from distdt.cart.split.class_groups import alternate, can_group, enumerate_groupings, grouping_work
from distdt.cart.split.contingency import count_sorted, tabulate, written_table
from distdt.cart.split.numeric import SortedColumn, gather_sparse, scan_sorted, scan_table
from distdt.cart.split.subsets import (
    enumerate_subsets,
    polish,
    search_subsets,
    subset_work,
    try_sample,
)
from distdt.cart.split.workspace import ColumnScratch, NodeRows, Workspace
from distdt.compiled import pasted, subroutine

UNSAMPLED = -1  # in place of a start: search this table exactly
UNLIMITED_WORK = 2**62

_WORK_A_ROW, _MOST_ROW_WORK = 2**12, 2**30
_FEW_VALUES = 5  # whose subsets are quicker to score than to bound


class Sampled(NamedTuple):
    """The splits that a sampled solver found. Both arrays are empty if there is no such solver."""

    starts: np.ndarray  # for each column, of one node or of many: its place in `sides`
    sides: np.ndarray  # as in `Answers`


@pasted
def find_best(node: Node, rows: NodeRows, sampled: Sampled, space: Workspace) -> None:
    """Writes `space.best`."""
    state, most_sure = space.best.state, _most_values_always_exact(node)
    for feature in space.columns.order[: _rank_columns(node, rows, most_sure, space.columns)]:
        start = sampled.starts[feature] if len(sampled.starts) else UNSAMPLED
        sides = sampled.sides[len(sampled.sides) if start == UNSAMPLED else start :]
        if len(sides):
            state["unsearched_bound"] = np.inf
        if space.columns.upper_bounds[feature] < state["min_gain"]:
            continue
        if feature < state["feature"] or not is_unbeatable(node, space.best):
            _search_column(node, rows, feature, sides, most_sure, space)


@subroutine(inline=True)
def _rank_columns(node: Node, rows: NodeRows, most_sure: int, scratch: ColumnScratch) -> int:
    """Write the columns' bounds, starts and order, and return how many the order has.

    The most promising column goes first, so that its gain rules out most others. Columns that may
    need a heuristic go last and in order: its result depends on the gain to beat, which must
    therefore not depend on which columns are presorted.
    """
    _bound_cells(node, rows.histogram, rows.histogram.shape[1], scratch)
    columns, order, bounds = rows.columns, scratch.order, scratch.upper_bounds
    n_ordered = favourite = cursor = 0
    highest, has_wide = -1.0, False
    for feature in range(len(columns)):
        column = columns[feature]
        if column["zero_code"] >= 0:
            start, end = cursor, column["offset"] + column["n_codes"]
            while cursor < len(rows.sparse) and code_of(rows.sparse[np.uint64(cursor)]) < end:
                cursor += 1
            if cursor == start:
                continue
            scratch.starts[feature] = start
        bounds[feature] = -np.inf if column["is_ignored"] else np.inf
        if not (column["is_presorted"] or column["is_ignored"]):
            bounds[feature] = _bound_of(scratch, column["offset"], column["n_codes"])
        if column["is_real"] or column["n_codes"] <= most_sure:
            if highest < bounds[feature] < np.inf:
                highest, favourite = bounds[feature], n_ordered
            order[n_ordered] = feature
            n_ordered += 1
        else:
            has_wide = True
    order[0], order[favourite] = order[favourite], order[0]
    for feature in range(len(columns) if has_wide else 0):
        if not columns[feature]["is_real"] and columns[feature]["n_codes"] > most_sure:
            order[n_ordered] = feature
            n_ordered += 1
    return n_ordered


@subroutine(inline=True)
def _bound_cells(node: Node, histogram: np.ndarray, n_cells: int, scratch: ColumnScratch) -> None:
    terms, weights = scratch.cell_terms[:n_cells], scratch.cell_weights
    fill_cell_bounds(node.rules.criterion, node.stats, node.classes, histogram, terms, weights)


@subroutine(inline=True)
def _bound_of(scratch: ColumnScratch, start: int, n_codes: int) -> float:
    bound = 0.0
    for term in scratch.cell_terms[start : start + n_codes]:
        bound += term
    return bound


@pasted
def _search_column(
    node: Node, rows: NodeRows, feature: int, sides: np.ndarray, most_sure: int, space: Workspace
) -> None:
    column, candidate, best, n_values = rows.columns[feature], space.candidate, space.best, 0
    spend(best, (node.stats[node.m + 1] if column["is_presorted"] else column["n_codes"]) * node.m)
    if column["is_presorted"]:
        if column["zero_code"] >= 0:
            stored = rows.sparse[space.columns.starts[feature] :]
            n_entries = gather_sparse(node, column, stored, rows.lists, space.sparse)
            entries = space.sparse.entries[:n_entries]
        else:
            entries = rows.lists.entries[column["place"], rows.start : rows.stop]
        if column["is_real"]:
            ordered = SortedColumn(feature, column["missing_code"], entries, space.sparse.zeros)
            scan_sorted(node, ordered, rows.lists, candidate.stats, best)
            return
        n_values = count_sorted(node, entries, rows.lists, space.table)
        _bound_cells(node, space.table.histogram, n_values, space.columns)
        bound = space.columns.upper_bounds[feature] = _bound_of(space.columns, 0, n_values)
        if bound < best.state["min_gain"]:
            return
    n_values = tabulate(node, column, rows.histogram, n_values, space.table)
    table = written_table(feature, n_values, space.table)
    if column["is_real"]:
        scan_table(node, table, column["missing_code"], candidate.stats, best)
    elif n_values > 1 and not _has_small_branch(node, table):
        if not len(sides):
            best.state["allowance"] = UNLIMITED_WORK if n_values <= most_sure else _allowance(node)
            _search_partitions(node, table, space)
        else:
            try_sample(node, table, candidate, sides, best)


@subroutine(inline=True)
def _has_small_branch(node: Node, table: Table) -> bool:
    for value in range(len(table.codes) if node.rules.multiway else 0):
        if is_too_small(node.rules, table.stats[value, node.m], table.stats[value, node.m + 1]):
            return True
    return False


@subroutine(inline=True)
def _allowance(node: Node) -> int:
    """It grows with the node's rows, so that a whole tree's work grows as its counting does."""
    return node.rules.work_limit + min(_WORK_A_ROW * node.stats[node.m + 1], _MOST_ROW_WORK)


@subroutine(inline=True)
def _most_values_always_exact(node: Node) -> int:
    """A column of no more values is searched to the end here, whatever the gain to beat."""
    m, allowance, most = node.m, _allowance(node), node.rules.subset_limit
    while most > _FEW_VALUES and subset_work(most, m) > allowance:
        most -= 1
    if can_group(node) and not is_too_small(node.rules, 1, 1) and m + 3 <= most:
        return max(most, allowance // grouping_work(1, m))
    return most


@pasted
def _search_partitions(node: Node, table: Table, space: Workspace) -> None:
    """The `exact` solver: the cheaper of two enumerations, or a heuristic that proves nothing."""
    candidate, best, state = space.candidate, space.best, space.best.state
    m, n_values, bound = node.m, len(table.codes), space.columns.upper_bounds[table.feature]
    can_enumerate, has_grouped = n_values <= node.rules.subset_limit, False
    # A grouping costs as much as several subsets.
    if can_group(node) and (m + 3 < n_values or not can_enumerate):
        state["best_infeasible"] = 0.0
        is_affordable = m << (m - 1) <= state["allowance"]
        if is_affordable and enumerate_groupings(node, table, candidate, best, space.groups):
            # If the best prefix makes too small a leaf, the best legal split need not be a prefix.
            bound, has_grouped = state["best_infeasible"], True
            if bound < state["min_gain"]:
                return
    if can_enumerate and n_values <= _FEW_VALUES:
        enumerate_subsets(node, table, candidate, best)
    elif not (can_enumerate and search_subsets(node, table, candidate, best, space.subsets)):
        if not has_grouped:
            alternate(node, table, candidate, best, space.groups)
        polish(node, table, candidate, best)
        state["unsearched_bound"] = max(state["unsearched_bound"], bound)
