"""Cost-complexity pruning (Breiman et al., 1984).

For a price α per leaf, the pruned tree is the smallest one that minimises
(loss on the training rows, as a share of their weight) + α × leaves.
"""

from typing import NamedTuple

import numpy as np

from distdt.compiled import kernel, subroutine
from distdt.tree import Tree


class PruningPath(NamedTuple):
    """The nested pruned trees, largest first, with their cross-validated errors."""

    alphas: np.ndarray  # a price that gives each tree
    n_leaves: np.ndarray
    errors: np.ndarray
    standard_errors: np.ndarray

    @property
    def tolerated_error(self) -> float:
        """The least error and its standard error together."""
        best = self.errors.argmin()
        return float(self.errors[best] + self.standard_errors[best])

    @property
    def chosen(self) -> int:
        """The smallest tree whose error is within one standard error of the least."""
        return int(np.flatnonzero(self.errors <= self.tolerated_error)[-1])


def prune(tree: Tree, losses: np.ndarray, alpha: float) -> Tree:
    return tree.cut(collapse_prices(tree, losses) <= alpha)


def collapse_prices(tree: Tree, losses: np.ndarray) -> np.ndarray:
    """For each node, the least α at which it has no children. `losses` are the nodes' as leaves."""
    prices = _collapse_prices(tree.first_child.copy(), tree.n_children.copy(), losses)
    return prices / tree.weight[0]


def alphas_between(prices: np.ndarray) -> np.ndarray:
    """An α for each pruned tree. The geometric mean of two steps stands for the range between."""
    steps = np.unique(prices)
    alphas = np.append(np.sqrt(steps[:-1] * steps[1:]), 1.0)
    alphas[0] = np.append(steps, 1.0)[1] / 2  # the first step is 0, which would not prune
    return alphas


def sum_over_leaves(
    tree: Tree, prices: np.ndarray, values: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """For each α, the sum of `values` over the leaves of the pruned tree."""
    # A node is a leaf from its own price until its parent's.
    first = np.searchsorted(alphas, prices)
    changes = np.zeros(len(alphas) + 1, np.int64)
    np.add.at(changes, first, values)
    np.subtract.at(changes, first[tree.parent[1:]], values[1:])
    return np.cumsum(changes[:-1])


@kernel
def _collapse_prices(
    first_child: np.ndarray, n_children: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """In O(n log n), bottom up.

    Splits that fall together form a block, priced at errors saved over leaves added. A block
    absorbs every dearer block below it, since those cannot outlive it. Each node keeps the
    remaining blocks of its subtree in a heap, dearest first.
    """
    n_nodes = len(errors)
    prices, saved, added = np.zeros(n_nodes), np.zeros(n_nodes), np.zeros(n_nodes)
    links = np.empty((n_nodes, 2), np.int64)
    for node in range(n_nodes - 1, -1, -1):
        if n_children[node] == 0:
            continue
        heap, saved[node], added[node] = -1, errors[node], n_children[node] - 1
        for child in range(first_child[node], first_child[node] + n_children[node]):
            saved[node] -= errors[child]
            if n_children[child]:
                heap = _meld(heap, child, prices, links)
        while heap >= 0 and prices[heap] >= saved[node] / added[node]:
            saved[node] += saved[heap]
            added[node] += added[heap]
            heap = _meld(links[heap, 0], links[heap, 1], prices, links)
        prices[node] = saved[node] / added[node]
        links[node, 0], links[node, 1] = heap, -1
    for node in range(n_nodes):
        for child in range(first_child[node], first_child[node] + n_children[node]):
            prices[child] = min(prices[child], prices[node])
    return prices


@subroutine
def _meld(first: int, second: int, prices: np.ndarray, links: np.ndarray) -> int:
    """Join two skew heaps; -1 is the empty one."""
    root = last = -1
    while first >= 0 or second >= 0:
        if first < 0 or (second >= 0 and prices[second] > prices[first]):
            first, second = second, first
        if last < 0:
            root = first
        else:
            links[last, 0] = first
        if second < 0:
            break
        last, first = first, links[first, 1]
        links[last, 1] = links[last, 0]
    return root
