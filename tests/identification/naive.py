"""Slow, obvious twins, in exact fractions. A table is an integer array with -1 for unknown."""

from fractions import Fraction
from functools import cache

import numpy as np


def random_table(rng, *, outcomes=2, unknown=0.0, items=(1, 10), tests=(1, 7)):
    shape = rng.integers(*items), rng.integers(*tests)
    table = rng.integers(outcomes, size=shape) * (rng.random(shape) < rng.uniform(0.3, 1.5))
    return np.where(rng.random(shape) < unknown, -1, table)


def as_cells(table):
    return np.where(table < 0, np.nan, table) if (table < 0).any() else table


def outcomes_of(table, test):
    known = set(table[:, test].tolist()) - {-1}
    return [0, 1] if known <= {0, 1} else sorted(known)


def branches(table, state, test):
    """The nonempty children, by outcome. A state is a tuple of pairs of item and weight."""
    outcomes = outcomes_of(table, test)
    children = {
        outcome: tuple(
            (item, weight if table[item, test] >= 0 else weight / len(outcomes))
            for item, weight in state
            if table[item, test] in (outcome, -1)
        )
        for outcome in outcomes
    }
    return {outcome: child for outcome, child in children.items() if child}


def useful_tests(table, state, asked):
    for test in range(table.shape[1]):
        children = branches(table, state, test).values()
        if test not in asked and any(len(child) < len(state) for child in children):
            yield test, list(children)


def _start(table, costs, weights):
    costs = [1] * table.shape[1] if costs is None else costs
    weights = [1] * len(table) if weights is None else weights
    return [Fraction(float(c)) for c in costs], tuple(
        enumerate(Fraction(float(w)) for w in weights)
    )


def _weight(state):
    return sum(weight for _, weight in state)


def optimum(table, costs=None, weights=None):
    costs, root = _start(table, costs, weights)

    @cache
    def solve(state, asked):
        return min(
            (
                costs[test] * _weight(state) + sum(solve(c, asked | {test}) for c in children)
                for test, children in useful_tests(table, state, asked)
            ),
            default=0,
        )

    return solve(root, frozenset())


def greedy(table, costs=None, weights=None):
    """The tests in breadth-first order, -1 at a leaf, and the cost."""
    costs, root = _start(table, costs, weights)
    queue, tests, total = [(root, frozenset())], [], 0
    for state, asked in queue:
        best, best_gain, best_children = -1, 0, []
        for test, children in useful_tests(table, state, asked):
            gain = sum(_weight(child) * (len(state) - len(child)) for child in children)
            if best < 0 or gain * costs[best] > best_gain * costs[test]:
                best, best_gain, best_children = test, gain, children
        tests.append(best)
        total += costs[best] * _weight(state) if best >= 0 else 0
        # Outcomes that only unknown cells give share the last child.
        others = [c for c in best_children if all(table[item, best] < 0 for item, _ in c)]
        if len(others) > 1:
            merged = tuple((item, weight * len(others)) for item, weight in others[0])
            best_children = [child for child in best_children if child not in others] + [merged]
        queue += [(child, asked | {best}) for child in best_children]
    return tests, total


def walk(tree, answer):
    """The leaf that `answer(test)`, an outcome's name, leads to, and the tests on the way."""
    node, asked = 0, []
    while tree.n_children[node]:
        test = int(tree.feature[node])
        names = tree.schema.values(test).to_pylist()
        children = range(tree.first_child[node], tree.first_child[node] + tree.n_children[node])
        code = names.index(answer(test))
        [node] = [child for child in children if code in tree.categories[child]]
        asked.append(test)
    return node, asked


def walked_cost(tree, table, costs=None, weights=None):
    """Send every item down every branch that is open to it, checking what the nodes store."""
    costs, root = _start(table, costs, weights)
    queue, total = [(0, root, frozenset())], 0
    for node, state, asked in queue:
        assert tree.n_rows[node] == len(state)
        test = int(tree.feature[node])
        if test < 0:
            assert tree.items[node].tolist() == [item for item, _ in state]
            assert not list(useful_tests(table, state, asked))
            continue
        total += costs[test] * _weight(state)
        names = tree.schema.values(test).to_pylist()
        for outcome, part in branches(table, state, test).items():
            children = tree.first_child[node] + np.arange(tree.n_children[node])
            [child] = [c for c in children if names.index(str(outcome)) in tree.categories[c]]
            queue.append((child, part, asked | {test}))
    return total


def same_tree(tree, other):
    return all(
        np.array_equal(a, b)
        for a, b in (
            (tree.feature, other.feature),
            (tree.n_children, other.n_children),
            (tree.n_rows, other.n_rows),
            (tree.categories.values, other.categories.values),
            (tree.items.values, other.items.values),
        )
    )
