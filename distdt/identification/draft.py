"""A tree while it is being built and improved.

Nodes are in preorder, so a subtree is a slice of every array, and so are its leaves' items.
An item whose outcome is unknown goes down every branch, with an equal *share* for each outcome.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np
import pyarrow as pa

from distdt.compiled import frozen, kernel
from distdt.data.schema import Schema
from distdt.tree import Ragged, Tree
from distdt.tree.shape import add_upwards

LEAF = -1  # in place of a test
OPEN = -2  # in place of a test: a leaf for now, which a worker will replace by a subtree
OTHER = -1  # in place of an outcome: all that no sibling has


def is_uniform(values: np.ndarray) -> bool:
    return bool(values.min() == values.max())


class Subproblem(NamedTuple):
    """What is known on reaching a node."""

    items: np.ndarray  # ascending
    shares: np.ndarray  # float64 chance that each item comes here
    asked: np.ndarray  # tests that may not be asked, though these items differ in them
    depth: int


@dataclass(frozen=True, eq=False)
class Draft:
    test: np.ndarray  # int32, or LEAF or OPEN
    outcome: np.ndarray  # int32 that leads here from the parent, or OTHER
    depth: np.ndarray  # int32
    size: np.ndarray  # int32 items still possible
    is_optimal: np.ndarray  # bool: no cheaper subtree exists here
    items: np.ndarray  # int32, of each leaf in turn
    shares: np.ndarray  # float64, one for each entry of `items`

    @classmethod
    def of_known(cls, nodes: np.ndarray, items: np.ndarray) -> Self:
        """From rows of test, outcome, depth and size, where columns of size 0 are unused."""
        if not nodes[3].all():
            nodes = nodes.compress(nodes[3] > 0, axis=1)
        test, outcome, depth, size = nodes
        return cls(test, outcome, depth, size, test == LEAF, items, np.ones(len(items)))

    def __len__(self) -> int:
        return len(self.test)

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.test < 0

    @cached_property
    def parent(self) -> np.ndarray:
        return frozen(_find_parents(frozen(self.depth)))

    @cached_property
    def end(self) -> np.ndarray:
        """The node after each subtree."""
        return np.arange(len(self)) + self.subtree_sums(np.ones(len(self))).astype(np.int64)

    @cached_property
    def item_starts(self) -> np.ndarray:
        """Where each subtree starts in `items`, and lastly where they all end."""
        return Ragged.from_lengths(self.size * self.is_leaf, self.items).starts

    @property
    def first_item(self) -> np.ndarray:
        """Of those under each node."""
        return self.items.take(self.item_starts[:-1], mode="clip")

    @cached_property
    def n_leaves(self) -> np.ndarray:
        """Under each node."""
        return self.subtree_sums(self.is_leaf.astype(np.float64)).astype(np.int64)

    def subtree_sums(self, values: np.ndarray) -> np.ndarray:
        """Add to each of the float64 `values`, in place, those of the nodes under it."""
        add_upwards(self.parent, 1, values)
        return values

    def leaf_weights(self, item_weights: np.ndarray) -> np.ndarray:
        held = item_weights[0] if is_uniform(item_weights) else item_weights.take(self.items)
        weights = held * self.shares
        if np.count_nonzero(self.is_leaf) == len(weights):
            return weights
        return np.add.reduceat(weights, self.item_starts[:-1][self.is_leaf])

    def weights(self, item_weights: np.ndarray) -> np.ndarray:
        """The weight that reaches each node."""
        weights = np.zeros(len(self))
        weights[self.is_leaf] = self.leaf_weights(item_weights)
        return self.subtree_sums(weights)

    def path_costs(self, test_costs: np.ndarray) -> np.ndarray:
        """What the tests above each leaf cost together."""
        return _add_downwards(frozen(self.test), frozen(self.depth), frozen(test_costs))

    def subproblem(self, node: int, *, has_unknown: bool) -> Subproblem:
        held = slice(self.item_starts[node], self.item_starts[self.end[node]])
        items, places = np.unique(self.items[held], return_inverse=True)
        asked = []
        above = self.parent[node]
        while has_unknown and above >= 0:  # otherwise the items agree on what was asked
            asked.append(self.test[above])
            above = self.parent[above]
        shares = np.bincount(places, self.shares[held])
        return Subproblem(items, shares, np.array(asked, np.int64), int(self.depth[node]))

    def within(self, subproblem: Subproblem) -> Self:
        """This draft of a restricted problem, in the terms of the whole one."""
        return replace(
            self,
            depth=self.depth + subproblem.depth,
            items=subproblem.items.take(self.items).astype(np.int32, copy=False),
            shares=subproblem.shares.take(self.items) * self.shares,
        )

    def graft(self, subtrees: Mapping[int, "Draft"]) -> "Draft":
        """The draft with these subtrees, of which none is inside another, replaced."""
        if not subtrees:
            return self
        pieces = []
        start = 0
        for node, subtree in sorted(subtrees.items()):
            outcome = np.concatenate((self.outcome[node : node + 1], subtree.outcome[1:]))
            pieces += [self._arrays(start, node), (subtree.test, outcome, *subtree._arrays()[2:])]
            start = self.end[node]
        pieces.append(self._arrays(start))
        return Draft(*(np.concatenate(arrays) for arrays in zip(*pieces, strict=True)))

    def _arrays(self, start: int = 0, stop: int | None = None) -> tuple[np.ndarray, ...]:
        nodes = slice(start, stop)
        held = slice(start and self.item_starts[start], stop and self.item_starts[stop])
        per_node = self.test, self.outcome, self.depth, self.size, self.is_optimal
        return *(array[nodes] for array in per_node), self.items[held], self.shares[held]

    def to_tree(self, schema: Schema, item_names: pa.StringArray) -> Tree:
        tree = Tree.build(
            self.parent,
            schema=schema,
            labels=item_names,
            feature=self.test,
            threshold=np.float64(np.nan),
            takes_missing=np.False_,
            categories=self.outcome,  # for now, as a flat array is quicker to reorder
            n_rows=self.size.astype(np.int64),
            label=np.where(self.is_leaf & (self.size == 1), self.first_item, -1),
            score=np.float64(np.nan),
            proven=self.is_optimal,
            items=Ragged(self.item_starts, self.items),
        )
        return replace(tree, categories=_categories(tree, cast(np.ndarray, tree.categories)))


def _categories(tree: Tree, outcome: np.ndarray) -> Ragged:
    """A list for each node's outcome, with OTHER spelled out. The root's is empty."""
    starts = np.arange(-1, len(tree))
    starts[0] = 0
    single = Ragged(starts, outcome[1:])
    others = 1 + np.flatnonzero(single.values == OTHER)
    if not len(others):
        return single
    lengths, spelled = single.lengths, []
    for node in others:
        parent = tree.parent[node]
        is_left = np.ones(len(tree.schema.values(tree.feature[parent])), bool)
        is_left[outcome[tree.first_child[parent] : node]] = False
        spelled.append(np.flatnonzero(is_left))
        lengths[node] = len(spelled[-1])
    values = np.repeat(outcome, lengths)
    values[values == OTHER] = np.concatenate(spelled)
    return Ragged.from_lengths(lengths, values)


@kernel
def _find_parents(depth: np.ndarray) -> np.ndarray:
    parent = np.empty(len(depth), np.int32)
    path = np.empty(len(depth) + 1, np.int32)
    path[0] = -1
    for node in range(len(depth)):
        parent[node] = path[depth[node]]
        path[depth[node] + 1] = node
    return parent


@kernel
def _add_downwards(test: np.ndarray, depth: np.ndarray, test_costs: np.ndarray) -> np.ndarray:
    at_leaves = np.empty(len(test))
    path = np.empty(len(test) + 1)
    path[0] = 0.0
    n_leaves = 0
    for node in range(len(test)):
        if test[node] < 0:
            at_leaves[n_leaves] = path[depth[node]]
            n_leaves += 1
        else:
            path[depth[node] + 1] = path[depth[node]] + test_costs[test[node]]
    return at_leaves[:n_leaves]
