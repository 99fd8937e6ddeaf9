"""Open nodes, which still need a search, and their histograms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distdt.cart.split.best import Rules
from distdt.compiled import kernel, subroutine


class Nodes(NamedTuple):
    ids: np.ndarray  # int64
    depths: np.ndarray  # int64
    counts: np.ndarray  # (nodes, classes) int32. With weights the last class counts rows

    def take(self, which: np.ndarray | slice) -> "Nodes":
        return Nodes(self.ids[which], self.depths[which], self.counts[which])

    @classmethod
    def joined(cls, parts: "Sequence[Nodes]") -> "Nodes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def sizes(self, rules: Rules) -> np.ndarray:
        """The number of rows in each."""
        return self.counts[:, -1].astype(np.int64) if rules.weighted else self.counts.sum(axis=1)


class Frontier(NamedTuple):
    nodes: Nodes
    histograms: np.ndarray | None = None  # (nodes, classes, cells) int32; None until counted

    def take(self, which: np.ndarray | slice) -> "Frontier":
        histograms = None if self.histograms is None else self.histograms[which]
        return Frontier(self.nodes.take(which), histograms)


@kernel(allocates=False, inline=True)
def is_open(rules: Rules, depth: int, counts: np.ndarray) -> bool:
    n_present = 0
    for c in range(len(counts) - rules.weighted):
        n_present += counts[c] > 0
    is_large = n_rows_of(rules, counts) >= max(rules.min_split, 2 * rules.min_leaf)
    return n_present > 1 and depth < rules.max_depth and is_large


@subroutine(inline=True)
def n_rows_of(rules: Rules, counts: np.ndarray) -> int:
    n_rows = 0
    for c in range(len(counts) - 1 if rules.weighted else 0, len(counts)):
        n_rows += counts[c]
    return n_rows


def open_children(
    rules: Rules, records: np.ndarray, child_counts: np.ndarray
) -> tuple[Nodes, np.ndarray, np.ndarray]:
    """The open children, the nodes to count for their histograms, and recipes for `derive`.

    The largest child is never counted: its histogram is its parent's less its siblings'.
    """
    table = np.empty((6, len(child_counts)), np.int64)
    counts = np.empty_like(child_counts)
    n_open, n_wanted = plan_children(rules, records, child_counts, table, counts)
    nodes = Nodes(table[0, :n_open], table[1, :n_open], counts[:n_open])
    return nodes, table[2, :n_wanted], table[3:]


@kernel(allocates=False)
def plan_children(
    rules: Rules,
    records: np.ndarray,
    child_counts: np.ndarray,
    table: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int]:
    """Writes `counts` and the rows of `table`."""
    ids, depths, wanted = table[0], table[1], table[2]
    parents, starts, stops = table[3], table[4], table[5]
    n_open = n_wanted = first = 0
    for parent in range(len(records)):
        split = records[parent]
        children = child_counts[first : first + split["n_children"]]
        first += len(children)
        if not split["has_open_child"]:
            continue
        largest = 0
        for child in range(1, len(children)):
            if n_rows_of(rules, children[child]) > n_rows_of(rules, children[largest]):
                largest = child
        subtracts, first_wanted = is_open(rules, split["depth"] + 1, children[largest]), n_wanted
        for child in range(len(children)):
            needs_search = is_open(rules, split["depth"] + 1, children[child])
            if needs_search:
                ids[n_open], depths[n_open] = split["first_child"] + child, split["depth"] + 1
                for c in range(counts.shape[1]):
                    counts[n_open, c] = children[child, c]
                parents[n_open], starts[n_open] = -1, n_wanted
                if child == largest:
                    parents[n_open], starts[n_open] = parent, first_wanted
                    stops[n_open] = first_wanted + len(children) - 1
                n_open += 1
            if child != largest and (needs_search or subtracts):
                wanted[n_wanted] = split["first_child"] + child
                n_wanted += 1
    return n_open, n_wanted


def derive(
    n_open: int, recipes: np.ndarray, parents: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """The histograms of the open children."""
    histograms = np.empty((n_open, *parents.shape[1:]), np.int32)
    fill_derived(recipes, parents, counted, histograms)
    return histograms


@kernel(allocates=False)
def fill_derived(
    recipes: np.ndarray, parents: np.ndarray, counted: np.ndarray, histograms: np.ndarray
) -> None:
    for child in range(len(histograms)):
        parent, start, stop = recipes[0, child], recipes[1, child], recipes[2, child]
        own = histograms[child]
        cells, source = own.flat, (counted[start] if parent < 0 else parents[parent]).flat
        for cell in range(own.size):
            cells[cell] = source[cell]
        for sibling in range(start, start if parent < 0 else stop):
            source = counted[sibling].flat
            for cell in range(own.size):
                cells[cell] -= source[cell]
