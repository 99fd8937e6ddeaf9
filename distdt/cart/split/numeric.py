"""Propose the splits of a real column, from its table or from its rows in sorted order.

The first pass keeps missing values on the right, and ends by parting them from all the rest. If
there are any, a second pass has them on the left. Of tied splits the lowest threshold wins, and at
one threshold the first pass.
"""

import math

import numpy as np

from distdt.cart.criteria import ENTROPY, numerator
from distdt.cart.layout import Lists, code_of, entry_of, first_at_least, row_of
from distdt.cart.split.best import (
    TIES,
    WINS,
    Contest,
    add_value,
    candidate_gain,
    challenge,
    clear,
    crown,
)
from distdt.compiled import subroutine

_ZEROS = np.uint64(2**32 - 1)  # in place of a row: all of a sparse column's zeros


@subroutine(inline=True)
def scan_table(contest: Contest, feature: int, n_values: int, missing_code: int) -> None:
    codes, m = contest.codes, contest.state[0]["m"]
    has_missing = int(codes[n_values - 1] == missing_code)
    for missing_left in range(1 + has_missing):
        clear(contest.side, m)
        if missing_left:
            add_value(contest, n_values - 1, 1)
        missing_child = 1 - missing_left if has_missing else -1
        for value in range(n_values - 1 - missing_left):
            add_value(contest, value, 1)
            gain = candidate_gain(contest)
            _propose(contest, feature, gain, codes[value], codes[value + 1], missing_child)


@subroutine
def scan_list(contest: Contest, feature: int, column: np.void, lists: Lists, node: int) -> None:
    if column["zero_code"] >= 0:
        entries = contest.gathered[: _gather(contest, feature, column, lists, node)]
    else:
        entries = lists.entries[column["place"], lists.bounds[node, 0] : lists.bounds[node, 1]]
    _scan_entries(contest, feature, entries, column["missing_code"], lists)


@subroutine(inline=True)
def _gather(contest: Contest, feature: int, column: np.void, lists: Lists, node: int) -> int:
    """Fill `gathered` with a sparse column's entries at a node, and return their number.

    One entry stands for all the zeros, whose stats is left in `other_side`.
    """
    zeros, gathered, m = contest.other_side, contest.gathered, contest.state[0]["m"]
    for c in range(m + 2):
        zeros[c] = contest.node[c]
    n_stored = n_negative = 0
    for entry in lists.sparse[contest.starts[feature] : lists.sparse_bounds[node, 1]]:
        code, row = code_of(entry) - column["offset"], row_of(entry)
        if code >= column["n_codes"]:
            break
        is_negative = code < column["zero_code"]
        gathered[np.uint64(n_stored + 1 - is_negative)] = entry_of(code, row)
        weight = lists.weights[row] if contest.rules.weighted else 1
        zeros[contest.places[lists.y[row]]] -= weight
        zeros[m] -= weight
        n_stored, n_negative = n_stored + 1, n_negative + is_negative
    zeros[m + 1] -= n_stored
    gathered[n_negative] = entry_of(column["zero_code"], _ZEROS)
    if zeros[m + 1] == 0:
        for place in range(n_negative, n_stored):
            gathered[place] = gathered[place + 1]
    return n_stored + (zeros[m + 1] > 0)


@subroutine(inline=True)
def _scan_entries(
    contest: Contest, feature: int, entries: np.ndarray, missing_code: int, lists: Lists
) -> None:
    state, side, node = contest.state[0], contest.side, contest.node
    criterion, m = contest.rules.criterion, state["m"]
    if code_of(entries[0]) == code_of(entries[-1]):
        return
    n_present = len(entries)
    if code_of(entries[-1]) == missing_code:
        n_present = first_at_least(entries, 0, len(entries), missing_code)
    has_missing = int(n_present < len(entries))

    # Moving a row changes sqrt(numerator), or the information, by at most `rate` for each unit of
    # its weight. So after one poor split, many neighbours are ruled out without being scored.
    total = node[m]
    rate = math.log(total) + 1.0 if criterion == ENTROPY else 2.0 * total
    clear(side, m)
    left = n_left = 0
    for missing_left in range(1 + has_missing):
        missing_child = 1 - missing_left if has_missing else -1
        if missing_left:
            # The first pass ended with every present value on the left.
            for c in range(m):
                side[c] = node[c] - side[c]
            left, n_left = total - left, node[m + 1] - n_left
        ceiling, floor = math.inf, state["floor"]
        for place in range(n_present - 1 + has_missing - missing_left):
            weight, n_rows = _add_entry(contest, entries[place], lists)
            left += weight
            n_left += n_rows
            ceiling += rate * weight
            needed = floor * (floor if criterion == ENTROPY else float(left * (total - left)))
            if ceiling * ceiling < needed:
                continue
            low, high = code_of(entries[place]), code_of(entries[place + 1])
            if low == high:
                continue
            side[m], side[m + 1] = left, n_left
            if criterion == ENTROPY:
                gain = ceiling = candidate_gain(contest)
            else:
                squared = numerator(criterion, side, node, m)
                ceiling = math.sqrt(squared)
                if squared < needed:
                    continue
                gain = squared / float(left * (total - left))
            _propose(contest, feature, gain, low, high, missing_child)
            floor = state["floor"]


@subroutine(inline=True)
def _add_entry(contest: Contest, entry: np.uint64, lists: Lists) -> tuple[int, int]:
    """Add to the classes of `side`. Return the weight and the rows added."""
    row = row_of(entry)
    if row == _ZEROS:
        zeros, m = contest.other_side, contest.state[0]["m"]
        for c in range(m):
            contest.side[c] += zeros[c]
        return zeros[m], zeros[m + 1]
    weight = lists.weights[row] if contest.rules.weighted else 1
    contest.side[contest.places[lists.y[row]]] += weight
    return weight, 1


@subroutine(inline=True)
def _propose(
    contest: Contest, feature: int, gain: float, low: int, high: int, missing_child: int
) -> None:
    state = contest.state[0]
    verdict = challenge(contest, feature, gain)
    if verdict == WINS or (verdict == TIES and low < state["low"]):
        crown(contest, feature, gain)
        state["low"], state["high"], state["missing_child"] = low, high, missing_child
