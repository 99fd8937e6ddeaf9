"""Turn the log of a finished Growth into a Tree."""

import numpy as np
import pyarrow as pa

from distdt.cart.splits import Splits
from distdt.compiled import frozen, kernel
from distdt.data.encoder import Domain
from distdt.tree import ClassCounts, Ragged, Tree


def assemble(domain: Domain, root_counts: np.ndarray, splits: Splits) -> Tree:
    """Nodes are renumbered breadth first, so nothing survives of the order of the log."""
    n_nodes, n_classes = 1 + splits.n_children, len(domain.classes)
    n_entries = root_counts.shape[1] + len(splits.counts)
    starts, entries = np.zeros(n_nodes + 1, np.int64), np.empty((2, n_entries), np.int32)
    n_rows, label = np.empty(n_nodes, np.int64), np.zeros(n_nodes, np.int32)
    order, gaps = np.empty(n_nodes, np.int64), np.zeros((2, n_nodes), np.int64)
    feature, n_children = np.empty(n_nodes, np.int32), np.zeros(n_nodes, np.int32)
    takes_missing, proven = np.zeros(n_nodes, bool), np.empty(n_nodes, bool)
    score, threshold = np.empty(n_nodes), np.empty(n_nodes)
    categories = Ragged(np.zeros(n_nodes + 1, np.int64), np.empty_like(splits.codes))

    _fill_decisions(splits.records, order, gaps, feature, n_children, takes_missing, score, proven)
    _fill_categories(order, splits.n_codes, splits.codes, categories.starts, categories.values)
    logged = root_counts[0], splits.n_present, splits.classes, splits.counts
    _fill_counts(order, *logged, n_classes, starts, entries, n_rows, label)
    _, n_bins, firsts, lows, highs = map(frozen, domain.bins)
    _fill_thresholds(feature, gaps, n_bins, firsts, lows, highs, threshold)
    classes, counts = entries[:, : starts[-1]]
    return Tree(
        schema=domain.schema,
        labels=pa.array(domain.labels, pa.string()),
        feature=feature,
        n_children=n_children,
        threshold=threshold,
        takes_missing=takes_missing,
        categories=categories,
        n_rows=n_rows,
        label=label,
        score=score,
        proven=proven,
        counts=ClassCounts(n_classes, Ragged(starts, classes), counts),
        weight_unit=domain.weight_unit,
    )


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


@kernel
def _fill_counts(
    order: np.ndarray,
    root_counts: np.ndarray,
    n_present: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    n_classes: int,
    starts: np.ndarray,
    entries: np.ndarray,
    n_rows: np.ndarray,
    label: np.ndarray,
) -> None:
    """Writes the last four. `entries` gets a row of classes, and a row of their counts."""
    logged_starts = np.zeros(len(order) + 1, np.int64)
    for node in range(1, len(order)):
        logged_starts[node + 1] = logged_starts[node] + n_present[node - 1]
    n_written = 0
    for node in range(len(order)):
        first, stop = logged_starts[order[node]], logged_starts[order[node] + 1]
        n_rows[node] = heaviest = 0
        for place in range(first, stop if node else len(root_counts)):
            c, count = (
                (classes[place], counts[place]) if node else (np.int32(place), root_counts[place])
            )
            n_rows[node] = count if c == n_classes else n_rows[node] + count
            if count and c < n_classes:
                entries[0, n_written], entries[1, n_written] = c, count
                n_written += 1
                if count > heaviest:
                    label[node], heaviest = c, count
        starts[node + 1] = n_written


@kernel(allocates=False)
def _fill_thresholds(
    feature: np.ndarray,
    gaps: np.ndarray,
    n_bins: np.ndarray,
    firsts: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    threshold: np.ndarray,
) -> None:
    """Midpoints, with lower < threshold <= upper. Missing values lie at infinity."""
    for node in range(len(feature)):
        threshold[node] = np.nan
        if gaps[1, node]:
            first, is_missing = firsts[feature[node]], gaps[1, node] >= n_bins[feature[node]]
            lower = highs[first + gaps[0, node]]
            upper = np.inf if is_missing else lows[first + gaps[1, node]]
            middle = lower / 2 + upper / 2
            threshold[node] = middle if middle > lower else upper
