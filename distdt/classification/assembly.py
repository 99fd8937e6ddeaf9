"""Turn the log of a finished Growth into a Tree."""

import numpy as np
import pyarrow as pa

from distdt.classification.splits import Splits
from distdt.compiled import frozen, kernel
from distdt.data.encoding import Domain
from distdt.tree import Ragged, Tree


def assemble(domain: Domain, root_counts: np.ndarray, splits: Splits) -> Tree:
    """Nodes are renumbered breadth first, so nothing survives of the order of the log."""
    counts = np.concatenate((root_counts, splits.counts))
    n_nodes, n_classes = len(counts), len(domain.classes)
    class_counts = np.empty((n_nodes, n_classes), np.int32)
    tree = Tree(
        schema=domain.schema,
        labels=pa.array(domain.labels, pa.string()),
        feature=np.empty(n_nodes, np.int32),
        n_children=np.zeros(n_nodes, np.int32),
        threshold=np.empty(n_nodes),
        takes_missing=np.zeros(n_nodes, bool),
        categories=Ragged(np.zeros(n_nodes + 1, np.int64), np.empty_like(splits.codes)),
        n_rows=np.empty(n_nodes, np.int64),
        label=np.zeros(n_nodes, np.int32),
        score=np.empty(n_nodes),
        proven=np.empty(n_nodes, bool),
        class_counts=class_counts,
        weight_unit=domain.weight_unit,
    )
    order, gaps = np.empty(n_nodes, np.int64), np.zeros((2, n_nodes), np.int64)
    decisions = tree.feature, tree.n_children, tree.takes_missing, tree.score, tree.proven
    _fill_decisions(splits.records, order, gaps, *decisions)
    _fill_categories(
        order, splits.n_codes, splits.codes, tree.categories.starts, tree.categories.values
    )
    _fill_counts(order, counts, class_counts, tree.n_rows, tree.label)
    _, n_levels, firsts, lows, highs = map(frozen, domain.levels)
    _fill_thresholds(tree.feature, gaps, n_levels, firsts, lows, highs, tree.threshold)
    return tree


@kernel
def _fill_decisions(
    records: np.ndarray,
    order: np.ndarray,
    gaps: np.ndarray,
    feature: np.ndarray,
    n_children: np.ndarray,
    takes_missing: np.ndarray,
    score: np.ndarray,
    proven: np.ndarray,
) -> None:
    """`order` gets each node's number in the log; `gaps`, the codes beside its threshold."""
    record_of = np.empty(len(order), np.int64)
    record_of[:] = -1
    for place in range(len(records)):
        record_of[records[place]["node"]] = place
    order[0], n_queued = 0, 1
    for node in range(len(order)):
        feature[node], score[node], proven[node] = -1, np.nan, True
        if record_of[order[node]] < 0:
            continue
        split = records[record_of[order[node]]]
        proven[node] = split["proven"]
        if split["n_children"]:
            feature[node], n_children[node] = split["feature"], split["n_children"]
            score[node], gaps[0, node], gaps[1, node] = split["score"], split["low"], split["high"]
        for child in range(split["n_children"]):
            order[n_queued] = split["first_child"] + child
            takes_missing[n_queued] = child == split["missing_child"]
            n_queued += 1


@kernel
def _fill_categories(
    order: np.ndarray,
    n_codes: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
) -> None:
    logged_starts = np.zeros(len(order) + 1, np.int64)
    for node in range(1, len(order)):
        logged_starts[node + 1] = logged_starts[node] + n_codes[node - 1]
    n_written = 0
    for node in range(len(order)):
        for place in range(logged_starts[order[node]], logged_starts[order[node] + 1]):
            values[n_written] = codes[place]
            n_written += 1
        starts[node + 1] = n_written


@kernel(allocates=False)
def _fill_counts(
    order: np.ndarray,
    counts: np.ndarray,
    class_counts: np.ndarray,
    n_rows: np.ndarray,
    label: np.ndarray,
) -> None:
    n_classes = class_counts.shape[1]
    for node in range(len(order)):
        logged, weight = counts[order[node]], 0
        for c in range(n_classes):
            class_counts[node, c] = logged[c]
            weight += logged[c]
            if logged[c] > logged[label[node]]:
                label[node] = c
        n_rows[node] = logged[n_classes] if len(logged) > n_classes else weight


@kernel(allocates=False)
def _fill_thresholds(
    feature: np.ndarray,
    gaps: np.ndarray,
    n_levels: np.ndarray,
    firsts: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    threshold: np.ndarray,
) -> None:
    """Midpoints, with lower < threshold <= upper. Missing values lie at infinity."""
    for node in range(len(feature)):
        threshold[node] = np.nan
        if gaps[1, node]:
            first, is_missing = firsts[feature[node]], gaps[1, node] >= n_levels[feature[node]]
            lower = highs[first + gaps[0, node]]
            upper = np.inf if is_missing else lows[first + gaps[1, node]]
            middle = lower / 2 + upper / 2
            threshold[node] = middle if middle > lower else upper
