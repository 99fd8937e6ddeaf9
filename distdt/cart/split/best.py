"""The search for one node's best split: the leader so far, and scratch space.

Every way of proposing splits (thresholds, subsets, class groupings, samples) goes through
`challenge`, so the order of candidates is defined once: highest score, then earliest column. A tie
within a column is left to the proposer, which knows its thresholds or its z.
"""

from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import ENTROPY, NEAR, compare, proxy_gain, term_of, x_log_x_table
from distdt.cart.layout import Layout
from distdt.compiled import poll_interrupt, subroutine

LOSES, TIES, WINS = -1, 0, 1

# The class-grouping search bounds each grouping from this many buckets before it sorts.
BUCKETS = 32

MOST_ENUMERATED = 40  # the greatest `subset_limit`

_WORK_BETWEEN_POLLS = 2**25
_ROUNDING = 1e-9  # far above the relative error of a sum of terms


class Rules(NamedTuple):
    """The settings that kernels see."""

    criterion: int
    max_depth: int
    min_split: int
    min_leaf: int  # rows
    min_leaf_weight: int
    multiway: bool
    weighted: bool  # counts then have one more class, which counts rows
    subset_limit: int  # most values whose subsets are enumerated
    grouping_limit: int  # most classes whose groupings are enumerated
    work_limit: int  # for the exact search of one column at one node, beside its rows' share


STATE = np.dtype(
    [
        ("m", np.int64),  # classes present
        ("feature", np.int64),  # of the leader; -1 while there is none
        ("gain", np.float64),
        ("floor", np.float64),  # a gain below this cannot even tie
        ("base", np.float64),  # added to terms, it makes a gain that is never too low
        ("low", np.int64),  # a real leader's codes on either side of its threshold
        ("high", np.int64),
        ("missing_child", np.int64),  # -1 if the node has no missing value there
        ("barred", np.float64),  # best gain in this column that broke the minimum leaf size
        ("doubt", np.float64),  # what a column that was not searched exactly might reach
        ("work", np.int64),  # in steps of about a nanosecond, since Ctrl-C was last let through
        ("sure", np.int64),  # a column of at most so many values needs no allowance
        ("allowance", np.int64),  # the work that is left for the exact search of this column
    ]
)


class Contest(NamedTuple):
    """Arrays are sized for the widest column. Stats are defined in `criteria`."""

    rules: Rules
    state: np.ndarray  # one STATE
    bounds: np.ndarray  # (2, cells), see `tabulating.fill_bounds`
    ceilings: np.ndarray  # for each column, what no gain of it exceeds
    schedule: np.ndarray  # the columns, in the order of search
    classes: np.ndarray  # the classes present
    places: np.ndarray  # for each class, its place among those
    node: np.ndarray  # stats of the node
    side: np.ndarray  # stats of the candidate
    other_side: np.ndarray  # of the values placed on the left, or of a sparse column's zeros
    best_side: np.ndarray  # stats of the leader; for a real, of its left side
    histogram: np.ndarray  # (classes, values) of a listed categorical column
    table: np.ndarray  # stats of each value present in the column at hand
    codes: np.ndarray  # the code of each of those values
    right: np.ndarray  # the candidate's z, a byte for each value
    best_right: np.ndarray
    in_group: np.ndarray  # for each value, its weight in one group of classes
    shares: np.ndarray  # float64, its share in that group
    reciprocals: np.ndarray  # of its whole weight
    order: np.ndarray  # values, by share
    buckets: np.ndarray  # (2, _) for sorting them
    grouping: np.ndarray  # (2, classes) of 0 or 1: the grouping at hand, and that of `in_group`
    gram: np.ndarray  # (classes + 1, classes), see `groupings`
    terms: np.ndarray  # (5, values + 1), see `subsets.search_subsets`
    x_log_x: np.ndarray
    starts: np.ndarray  # of each sparse column in the sparse list
    gathered: np.ndarray  # the entries of one, at the node


def new_contest(rules: Rules, layout: Layout, n_classes: int) -> Contest:
    """Space for one thread to search in."""
    columns, widest, n_cells = layout.columns, layout.most_tabulated, layout.n_cells
    by_class = np.empty((8, n_classes + 2), np.int64)
    by_value = np.empty((5, max(widest, BUCKETS) + 1), np.int64)
    sides = np.empty((2, widest), np.uint8)
    n_grouped = min(n_classes, rules.grouping_limit)
    return Contest(
        rules,
        state=np.zeros(1, STATE),
        bounds=np.empty((2, max(n_cells, widest))),
        ceilings=np.empty(len(columns)),
        schedule=np.empty(len(columns), np.int64),
        classes=by_class[0],
        places=by_class[1],
        node=by_class[2],
        side=by_class[3],
        other_side=by_class[4],
        best_side=by_class[5],
        histogram=np.empty((n_classes, widest), np.int32),
        table=np.empty((widest, n_classes + 2), np.int64),
        codes=by_value[0, :widest],
        right=sides[0],
        best_right=sides[1],
        in_group=by_value[1],
        shares=np.empty(widest),
        reciprocals=np.empty(widest),
        order=by_value[2],
        buckets=by_value[3:],
        grouping=by_class[6:],
        gram=np.empty((n_grouped + 1, n_grouped)),
        terms=np.empty((5, MOST_ENUMERATED + 1)),
        x_log_x=x_log_x_table(),
        starts=np.empty(len(columns), np.int64),
        gathered=np.empty(layout.most_stored + 1, np.uint64),
    )


