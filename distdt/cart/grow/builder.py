"""Turn a finished log into a Tree."""

import numpy as np

from distdt.cart.split_log import SplitLog
from distdt.cart.splits import Splits
from distdt.cart.target import Target
from distdt.compiled import frozen, kernel
from distdt.tree import Ragged, Tree
from distdt.tree.shape import breadth_first


def build_tree(log: SplitLog, target: Target, solver: str) -> Tree:
    """Nodes are renumbered breadth first, so nothing survives of the order of the log."""
    splits, domain = log.splits(), target.domain
    bins = tuple(map(frozen, domain.bins[1:]))
    by_node = _by_node(splits, log.roots.total_rows, bins)
    parent, starts, n_rows, feature, threshold, score, takes_missing, proven, found_by = by_node
    return Tree.build(
        parent,
        schema=domain.schema,
        categories=Ragged(starts, splits.codes),
        n_rows=n_rows,
        feature=feature,
        threshold=threshold,
        score=score,
        takes_missing=takes_missing,
        proven=proven,
        solver=found_by,
        solvers=("exact", solver),
        **target.tree_fields(log.roots.stats[0], splits),
    )


def numbers_in_tree(log: SplitLog) -> np.ndarray:
    """For each node of the log."""
    records = log.splits().records
    order, _, _ = breadth_first(np.append(-1, np.repeat(records["node"], records["n_children"])))
    return np.argsort(order)


@kernel
def _by_node(splits: Splits, n_rows: int, bins: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    n_nodes, (n_bins, firsts, lows, highs) = 1 + len(splits.children), bins
    wide, reals = np.empty((3, n_nodes + 1), np.int64), np.empty((2, n_nodes))
    feature, solver = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.int8)
    flags = np.empty((2, n_nodes), np.bool_)
    parent, sizes, starts, threshold, score = wide[0], wide[1], wide[2], reals[0], reals[1]
    takes_missing, proven = flags[0], flags[1]
    parent[0], sizes[0], starts[0], starts[1] = -1, n_rows, 0, 0
    for node in range(n_nodes):
        feature[node], solver[node], threshold[node], score[node] = -1, -1, np.nan, np.nan
        takes_missing[node], proven[node] = False, True
        if node:
            child = splits.children[node - 1]
            sizes[node], starts[node + 1] = child["n_rows"], starts[node] + child["n_codes"]
    for split in splits.records:
        node, column = split["node"], split["feature"]
        proven[node] = split["proven"]
        if column < 0:
            continue
        feature[node], score[node], solver[node] = column, split["score"], split["is_sampled"]
        for number in range(split["n_children"]):
            parent[split["first_child"] + number] = node
            takes_missing[split["first_child"] + number] = number == split["missing_child"]
        if n_bins[column] >= 0:
            # A midpoint, with lower < threshold <= upper. Missing values lie at infinity.
            lower, is_missing = (
                highs[firsts[column] + split["low"]],
                split["high"] >= n_bins[column],
            )
            upper = np.inf if is_missing else lows[firsts[column] + split["high"]]
            middle = lower / 2 + upper / 2
            threshold[node] = middle if middle > lower else upper
    return parent[:-1], starts, sizes[:-1], feature, threshold, score, takes_missing, proven, solver
