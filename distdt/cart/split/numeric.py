"""Propose the splits of a real column, from its table or from its rows in sorted order.

The first pass keeps missing values on the right, and ends by parting them from all the rest. If
there are any, a second pass has them on the left. Of tied splits the lowest threshold wins, and at
one threshold the first pass. Both scans write the stats of their candidate's `left` side.
"""

import math
from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import is_rational, numerator, slope
from distdt.cart.layout import Lists, code_of, entry_of, first_at_least, row_of
from distdt.cart.split.best import (
    TIES,
    WINS,
    Best,
    Node,
    Table,
    add,
    clear,
    compare_to_best,
    gain_of,
    set_best,
)
from distdt.compiled import subroutine

_ZEROS = np.uint64(2**32 - 1)  # in place of a row: all of a sparse column's zeros


class SortedColumn(NamedTuple):
    """A real column's rows at the node."""

    feature: int
    missing_code: int
    entries: np.ndarray
    zeros: np.ndarray  # the stats of the entry for a sparse column's zeros


@subroutine(inline=True)
def scan_table(node: Node, table: Table, missing_code: int, left: np.ndarray, best: Best) -> None:
    codes, last = table.codes, len(table.codes) - 1
    has_missing = int(codes[last] == missing_code)
    for missing_left in range(1 + has_missing):
        clear(left, node.m)
        if missing_left:
            add(left, 1, table.stats[last], node.m)
        missing_child = 1 - missing_left if has_missing else -1
        for value in range(last - missing_left):
            add(left, 1, table.stats[np.uint64(value)], node.m)
            gain, gap = (
                gain_of(node, left, best.state["min_gain"]),
                (codes[value], codes[value + 1]),
            )
            _propose(node, table.feature, left, gain, gap, missing_child, best)


@subroutine(inline=True)
def gather_sparse(
    node: Node, column: np.void, stored: np.ndarray, lists: Lists, into: SortedColumn
) -> int:
    """Write the column's entries, with which `stored` starts, and return their number."""
    m, zeros, gathered = node.m, into.zeros, into.entries
    for c in range(m + 2):
        zeros[c] = node.stats[c]
    n_stored = n_negative = 0
    for entry in stored:
        code, row = code_of(entry) - column["offset"], row_of(entry)
        if code >= column["n_codes"]:
            break
        is_negative = code < column["zero_code"]
        gathered[np.uint64(n_stored + 1 - is_negative)] = entry_of(code, row)
        weight = lists.weights[row] if node.rules.weighted else 1
        zeros[node.places[lists.y[row]]] -= weight
        zeros[m] -= weight
        n_stored, n_negative = n_stored + 1, n_negative + is_negative
    zeros[m + 1] -= n_stored
    gathered[n_negative] = entry_of(column["zero_code"], _ZEROS)
    if zeros[m + 1] == 0:
        for place in range(n_negative, n_stored):
            gathered[place] = gathered[place + 1]
    return n_stored + (zeros[m + 1] > 0)


@subroutine(inline=True)
def scan_sorted(
    node: Node, column: SortedColumn, lists: Lists, left: np.ndarray, best: Best
) -> None:
    entries, criterion, m, whole = column.entries, node.rules.criterion, node.m, node.stats
    if code_of(entries[0]) == code_of(entries[-1]):
        return
    n_present = len(entries)
    if code_of(entries[-1]) == column.missing_code:
        n_present = first_at_least(entries, 0, len(entries), column.missing_code)
    has_missing = int(n_present < len(entries))

    # A row changes the gain only so much. So after one poor split, many neighbours are ruled out
    # without being scored.
    total, rate = whole[m], slope(criterion, whole[m])
    clear(left, m)
    on_left = n_left = 0
    for missing_left in range(1 + has_missing):
        missing_child = 1 - missing_left if has_missing else -1
        if missing_left:
            # The first pass ended with every present value on the left.
            for c in range(m):
                left[c] = whole[c] - left[c]
            on_left, n_left = total - on_left, whole[m + 1] - n_left
        bound, min_gain = math.inf, best.state["min_gain"]
        for place in range(n_present - 1 + has_missing - missing_left):
            weight, n_rows = _add_entry(node, entries[place], column.zeros, lists, left)
            on_left += weight
            n_left += n_rows
            bound += rate * weight
            product = float(on_left * (total - on_left))
            needed = min_gain * (product if is_rational(criterion) else min_gain)
            if bound * bound < needed:
                continue
            gap = code_of(entries[place]), code_of(entries[place + 1])
            if gap[0] == gap[1]:
                continue
            left[m], left[m + 1] = on_left, n_left
            if is_rational(criterion):
                squared = numerator(criterion, left, whole, m)
                bound = math.sqrt(squared)
                if squared < needed:
                    continue
                gain = squared / product
            else:
                gain = bound = gain_of(node, left, min_gain)
            _propose(node, column.feature, left, gain, gap, missing_child, best)
            min_gain = best.state["min_gain"]


@subroutine(inline=True)
def _add_entry(
    node: Node, entry: np.uint64, zeros: np.ndarray, lists: Lists, left: np.ndarray
) -> tuple[int, int]:
    """Add to the classes of `left`. Return the weight and the rows added."""
    row = row_of(entry)
    if row == _ZEROS:
        for c in range(node.m):
            left[c] += zeros[c]
        return zeros[node.m], zeros[node.m + 1]
    weight = lists.weights[row] if node.rules.weighted else 1
    left[node.places[lists.y[row]]] += weight
    return weight, 1


@subroutine(inline=True)
def _propose(
    node: Node,
    feature: int,
    left: np.ndarray,
    gain: float,
    gap: tuple[int, int],
    missing_child: int,
    best: Best,
) -> None:
    state, verdict = best.state, compare_to_best(node, feature, left, gain, best)
    if verdict == WINS or (verdict == TIES and gap[0] < state["low"]):
        set_best(node, feature, left, gain, best)
        state["low"], state["high"], state["missing_child"] = gap[0], gap[1], missing_child
