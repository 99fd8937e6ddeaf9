"""Walks over a tree's shape alone. All are loops: a tree can be a chain a million deep."""

import numpy as np

from distdt.compiled import frozen, kernel


def breadth_first(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The nodes that node 0 reaches, in a Tree's order; their numbers of children; and whether
    they are in that order already. Siblings keep their order. A negative parent is none.
    """
    return _breadth_first(frozen(np.ascontiguousarray(parent, np.int64)))


@kernel
def _breadth_first(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    links = np.empty((2, len(parent)), np.int32)
    first_child, next_sibling = links[0], links[1]
    for node in range(len(parent)):
        first_child[node] = 0  # none, since the root is no child
    for node in range(len(parent) - 1, 0, -1):
        if parent[node] >= 0:
            next_sibling[node], first_child[parent[node]] = first_child[parent[node]], node
    order, n_children = np.empty(len(parent), np.int64), np.empty(len(parent), np.int32)
    order[0], visited, queued, is_same = 0, 0, 1, True
    while visited < queued:
        child, before = first_child[order[visited]], queued
        while child:
            is_same &= child == queued
            order[queued], child = child, next_sibling[child]
            queued += 1
        n_children[visited] = queued - before
        visited += 1
    return order[:queued], n_children[:queued], is_same and queued == len(parent)


@kernel(allocates=False)
def fill_depths(parent: np.ndarray, depth: np.ndarray) -> None:
    depth[0] = 0
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + 1


@kernel(allocates=False)
def add_upwards(parent: np.ndarray, n_roots: int, values: np.ndarray) -> None:
    """Add to each value those under it. The roots come first, and a parent before its children."""
    for node in range(len(parent) - 1, n_roots - 1, -1):
        values[parent[node]] += values[node]


@kernel(allocates=False)
def fill_largest_children(parent: np.ndarray, size: np.ndarray, largest: np.ndarray) -> None:
    """Write each node's largest child, the first on a tie, into `largest`, which holds -1."""
    for node in range(1, len(parent)):
        leader = largest[parent[node]]
        if leader < 0 or size[node] > size[leader]:
            largest[parent[node]] = node
