"""The node that is being searched, a candidate split of it, and the best split so far.

Every way of proposing splits (thresholds, subsets, class groupings, samples) goes through
`compare_to_best`, so the order of candidates is defined once: highest score, then earliest column.
A tie within a column is left to the proposer, which knows its thresholds or its z.

Searches only read a `Node` and a `Table`. They write the `Candidate`, the `Best` and their own
scratch record. Stats are defined in `criteria`.
"""

from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import NEAR, compare, has_quick_terms, proxy_gain, term_of
from distdt.cart.rules import Rules, is_too_small
from distdt.compiled import poll_interrupt, subroutine

LOSES, TIES, WINS = -1, 0, 1

_WORK_BETWEEN_POLLS = 2**25

STATE = np.dtype(
    [
        ("feature", np.int64),  # -1 while there is no split
        ("gain", np.float64),
        ("min_gain", np.float64),  # a gain below this cannot even tie
        ("low", np.int64),  # a real's codes on either side of the threshold
        ("high", np.int64),
        ("missing_child", np.int64),  # -1 if the node has no missing value there
        ("best_infeasible", np.float64),  # of the gains in this column with too small a leaf
        ("unsearched_bound", np.float64),  # what columns not searched exactly might reach
        ("work", np.int64),  # in steps of about a nanosecond, since Ctrl-C was last let through
        ("allowance", np.int64),  # the work that is left for the exact search of this column
    ]
)


class Node(NamedTuple):
    rules: Rules
    m: int  # classes present
    base: float  # see `criteria.base_of`
    stats: np.ndarray
    classes: np.ndarray  # those present
    places: np.ndarray  # for each class, its place among those
    x_log_x: np.ndarray


class Table(NamedTuple):
    """The contingency table of one column at the node: an entry for each value present."""

    feature: int
    stats: np.ndarray
    codes: np.ndarray


class Candidate(NamedTuple):
    stats: np.ndarray  # of one side; for a real, the left
    right: np.ndarray  # a categorical split's z, a byte for each value


class Best(NamedTuple):
    state: np.void  # STATE
    stats: np.ndarray  # as of a Candidate
    right: np.ndarray


@subroutine(inline=True)
def forget(best: Best) -> None:
    state = best.state
    state["feature"] = -1
    state["gain"] = state["best_infeasible"] = state["unsearched_bound"] = 0.0
    state["min_gain"] = 1e-100  # a split must score above 0


@subroutine(inline=True)
def spend(best: Best, work: int) -> bool:
    """Count work, and let Ctrl-C through now and then. Return whether the allowance lasts."""
    state = best.state
    state["work"] += work
    state["allowance"] -= work
    if state["work"] > _WORK_BETWEEN_POLLS:
        state["work"] = 0
        poll_interrupt()
    return state["allowance"] >= 0


@subroutine(inline=True)
def term(node: Node, stats: np.ndarray, sign: int, other: np.ndarray) -> float:
    return term_of(node.rules.criterion, stats, sign, other, node.stats, node.m, node.x_log_x)


@subroutine(inline=True)
def gain_of(node: Node, side: np.ndarray, min_gain: float) -> float:
    """Or, if the gain is below `min_gain`, perhaps a bound that is below it too."""
    if has_quick_terms(node.rules.criterion, node.stats[node.m]):
        bound = node.base + term(node, side, 0, side) + term(node, node.stats, -1, side)
        if bound < min_gain:
            return bound
    return proxy_gain(node.rules.criterion, side, node.stats, node.m)


@subroutine(inline=True)
def compare_to_best(node: Node, feature: int, side: np.ndarray, gain: float, best: Best) -> int:
    state, m, whole = best.state, node.m, node.stats
    if gain < state["min_gain"]:
        return LOSES
    lighter, fewer = min(side[m], whole[m] - side[m]), min(side[m + 1], whole[m + 1] - side[m + 1])
    if is_too_small(node.rules, lighter, fewer):
        state["best_infeasible"] = max(state["best_infeasible"], gain)
        return LOSES
    verdict = compare(node.rules.criterion, gain, side, state["gain"], best.stats, whole, m)
    if verdict == TIES and feature != state["feature"]:
        return WINS if feature < state["feature"] else LOSES
    return verdict


@subroutine(inline=True)
def set_best(node: Node, feature: int, side: np.ndarray, gain: float, best: Best) -> None:
    state = best.state
    state["feature"], state["gain"], state["min_gain"] = feature, gain, gain * (1 - 2 * NEAR)
    for c in range(node.m + 2):
        best.stats[c] = side[c]


@subroutine(inline=True)
def is_unbeatable(node: Node, best: Best) -> bool:
    """Whether the best split parts two classes cleanly, as it does at most small nodes."""
    side, whole = best.stats, node.stats
    if node.m != 2 or best.state["feature"] < 0:
        return False
    return (side[0] == 0 and side[1] == whole[1]) or (side[1] == 0 and side[0] == whole[0])


@subroutine(inline=True)
def clear(stats: np.ndarray, m: int) -> None:
    for c in range(m + 2):
        stats[c] = 0


@subroutine(inline=True)
def add(stats: np.ndarray, sign: int, other: np.ndarray, m: int) -> None:
    for c in range(m + 2):
        stats[c] += sign * other[c]
