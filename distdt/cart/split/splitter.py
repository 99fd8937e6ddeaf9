"""From the histograms of open nodes to their splits."""

from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import score_of
from distdt.cart.layout import Layout, Lists
from distdt.cart.nodes import Nodes
from distdt.cart.rules import Rules, is_open
from distdt.cart.split.best import Node, Table, add, clear, forget
from distdt.cart.split.finder import UNSAMPLED, Sampled, find_best
from distdt.cart.split.workspace import Workspace, rows_of, table_of, workspace_for, written_node
from distdt.cart.splits import Splits
from distdt.compiled import kernel, subroutine

NO_SAMPLES = Sampled(np.empty((0, 0), np.int64), np.empty(0, np.uint8))

Sizes = tuple[int, int, int, int]  # of Splits: its records, children, codes and stats


class Splitter(NamedTuple):
    rules: Rules
    layout: Layout
    n_classes: int

    @property
    def workspace(self) -> Workspace:
        return workspace_for(*self)

    def best_splits(
        self, nodes: Nodes, histograms: np.ndarray, lists: Lists, samples: Sampled = NO_SAMPLES
    ) -> Splits:
        n_nodes, n_rows = len(nodes.ids), nodes.total_rows
        n_codes = min(n_nodes * self.layout.most_tabulated, n_rows)
        n_children = max(2 * n_nodes, n_codes if self.rules.multiway else 0)
        n_stats = min(n_children * nodes.stats.shape[1], n_rows)
        room = Splits.with_room(n_nodes, n_children, n_codes, n_stats)
        columns, space = self.layout.columns, self.workspace
        sizes = write_splits(nodes, columns, histograms, lists, samples, space, room, (0, 0, 0, 0))
        return room.written(*sizes)


@kernel(allocates=False)
def write_splits(
    nodes: Nodes,
    columns: np.ndarray,
    histograms: np.ndarray,
    lists: Lists,
    samples: Sampled,
    space: Workspace,
    splits: Splits,
    sizes: Sizes,
) -> Sizes:
    """Append to `splits`, which had these sizes, and return its new ones."""
    n_records, n_children, n_codes, n_stats = sizes
    best, side = space.best.state, space.candidate.stats
    for place in range(len(nodes.ids)):
        node = written_node(nodes.stats[place], nodes.n_rows[place], space.node)
        rows = rows_of(nodes.ids[place], columns, histograms[place], lists)
        starts = samples.starts[place] if len(samples.starts) else nodes.ids[:0]
        forget(space.best)
        if is_open(node.rules, nodes.depths[place], nodes.n_rows[place], node.m):
            find_best(node, rows, Sampled(starts, samples.sides), space)

        split, feature = splits.records[n_records + place], best["feature"]
        split["node"], split["depth"] = nodes.ids[place], nodes.depths[place]
        split["first_child"], split["feature"], split["missing_child"] = n_children, feature, -1
        split["proven"] = best["unsearched_bound"] < best["min_gain"]
        if feature < 0:
            continue
        split["score"] = score_of(node.rules.criterion, best["gain"], node.stats[node.m])
        split["is_sampled"] = len(starts) > 0 and starts[feature] != UNSAMPLED
        table = Table(feature, space.table.stats[:0], space.table.codes[:0])
        if columns[feature]["is_real"]:
            split["low"], split["high"] = best["low"], best["high"]
            split["missing_child"] = best["missing_child"]
        else:
            table = table_of(node, rows, feature, space.table)
        is_multiway = node.rules.multiway and len(table.codes) > 0
        split["n_children"] = len(table.codes) if is_multiway else 2
        for number in range(split["n_children"]):
            child, codes = splits.children[n_children + number], splits.codes[n_codes:]
            child["n_codes"] = _write_side(node, table, space, number, codes)
            child["n_rows"], first = side[node.m + 1], n_stats
            for c in range(node.m):
                if side[c]:
                    splits.places[n_stats], splits.stats[n_stats] = node.classes[c], side[c]
                    n_stats += 1
            child["n_stats"], depth = n_stats - first, nodes.depths[place] + 1
            child["is_open"] = is_open(node.rules, depth, side[node.m + 1], n_stats - first)
            split["has_open_child"] |= child["is_open"]
            n_codes += child["n_codes"]
        n_children += split["n_children"]
    return n_records + len(nodes.ids), n_children, n_codes, n_stats


@subroutine(inline=True)
def _write_side(node: Node, table: Table, space: Workspace, child: int, codes: np.ndarray) -> int:
    """Make a child of the best split the candidate's side. Write its codes, and count them."""
    side, best, n_codes = space.candidate.stats, space.best, 0
    clear(side, node.m)
    if not len(table.codes):  # a real
        add(side, child, node.stats, node.m)
        add(side, 1 - 2 * child, best.stats, node.m)
        return 0
    for value in range(child, child + 1) if node.rules.multiway else range(len(table.codes)):
        if node.rules.multiway or best.right[value] == child:
            add(side, 1, table.stats[value], node.m)
            codes[n_codes] = table.codes[value]
            n_codes += 1
    return n_codes
