"""Whether a Tree's arrays make sense. Kernels index by them unchecked."""

from collections.abc import Iterator

import numpy as np

from distdt.data.schema import Kind
from distdt.tree.ragged import Ragged
from distdt.tree.tree import Tree


def fault_of(tree: Tree) -> str | None:
    """The first thing that is wrong with a tree, if any is."""
    return next((fault for holds, fault in _rules(tree) if not holds), None)


def _rules(tree: Tree) -> Iterator[tuple[bool | np.bool_, str]]:
    """Each rule may rely on those before it."""
    schema, is_leaf, parent = tree.schema, tree.is_leaf, tree.parent[1:]
    yield len(parent) + 1 == len(tree) and (parent < np.arange(1, len(tree))).all(), "is no tree"
    yield schema.kinds.max(initial=0) <= max(Kind), "has a column of no known kind"
    yield ((tree.feature < 0) == is_leaf).all(), "has a test without branches, or the reverse"
    yield _are_within(tree.feature, -1, len(schema)), "tests a column that it lacks"

    kinds = np.append(schema.kinds, Kind.CATEGORICAL)[tree.feature]
    is_real = kinds != Kind.CATEGORICAL
    yield (is_real == (tree.threshold > -np.inf)).all(), "has a threshold out of place"
    yield (tree.n_children[is_real] == 2).all(), "has a threshold without two branches"
    has_codes = tree.categories.lengths > 0
    yield (
        not has_codes[0] and (has_codes[1:] != is_real[parent]).all(),
        "has a branch with no value",
    )
    n_codes = np.diff(schema.categories.offsets)[tree.feature[tree.parent[tree.categories.owners]]]
    yield _are_within(tree.categories.values, 0, n_codes), "names a value that its column lacks"
    yield (
        not tree.takes_missing[0] and is_real[parent[tree.takes_missing[1:]]].all(),
        "has a stray flag",
    )

    below = np.bincount(parent, tree.n_rows[1:], len(tree))
    yield (tree.n_rows >= 0).all() and (below >= tree.n_rows)[~is_leaf].all(), "has lost rows"
    yield (
        _are_within(tree.label, -1 if tree.counts is None else 0, len(tree.labels)),
        "has a stray label",
    )
    if tree.counts is None:
        yield (
            tree.items is not None and _lists_within(tree.items, len(tree.labels)),
            "has stray items",
        )
        return
    counts, weights = tree.counts, tree.counts.weights
    yield counts.n_classes == len(tree.labels) and len(counts) == len(tree), "has other classes"
    yield _lists_within(counts.classes, counts.n_classes), "counts a class that it lacks"
    yield len(counts.counts) == len(counts.classes.values), "has counts that are cut short"
    yield (counts.counts > 0).all() and 0 < tree.weight_unit < np.inf, "has a negative count"
    if weights is not None:
        yield (
            len(weights) == len(counts.counts) and _are_within(weights, 0, np.inf),
            "has a bad weight",
        )
    below = np.bincount(parent, counts.totals[1:], len(tree))
    yield (below == counts.totals)[~is_leaf].all(), "has counts that do not add up"


def _are_within(values: np.ndarray, least: float, stop: float | np.ndarray) -> bool:
    return bool(((values >= least) & (values < stop)).all())


def _lists_within(lists: Ragged, stop: int) -> bool:
    return _are_within(lists.values, 0, stop)
