"""Q_tree: the share of two trees' positions at which they agree.

A *position* is a path of child numbers from the root. The trees agree at a position when they
agree at its parent, and hold there the same test or leaves with the same label.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distdt.compiled import kernel
from distdt.tree.tree import Tree


class Matching(NamedTuple):
    """For each node of one tree, what the other tree holds at the same position."""

    partner: np.ndarray  # int64 node of the other tree; -1 if it has none there
    same: np.ndarray  # bool: the trees agree there


class _Nodes(NamedTuple):
    """A tree with its names replaced by numbers that both trees share."""

    first_child: np.ndarray
    n_children: np.ndarray
    name: np.ndarray  # of the feature, or of a leaf's label
    threshold: np.ndarray
    takes_missing: np.ndarray
    category_starts: np.ndarray
    categories: np.ndarray


def q_tree(first: Tree, second: Tree) -> float:
    """B_eq / B, where B counts the positions of either tree. It is 1 only for identical trees."""
    partner, same = matching(first, second)
    positions = len(second) + np.count_nonzero(partner < 0)
    return int(np.count_nonzero(same)) / int(positions)


def matching(first: Tree, second: Tree) -> Matching:
    """Pair the nodes of `first` with those of `second`, by names and not by codes."""
    trees = first, second
    features = _shared_numbers(first.schema.names, second.schema.names)
    labels = _shared_numbers(first.labels, second.labels)
    values = _shared_numbers(first.schema.categories.values, second.schema.categories.values)
    result = Matching(np.full(len(first), -1, np.int64), np.zeros(len(first), bool))
    ours, theirs = map(_numbered, trees, features, labels, values)
    _match(ours, theirs, *result)
    return result


def _shared_numbers(first: pa.Array, second: pa.Array) -> list[np.ndarray]:
    if first.equals(second) and len(first.unique()) == len(first):
        return [np.arange(len(first))] * 2
    joined = pa.concat_arrays([first, second]).dictionary_encode(null_encoding="encode")
    return np.split(joined.indices.to_numpy().astype(np.int64), [len(first)])


def _numbered(tree: Tree, features: np.ndarray, labels: np.ndarray, values: np.ndarray) -> _Nodes:
    name = np.append(labels, -1)[tree.label]
    name[~tree.is_leaf] = features[tree.feature[~tree.is_leaf]]
    tested = np.repeat(tree.feature[tree.parent], tree.categories.lengths)
    places = tree.schema.category_places(tested, tree.categories.values)
    return _Nodes(
        tree.first_child.copy(),
        tree.n_children.copy(),
        name,
        np.nan_to_num(tree.threshold, posinf=np.inf),
        tree.takes_missing.copy(),
        tree.categories.starts.copy(),
        values[places],
    )


@kernel(allocates=False)
def _match(ours: _Nodes, theirs: _Nodes, partner: np.ndarray, same: np.ndarray) -> None:
    partner[0] = 0
    same[0] = True
    for node in range(len(partner)):
        other = partner[node]
        if other < 0:
            continue
        agree = (
            same[node]
            and ours.n_children[node] == theirs.n_children[other]
            and ours.name[node] == theirs.name[other]
            and ours.threshold[node] == theirs.threshold[other]
        )
        first, other_first = ours.first_child[node], theirs.first_child[other]
        shared = min(ours.n_children[node], theirs.n_children[other])
        for branch in range(shared):
            child, other_child = first + branch, other_first + branch
            partner[child] = other_child
            start, other_start = ours.category_starts[child], theirs.category_starts[other_child]
            length = ours.category_starts[child + 1] - start
            agree &= length == theirs.category_starts[other_child + 1] - other_start
            agree &= ours.takes_missing[child] == theirs.takes_missing[other_child]
            for place in range(length if agree else 0):
                agree &= ours.categories[start + place] == theirs.categories[other_start + place]
        same[node] = agree
        for child in range(first, first + shared):
            same[child] = agree
