"""Propose partitions of a categorical column's values one by one."""

from distdt.classification.contest import TIES, WINS, Contest, add_value, challenge, clear, crown
from distdt.classification.criteria import merit_of
from distdt.compiled import int64, subroutine, trailing_zeros


@subroutine
def propose(contest: Contest, feature: int, n_values: int, merit: float) -> bool:
    """Enter the partition in `right`, whose tally is in `side`. Return whether it took the lead."""
    verdict = challenge(contest, feature, merit)
    # z and its complement are one split, written with bit 0 clear.
    flip = contest.right[0]
    if verdict == TIES:
        value = n_values - 1
        while value > 0 and contest.right[value] ^ flip == contest.best_right[value]:
            value -= 1
        if contest.best_right[value]:
            verdict = WINS
    if verdict == WINS:
        crown(contest, feature, merit)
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
    state = contest.state[0]
    merit = merit_of(contest.rules.criterion, contest.side, contest.node, state["m"])
    return merit >= state["floor"] and propose(contest, feature, n_values, merit)


@subroutine
def enumerate_subsets(contest: Contest, feature: int, n_values: int) -> None:
    """All 2^(T−1) − 1 partitions, in Gray-code order, so that each differs by one value."""
    start_empty(contest, n_values)
    for step in range(1, 1 << (n_values - 1)):
        move(contest, 1 + trailing_zeros(step))
        try_candidate(contest, feature, n_values)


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
        before = state["merit"]
        for value in range(n_values):
            move(contest, value)
            is_split = 0 < contest.side[m] < contest.node[m]
            if not (is_split and try_candidate(contest, feature, n_values)):
                move(contest, value)