@subroutine(inline=True)
def open_contest(contest: Contest, counts: np.ndarray) -> None:
    """Start on a node with these class counts."""
    n_classes = len(counts) - contest.rules.weighted
    m = total = 0
    for c in range(n_classes):
        contest.places[c], contest.classes[m], contest.node[m] = m, c, counts[c]
        total += counts[c]
        m += counts[c] > 0
    contest.node[m] = total
    contest.node[m + 1] = counts[n_classes] if contest.rules.weighted else total
    state = contest.state[0]
    state["m"], state["feature"] = m, -1
    state["gain"] = state["barred"] = state["doubt"] = 0.0
    state["floor"] = 1e-100  # a split must score above 0
    state["base"] = 0.0
    if contest.rules.criterion == ENTROPY:
        state["base"] = _ROUNDING * total - term(contest, contest.node, 0, contest.node)


@subroutine(inline=True)
def spend(contest: Contest, work: int) -> bool:
    """Count work, and let Ctrl-C through now and then. Return whether the allowance lasts."""
    state = contest.state[0]
    state["work"] += work
    state["allowance"] -= work
    if state["work"] > _WORK_BETWEEN_POLLS:
        state["work"] = 0
        poll_interrupt()
    return state["allowance"] >= 0


@subroutine(inline=True)
def term(contest: Contest, stats: np.ndarray, sign: int, other: np.ndarray) -> float:
    """`criteria.term_of` at this node, rounded up."""
    m, criterion = contest.state[0]["m"], contest.rules.criterion
    found = term_of(criterion, stats, sign, other, contest.node, m, contest.x_log_x)
    return found if criterion == ENTROPY else found * (1 + _ROUNDING)


@subroutine(inline=True)
def candidate_gain(contest: Contest) -> float:
    """The gain of `side`; or, if that is below the floor, perhaps a bound that is below it too."""
    state, side, node = contest.state[0], contest.side, contest.node
    if contest.rules.criterion == ENTROPY and node[state["m"]] < len(contest.x_log_x):
        # Terms take no logarithm here, but are too rough to rank near-ties.
        bound = state["base"] + term(contest, side, 0, side) + term(contest, node, -1, side)
        if bound < state["floor"]:
            return bound
    return proxy_gain(contest.rules.criterion, side, node, state["m"])


@subroutine(inline=True)
def is_too_small(rules: Rules, weight: int, n_rows: int) -> bool:
    return n_rows < rules.min_leaf or weight < rules.min_leaf_weight


@subroutine(inline=True)
def challenge(contest: Contest, feature: int, gain: float) -> int:
    """Set the candidate in `side` against the leader."""
    state, m = contest.state[0], contest.state[0]["m"]
    if gain < state["floor"]:
        return LOSES
    weight, n_rows = contest.side[m], contest.side[m + 1]
    lighter, fewer = (
        min(weight, contest.node[m] - weight),
        min(n_rows, contest.node[m + 1] - n_rows),
    )
    if is_too_small(contest.rules, lighter, fewer):
        state["barred"] = max(state["barred"], gain)
        return LOSES
    verdict = compare(
        contest.rules.criterion,
        gain,
        contest.side,
        state["gain"],
        contest.best_side,
        contest.node,
        m,
    )
    if verdict == TIES and feature != state["feature"]:
        return WINS if feature < state["feature"] else LOSES
    return verdict


@subroutine(inline=True)
def crown(contest: Contest, feature: int, gain: float) -> None:
    """Make the candidate the leader."""
    state = contest.state[0]
    state["feature"], state["gain"], state["floor"] = feature, gain, gain * (1 - 2 * NEAR)
    for c in range(state["m"] + 2):
        contest.best_side[c] = contest.side[c]


@subroutine(inline=True)
def is_unbeatable(contest: Contest) -> bool:
    """Whether the leader parts two classes cleanly, as it does at most small nodes."""
    state, side, node = contest.state[0], contest.best_side, contest.node
    if state["m"] != 2 or state["feature"] < 0:
        return False
    return (side[0] == 0 and side[1] == node[1]) or (side[1] == 0 and side[0] == node[0])


@subroutine(inline=True)
def clear(stats: np.ndarray, m: int) -> None:
    for c in range(m + 2):
        stats[c] = 0


@subroutine(inline=True)
def add_value(contest: Contest, value: int, sign: int) -> None:
    """Put a value of the table on the candidate's side (1), or take it off (-1)."""
    for c in range(contest.state[0]["m"] + 2):
        contest.side[c] += sign * contest.table[np.uint64(value), c]
