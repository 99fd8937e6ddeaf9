"""Walks over a tree's shape alone. All are loops: a tree can be a chain a million deep."""

import numpy as np

from distdt.compiled import frozen, kernel


def breadth_first(first_child: np.ndarray, n_children: np.ndarray) -> np.ndarray:
    """The nodes that node 0 reaches, in a Tree's order. Siblings must already be adjacent."""
    return _breadth_first(
        frozen(np.ascontiguousarray(first_child, np.int64)),
        frozen(np.ascontiguousarray(n_children, np.int32)),
    )


@kernel
def _breadth_first(first_child: np.ndarray, n_children: np.ndarray) -> np.ndarray:
    order = np.empty(len(n_children), np.int64)
    order[0] = 0
    visited, queued = 0, 1
    while visited < queued:
        node = order[visited]
        visited += 1
        for child in range(first_child[node], first_child[node] + n_children[node]):
            order[queued] = child
            queued += 1
    return order[:queued]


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
