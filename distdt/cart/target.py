"""All that the growing, pruning and testing of a tree need to know about y.

The *stats* of a node are the weight of each class in it. Its *loss* as a leaf is the weight of the
rows that it would get wrong.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.cart.metrics import Evaluation, confusion_of, rightly_labelled
from distdt.cart.splits import Splits
from distdt.compiled import frozen, kernel
from distdt.data.dataset import Dataset, Domain
from distdt.tree import ClassCounts, Ragged, Tree
from distdt.tree.shape import add_upwards


class LeafStats(NamedTuple):
    """The rows of each class at each leaf. A pair may come more than once."""

    leaves: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    n_rows: np.ndarray


class Target:
    def __init__(self, domain: Domain) -> None:
        self.domain, self.n_stats = domain, len(domain.classes)

    def stats(self, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
        return _sums(dataset, rows, dataset.y[rows], self.n_stats)

    def stats_of_runs(self, dataset: Dataset, sizes: np.ndarray) -> np.ndarray:
        """For `Nodes` whose rows, so many of each, follow each other."""
        cells = np.repeat(np.arange(len(sizes)) * self.n_stats, sizes) + dataset.y
        sums = _sums(dataset, slice(None), cells, len(sizes) * self.n_stats)
        return sums.astype(np.int32).reshape(len(sizes), -1)

    def leaf_stats(self, dataset: Dataset, rows: np.ndarray, leaves: np.ndarray) -> LeafStats:
        pairs, cells = np.unique(leaves * self.n_stats + dataset.y[rows], return_inverse=True)
        weights = _sums(dataset, rows, cells, len(pairs))
        return LeafStats(*np.divmod(pairs, self.n_stats), weights, np.bincount(cells))

    def tree_fields(self, root: np.ndarray, splits: Splits) -> dict[str, Any]:
        """Those of `Tree.build` that say what the root and the children hold and predict."""
        starts, classes, counts, label = _counts_and_labels(root, splits)
        return {
            "labels": pa.array(self.domain.labels, pa.string()),
            "label": label,
            "counts": ClassCounts(self.n_stats, Ragged(starts, classes), counts),
            "weight_unit": self.domain.weight_unit,
        }

    def recounted(self, tree: Tree, dataset: Dataset, rows: np.ndarray, leaves: np.ndarray) -> Tree:
        """From its training rows, so that its labels and probabilities owe nothing to rounding."""
        assert tree.counts is not None
        classes, unrounded = tree.counts.classes, dataset.unrounded[rows]
        keys = classes.owners * self.n_stats + classes.values
        entries = keys.searchsorted(leaves * self.n_stats + dataset.y[rows])
        order = np.argsort(unrounded)  # so that the sums do not depend on the order of the rows
        counts = _sums(dataset, rows, entries, len(keys)).astype(np.float64)
        weights = np.bincount(entries[order], unrounded[order], len(keys))
        above = keys.searchsorted(tree.parent[classes.owners] * self.n_stats + classes.values)
        for sums in counts, weights:
            add_upwards(above, int(classes.starts[1]), sums)
        heaviest = np.lexsort((classes.values, -weights, classes.owners))[classes.starts[:-1]]
        exact = replace(tree.counts, counts=counts.astype(np.int32), weights=weights)
        return replace(tree, counts=exact, label=classes.values[heaviest])

    def losses(self, tree: Tree) -> np.ndarray:
        """Of each node, on its training rows."""
        return tree.weight - rightly_labelled(tree)

    def held_out_losses(self, tree: Tree, stats: LeafStats) -> np.ndarray:
        losses = np.zeros(len(tree), np.int64)
        leaves, classes, weights, _ = map(frozen, stats)
        _add_losses(frozen(tree.parent), frozen(tree.label), leaves, classes, weights, losses)
        return losses

    def evaluation(self, tree: Tree, stats: LeafStats) -> Evaluation:
        labels, predicted = self.domain.labels, tree.label[stats.leaves]
        confusion = confusion_of(labels, stats.classes, labels, predicted, stats.n_rows)
        return Evaluation.of(confusion, labels)


def _sums(dataset: Dataset, rows: Any, cells: np.ndarray, n_cells: int) -> np.ndarray:
    """The int64 weight in each cell, given the cell of each of these rows."""
    weights = dataset.weights[rows] if len(dataset.weights) else None
    return np.bincount(cells, weights, n_cells).astype(np.int64, copy=False)


@kernel
def _counts_and_labels(root: np.ndarray, splits: Splits) -> tuple[np.ndarray, ...]:
    """Each node's start among the classes present and their counts; those; and its label."""
    n_nodes, n_written = 1 + len(splits.children), 0
    starts, label = np.zeros(n_nodes + 1, np.int64), np.empty(n_nodes, np.int32)
    for count in root:
        starts[1] += count > 0
    entries = np.empty((2, starts[1] + len(splits.stats)), np.int32)
    for c in range(len(root)):
        if root[c]:
            entries[0, n_written], entries[1, n_written] = c, root[c]
            n_written += 1
    for place in range(len(splits.stats)):
        entries[0, n_written + place] = splits.places[place]
        entries[1, n_written + place] = splits.stats[place]
    for node in range(n_nodes):
        if node:
            starts[node + 1] = starts[node] + splits.children[node - 1]["n_stats"]
        heaviest = starts[node]
        for entry in range(starts[node], starts[node + 1]):
            heaviest = entry if entries[1, entry] > entries[1, heaviest] else heaviest
        label[node] = entries[0, heaviest]
    return starts, entries[0], entries[1], label


@kernel(allocates=False)
def _add_losses(
    parent: np.ndarray,
    label: np.ndarray,
    leaves: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    losses: np.ndarray,
) -> None:
    for place in range(len(leaves)):
        node = leaves[place]
        while node >= 0:
            losses[node] += weights[place] * (label[node] != classes[place])
            node = parent[node]
