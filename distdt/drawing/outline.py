"""The part of a tree that is drawn, as plain lists, which Python walks faster than arrays."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from distdt.data.notations import PLAIN
from distdt.tree import Tree


def depth_within(tree: Tree, n_nodes: int) -> int:
    """The greatest depth down to which the tree has at most `n_nodes`, but at least 1."""
    return tree.height if len(tree) <= n_nodes else max(1, int(tree.depth[n_nodes]) - 1)


class Outline:
    """A tree's first nodes, down to a depth. Those with no children here are *ends*."""

    def __init__(self, tree: Tree, depth: int | None = None) -> None:
        self.tree = tree
        deepest = tree.height if depth is None else min(depth, tree.height)
        self.size = size = int(np.searchsorted(tree.depth, deepest, side="right"))
        self.depth: list[int] = tree.depth[:size].tolist()
        self.parent: list[int] = tree.parent[:size].tolist()
        self.n_rows: list[int] = tree.n_rows[:size].tolist()
        self.threshold: list[float] = tree.threshold[:size].tolist()
        self.takes_missing: list[bool] = tree.takes_missing[:size].tolist()
        self.is_leaf: list[bool] = tree.is_leaf[:size].tolist()

        first = tree.first_child[:size]
        stop = first + np.where(tree.depth[:size] < deepest, tree.n_children[:size], 0)
        self.children = list(map(range, first.tolist(), stop.tolist()))

        self.feature: list[int] = tree.feature[:size].tolist()
        used = np.setdiff1d(tree.feature[:size], [-1])
        self.names = dict(zip(used.tolist(), tree.schema.names.take(used).to_pylist(), strict=True))
        self.kinds = dict(zip(used.tolist(), tree.schema.kinds[used].tolist(), strict=True))
        self.notations = {
            feature: tree.schema.notations.get(name, PLAIN) for feature, name in self.names.items()
        }

    @cached_property
    def default_child(self) -> list[int]:
        return self.tree.default_child[: self.size].tolist()

    @cached_property
    def categories(self) -> list[list[str | None]]:
        """The values that lead to each node; None is the missing value."""
        tree = self.tree
        starts = tree.categories.starts[: self.size + 1]
        tested = np.repeat(tree.feature[tree.parent[: self.size]], np.diff(starts))
        places = tree.schema.category_places(tested, tree.categories.values[: starts[-1]])
        return _lists(starts, tree.schema.categories.values, places)

    @cached_property
    def labels(self) -> list[list[str]]:
        """Each node's class, or the items of a leaf of an identification tree."""
        tree = self.tree
        if tree.items is None:
            classes = [[name] for name in tree.labels.to_pylist()]
            return [classes[label] for label in tree.label[: self.size].tolist()]
        starts = tree.items.starts[: self.size + 1]
        return _lists(starts, tree.labels, tree.items.values[: starts[-1]])

    def preorder(self) -> Iterator[int]:
        stack = [0]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(self.children[node]))


def _lists(starts: np.ndarray, names: pa.Array, places: np.ndarray) -> list[list]:
    """List i has `names[places[starts[i] : starts[i + 1]]]`. A name is made once, however long."""
    used, ranks = np.unique(places, return_inverse=True)
    values = names.take(used).to_numpy(zero_copy_only=False)[ranks].tolist()
    return [values[start:stop] for start, stop in pairwise(starts.tolist())]
