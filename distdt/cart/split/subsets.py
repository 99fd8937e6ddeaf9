"""Propose partitions of a categorical column's values one by one."""

from typing import NamedTuple

import numpy as np

from distdt.cart.rules import MOST_ENUMERATED
from distdt.cart.split.best import (
    TIES,
    WINS,
    Best,
    Candidate,
    Node,
    Table,
    add,
    clear,
    compare_to_best,
    gain_of,
    set_best,
    spend,
    term,
)
from distdt.compiled import int64, subroutine, trailing_zeros


class SubsetScratch(NamedTuple):
    left: np.ndarray  # stats of the values placed on the left
    steps: np.ndarray  # for each step, the value that it places and the sides tried so far
    terms: np.ndarray  # both sides' terms, their terms with that value, and the sum of the rest

    @classmethod
    def sized(cls, n_classes: int) -> "SubsetScratch":
        left, n_steps = np.empty(n_classes + 2, np.int64), MOST_ENUMERATED + 1
        return cls(left, np.empty((2, n_steps), np.int64), np.empty((5, n_steps)))


@subroutine
def try_candidate(node: Node, table: Table, candidate: Candidate, best: Best) -> bool:
    """Return whether it became the best. Only the hottest loop takes the inlined form."""
    return _try(node, table, candidate, best)


@subroutine(inline=True)
def _try(node: Node, table: Table, candidate: Candidate, best: Best) -> bool:
    gain = gain_of(node, candidate.stats, best.state["min_gain"])
    return gain >= best.state["min_gain"] and _propose(node, table, candidate, gain, best)


@subroutine
def _propose(node: Node, table: Table, candidate: Candidate, gain: float, best: Best) -> bool:
    verdict = compare_to_best(node, table.feature, candidate.stats, gain, best)
    # z and its complement are one split, written with bit 0 clear.
    flip = candidate.right[0]
    if verdict == TIES:
        value = len(table.codes) - 1
        while value > 0 and candidate.right[value] ^ flip == best.right[value]:
            value -= 1
        if best.right[value]:
            verdict = WINS
    if verdict == WINS:
        set_best(node, table.feature, candidate.stats, gain, best)
        for value in range(len(table.codes)):
            best.right[value] = candidate.right[value] ^ flip
    return verdict == WINS


@subroutine(inline=True)
def start_empty(node: Node, table: Table, candidate: Candidate) -> None:
    clear(candidate.stats, node.m)
    for value in range(len(table.codes)):
        candidate.right[value] = 0


@subroutine(inline=True)
def move(node: Node, table: Table, candidate: Candidate, value: int) -> None:
    """Move one value to the other side."""
    sign = 1 - 2 * int64(candidate.right[value])
    add(candidate.stats, sign, table.stats[np.uint64(value)], node.m)
    candidate.right[value] ^= 1


@subroutine(inline=True)
def enumerate_subsets(node: Node, table: Table, candidate: Candidate, best: Best) -> None:
    """All 2^(T−1) − 1 partitions, in Gray-code order, so that each differs by one value."""
    start_empty(node, table, candidate)
    for step in range(1, 1 << (len(table.codes) - 1)):
        move(node, table, candidate, 1 + trailing_zeros(step))
        _try(node, table, candidate, best)


@subroutine
def search_subsets(
    node: Node, table: Table, candidate: Candidate, best: Best, scratch: SubsetScratch
) -> bool:
    """The same by branch and bound: place the values one by one, the heaviest first.

    No way to place the rest beats leaving each of them as a part of its own. Returns False if it
    gave up.
    """
    m, n_values, left, right = node.m, len(table.codes), scratch.left, candidate.stats
    order, n_tried = scratch.steps[0], scratch.steps[1]
    terms, grown, rest = scratch.terms[:2], scratch.terms[2:4], scratch.terms[4]
    start_empty(node, table, candidate)
    clear(left, m)
    _sort_by_weight(table.stats[:, m], order)
    rest[n_values] = node.base
    for step in range(n_values - 1, 0, -1):
        rest[step] = rest[step + 1] + term(node, right, 1, table.stats[order[step]])
    add(left, 1, table.stats[order[0]], m)
    terms[0, 1], terms[1, 1] = term(node, left, 0, right), 0.0
    step, n_tried[1] = 1, 0
    while step > 0:
        if step == n_values and right[m] > 0:
            try_candidate(node, table, candidate, best)
        if step == n_values or n_tried[step] == 2:
            step -= 1
            add(right if candidate.right[order[step]] else left, -1, table.stats[order[step]], m)
            continue
        value = order[step]
        if n_tried[step] == 0:
            if not spend(best, subset_work(0, m)):
                return False
            grown[0, step] = term(node, left, 1, table.stats[value])
            grown[1, step] = term(node, right, 1, table.stats[value])
        prefers_right = grown[1, step] + terms[0, step] > grown[0, step] + terms[1, step]
        side = int64(prefers_right) ^ n_tried[step]
        n_tried[step] += 1
        if grown[side, step] + terms[1 - side, step] + rest[step + 1] >= best.state["min_gain"]:
            candidate.right[value] = side
            add(right if side else left, 1, table.stats[value], m)
            terms[side, step + 1] = grown[side, step]
            terms[1 - side, step + 1] = terms[1 - side, step]
            step += 1
            n_tried[step] = 0
    return True


@subroutine(inline=True)
def subset_work(n_values: int, m: int) -> int:
    """The most that `search_subsets` can spend. It takes four classes at a step."""
    return (m + 3) // 4 << n_values


@subroutine(inline=True)
def _sort_by_weight(weights: np.ndarray, order: np.ndarray) -> None:
    for value in range(len(weights)):
        place = value
        while place > 0 and weights[order[place - 1]] < weights[value]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = value


@subroutine
def try_sample(
    node: Node, table: Table, candidate: Candidate, sides: np.ndarray, best: Best
) -> None:
    """`sides` starts with one for each value."""
    start_empty(node, table, candidate)
    for value in range(len(table.codes)):
        if sides[value]:
            move(node, table, candidate, value)
    if candidate.stats[node.m]:
        try_candidate(node, table, candidate, best)


@subroutine
def polish(node: Node, table: Table, candidate: Candidate, best: Best) -> None:
    """If this column has the best split, move single values for as long as that helps."""
    n_values, before = len(table.codes), 0.0
    if best.state["feature"] != table.feature:
        return
    start_empty(node, table, candidate)
    for value in range(n_values):
        if best.right[value]:
            move(node, table, candidate, value)
    while before < best.state["min_gain"]:
        before = best.state["gain"]
        spend(best, n_values * node.m)
        for value in range(n_values):
            move(node, table, candidate, value)
            is_split = 0 < candidate.stats[node.m] < node.stats[node.m]
            if not (is_split and try_candidate(node, table, candidate, best)):
                move(node, table, candidate, value)
