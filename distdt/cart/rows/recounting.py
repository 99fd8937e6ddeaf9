"""A tree's class counts from rows' weights as they were given, before any rounding."""

from dataclasses import replace

import numpy as np

from distdt.cart.predict import leaves_of
from distdt.data.encoder import Dataset
from distdt.tree import Tree
from distdt.tree.shape import add_upwards


def recounted(tree: Tree, dataset: Dataset) -> Tree:
    """`tree` was grown on `dataset`. Its labels and probabilities then owe nothing to rounding."""
    assert tree.counts is not None
    classes, n_classes = tree.counts.classes, tree.counts.n_classes
    keys = classes.owners * n_classes + classes.values
    entries = keys.searchsorted(leaves_of(tree, dataset) * n_classes + dataset.y)
    order = np.argsort(dataset.unrounded)  # so that the sums do not depend on the order of the rows
    counts, weights = (
        np.bincount(entries[order], values[order], len(keys))
        for values in (dataset.weights, dataset.unrounded)
    )
    above = keys.searchsorted(tree.parent[classes.owners] * n_classes + classes.values)
    for sums in counts, weights:
        add_upwards(above, int(classes.starts[1]), sums)
    heaviest = np.lexsort((classes.values, -weights, classes.owners))[classes.starts[:-1]]
    exact = replace(tree.counts, counts=counts.astype(np.int32), weights=weights)
    return replace(tree, counts=exact, label=classes.values[heaviest])
