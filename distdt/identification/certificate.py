"""A proven lower bound on the cost of every tree for a problem."""

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.identification.cells import Packed, Sparse
from distdt.identification.draft import Draft, is_uniform
from distdt.identification.packed import count_packed
from distdt.identification.problem import Problem
from distdt.identification.search import TOLERANCE, Effort, search
from distdt.identification.search.bounds import balanced_table, least_questions

_LAYERED_CELLS = 2**22  # the search's own bound sorts the rows, which is slower than greedy


def lower_bound(problem: Problem, draft: Draft) -> float:
    """The best of several bounds. Any draft will do: it shows which items can be told apart."""
    cells, costs = problem.cells, problem.test_costs
    weights = _separable_weights(problem, draft)
    n_leaves, arity = len(weights), int(cells.n_outcomes.max())
    if n_leaves < 2:
        return 0.0

    # A path of d questions costs at least the d cheapest tests. That grows ever faster with d, so
    # equal weights do best on a balanced tree.
    depth, deeper = divmod(int(balanced_table(n_leaves, arity)[-1]), n_leaves)
    cheapest = np.sort(costs)[: depth + 1]
    bounds = [weights.min() * (n_leaves * cheapest[:depth].sum() + deeper * cheapest[-1])]
    if not is_uniform(weights):
        bounds.append(cheapest[0] * _huffman_cost(np.sort(weights), arity))
    if isinstance(cells, Packed | Sparse):
        ones = count_packed(cells) if isinstance(cells, Packed) else np.bincount(cells.rows.values)
        minority = int(np.minimum(ones, len(cells) - ones).max())
        bounds.append(cheapest[0] * weights.min() * least_total_depth(n_leaves, minority))
    if not (cells.has_unknown or is_uniform(costs)) and len(cells) * len(costs) <= _LAYERED_CELLS:
        bounds.append(search(problem, Effort(len(cells)), incumbent=0.0, has_groups=True).bound)
    return rounded_up(problem, max(bounds))


def rounded_up(problem: Problem, bound: float) -> float:
    """To a whole number, if every tree's cost is one."""
    numbers = problem.test_costs, problem.item_weights
    if problem.cells.has_unknown or any((array != np.rint(array)).any() for array in numbers):
        return float(bound)
    return float(np.ceil(bound * (1 - TOLERANCE)))


def least_total_depth(n_items: int, minority: int) -> float:
    """L_s(n), where no test has more than s = `minority` items on its smaller side."""
    balanced = balanced_table(min(n_items, 2 * minority), 2)
    return least_questions(frozen(balanced), n_items, minority)


def _separable_weights(problem: Problem, draft: Draft) -> np.ndarray:
    """The weights of some things that no tree puts in one leaf."""
    if not problem.cells.has_unknown:
        return draft.leaf_weights(problem.item_weights)
    # Items that could give the same answers share a leaf, where only one of them comes first.
    is_kept = np.ones(len(problem.cells), bool)
    is_kept[np.delete(draft.items, draft.item_starts[:-1][draft.is_leaf])] = False
    return problem.item_weights[is_kept]


@kernel
def _huffman_cost(ascending: np.ndarray, arity: int) -> float:
    merged = np.empty(len(ascending))
    n_read = n_merged = n_reread = 0
    width = 2 + (len(ascending) - 2) % (arity - 1)  # so that every later node is full
    while len(ascending) - n_read + n_merged - n_reread > 1:
        weight = 0.0
        for _ in range(width):
            if n_read < len(ascending) and (
                n_reread == n_merged or ascending[n_read] <= merged[n_reread]
            ):
                weight += ascending[n_read]
                n_read += 1
            else:
                weight += merged[n_reread]
                n_reread += 1
        merged[n_merged] = weight
        n_merged, width = n_merged + 1, arity
    return merged[:n_merged].sum()
