"""A column's contingency table at a node, from the node's histogram or from its sorted rows."""

from typing import NamedTuple

import numpy as np

from distdt.cart.layout import Lists, code_of, row_of
from distdt.cart.split.best import Node, Table
from distdt.compiled import subroutine


class TableScratch(NamedTuple):
    histogram: np.ndarray  # (planes, values) of a presorted column
    weights: np.ndarray  # of each code
    stats: np.ndarray  # room for those of a Table
    codes: np.ndarray

    @classmethod
    def sized(cls, n_planes: int, n_values: int) -> "TableScratch":
        weights, codes = np.empty((2, n_values), np.int64)
        stats = np.empty((n_values, n_planes + 2), np.int64)
        return cls(np.empty((n_planes, n_values), np.int32), weights, stats, codes)


@subroutine
def count_sorted(node: Node, entries: np.ndarray, lists: Lists, scratch: TableScratch) -> int:
    """Write the histogram and the codes of the values present. Return their number."""
    histogram = scratch.histogram
    n_values, last_code = 0, -1
    for entry in entries:
        if code_of(entry) != last_code:
            last_code = scratch.codes[n_values] = code_of(entry)
            for c in node.classes:
                histogram[c, n_values] = 0
            histogram[-1, n_values] = 0
            n_values += 1
        row, value = row_of(entry), np.uint64(n_values - 1)
        if node.rules.weighted:
            histogram[lists.y[row], value] += lists.weights[row]
            histogram[-1, value] += 1
        else:
            histogram[lists.y[row], value] += 1
    return n_values


@subroutine(inline=True)
def tabulate(
    node: Node, column: np.void, histogram: np.ndarray, n_counted: int, scratch: TableScratch
) -> int:
    """Write the stats and the codes of the values present. Return their number.

    For a presorted column, `count_sorted` has run and returned `n_counted`.
    """
    m, stats, codes, weights = node.m, scratch.stats, scratch.codes, scratch.weights
    start, n_values, is_presorted = column["offset"], n_counted, column["is_presorted"]
    if is_presorted:
        histogram = scratch.histogram
    else:
        n_cells, n_values = column["n_codes"], 0
        for cell in range(n_cells):
            weights[cell] = 0
        for c in node.classes:
            cells = histogram[c, start : start + n_cells]
            for cell in range(n_cells):
                weights[cell] += cells[cell]
        for cell in range(n_cells):
            codes[np.uint64(n_values)] = cell
            n_values += weights[cell] > 0
    for value in range(n_values):
        place, weight = np.uint64(value if is_presorted else start + codes[value]), 0
        for c in range(m):
            in_class = stats[value, c] = histogram[np.uint64(node.classes[c]), place]
            weight += in_class
        stats[value, m] = weight
        stats[value, m + 1] = histogram[-1, place] if node.rules.weighted else weight
    return n_values


@subroutine(inline=True)
def written_table(feature: int, n_values: int, scratch: TableScratch) -> Table:
    return Table(feature, scratch.stats[:n_values], scratch.codes[:n_values])
