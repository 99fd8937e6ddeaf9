"""Propose partitions of a categorical column's values one by one."""

from distdt.cart.split.best import (
    TIES,
    WINS,
    Contest,
    add_value,
    candidate_gain,
    challenge,
    clear,
    crown,
    spend,
    term,
)
from distdt.compiled import int64, subroutine, trailing_zeros


@subroutine
def propose(contest: Contest, feature: int, n_values: int, gain: float) -> bool:
    """Enter the partition in `right`, whose stats is in `side`. Return whether it took the lead."""
    verdict = challenge(contest, feature, gain)
    # z and its complement are one split, written with bit 0 clear.
    flip = contest.right[0]
    if verdict == TIES:
        value = n_values - 1
        while value > 0 and contest.right[value] ^ flip == contest.best_right[value]:
            value -= 1
        if contest.best_right[value]:
            verdict = WINS
    if verdict == WINS:
        crown(contest, feature, gain)
        for value in range(n_values):
            contest.best_right[value] = contest.right[value] ^ flip
    return verdict == WINS


@subroutine(inline=True)
def start_empty(contest: Contest, n_values: int) -> None:
    clear(contest.side, contest.state[0]["m"])
    for value in range(n_values):
        contest.right[value] = 0


@subroutine(inline=True)
def move(contest: Contest, value: int) -> None:
    """Move one value to the other side of the candidate."""
    add_value(contest, value, 1 - 2 * int64(contest.right[value]))
    contest.right[value] ^= 1


@subroutine(inline=True)
def try_candidate(contest: Contest, feature: int, n_values: int) -> bool:
    gain = candidate_gain(contest)
    return gain >= contest.state[0]["floor"] and propose(contest, feature, n_values, gain)


@subroutine
def enumerate_subsets(contest: Contest, feature: int, n_values: int) -> None:
    """All 2^(T−1) − 1 partitions, in Gray-code order, so that each differs by one value."""
    start_empty(contest, n_values)
    for step in range(1, 1 << (n_values - 1)):
        move(contest, 1 + trailing_zeros(step))
        try_candidate(contest, feature, n_values)


@subroutine
def search_subsets(contest: Contest, feature: int, n_values: int) -> bool:
    """The same by branch and bound: place the values one by one, the heaviest first.

    No way to place the rest beats leaving each of them as a part of its own. Returns False if it
    gave up.
    """
    state, table, order = contest.state[0], contest.table, contest.order
    # For each level: both sides' terms, their terms with its value added, and the sum of the rest.
    terms, grown, rest = contest.terms[:2], contest.terms[2:4], contest.terms[4]
    n_tried = contest.buckets[0]
    start_empty(contest, n_values)
    clear(contest.other_side, state["m"])
    _sort_by_weight(contest, n_values)
    rest[n_values] = state["base"]
    for level in range(n_values - 1, 0, -1):
        rest[level] = rest[level + 1] + term(contest, contest.side, 1, table[order[level]])
    _place(contest, order[0], 1)
    terms[0, 1], terms[1, 1] = term(contest, contest.other_side, 0, contest.side), 0.0
    level, n_tried[1] = 1, 0
    while level > 0:
        if level == n_values and contest.side[state["m"]] > 0:
            try_candidate(contest, feature, n_values)
        if level == n_values or n_tried[level] == 2:
            level -= 1
            _place(contest, order[level], -1)
            continue
        value = order[level]
        if n_tried[level] == 0:
            if not spend(contest, subset_work(0, state["m"])):
                return False
            grown[0, level] = term(contest, contest.other_side, 1, table[value])
            grown[1, level] = term(contest, contest.side, 1, table[value])
        prefers_right = grown[1, level] + terms[0, level] > grown[0, level] + terms[1, level]
        side = int64(prefers_right) ^ n_tried[level]
        n_tried[level] += 1
        if grown[side, level] + terms[1 - side, level] + rest[level + 1] >= state["floor"]:
            contest.right[value] = side
            _place(contest, value, 1)
            terms[side, level + 1] = grown[side, level]
            terms[1 - side, level + 1] = terms[1 - side, level]
            level += 1
            n_tried[level] = 0
    return True


@subroutine(inline=True)
def subset_work(n_values: int, m: int) -> int:
    """The most that `search_subsets` can spend. It takes four classes at a step."""
    return (m + 3) // 4 << n_values


@subroutine(inline=True)
def _sort_by_weight(contest: Contest, n_values: int) -> None:
    order, table, m = contest.order, contest.table, contest.state[0]["m"]
    for value in range(n_values):
        place = value
        while place > 0 and table[order[place - 1], m] < table[value, m]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = value


@subroutine(inline=True)
def _place(contest: Contest, value: int, sign: int) -> None:
    """Add a value to the side that `right` gives it (1), or take it off (-1)."""
    stats = contest.side if contest.right[value] else contest.other_side
    for c in range(contest.state[0]["m"] + 2):
        stats[c] += sign * contest.table[value, c]


@subroutine
def propose_sample(contest: Contest, feature: int, n_values: int, z: int) -> None:
    start_empty(contest, n_values)
    for value in range(n_values):
        if z >> value & 1:
            move(contest, value)
    try_candidate(contest, feature, n_values)


@subroutine
def polish(contest: Contest, feature: int, n_values: int) -> None:
    """If this column leads, move single values for as long as that helps."""
    state, m = contest.state[0], contest.state[0]["m"]
    if state["feature"] != feature:
        return
    start_empty(contest, n_values)
    for value in range(n_values):
        if contest.best_right[value]:
            move(contest, value)
    before = 0.0
    while before < state["floor"]:
        before = state["gain"]
        spend(contest, n_values * m)
        for value in range(n_values):
            move(contest, value)
            is_split = 0 < contest.side[m] < contest.node[m]
            if not (is_split and try_candidate(contest, feature, n_values)):
                move(contest, value)
