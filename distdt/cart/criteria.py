"""Score a split, and compare two splits exactly.

A *stats* describes a set of rows as an int64 vector: with m classes present at the node, entries
0..m-1 are the weight of each class, entry m is their sum, and entry m+1 is the number of rows.
Without sample weights, each row weighs 1.

A node weighs N, n_c in class c. One side of a split weighs L, l_c in class c; the other weighs R.
With d_c = N l_c − L n_c, a split's *gain* is its score times a constant of the node:

    twoing    (Σ |d_c|)² / (L R)          score = gain / 4N²
    gini      Σ d_c² / (L R)              score = gain / N², the fall in Gini impurity
    entropy   N × information gain, nats  score = gain / (N ln 2), in bits

A gain is also the sum of a *term* for each side, less the term of the node. Cutting a side into
more parts never lowers that sum, which is what every bound here rests on.
"""

import functools
import math

import numpy as np

from distdt.compiled import frozen, kernel, subroutine

TWOING, GINI, ENTROPY = 0, 1, 2
CRITERIA = {"twoing": TWOING, "gini": GINI, "entropy": ENTROPY}

# Gains closer than this are compared in integers. Entropies, which are irrational, tie.
NEAR = 1e-11

# Up to this N, numerators are exact floats and unequal gains differ by more than a rounding.
_FLOATS_ARE_EXACT = 600

_TABULATED_WEIGHTS = 2**14

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


@kernel(allocates=False, inline=True)
def proxy_gain(criterion: int, side: np.ndarray, node: np.ndarray, m: int) -> float:
    """The gain of parting the stats `side` from the stats `node`. Neither part may be empty."""
    if criterion == ENTROPY:
        return _information(side, node, m)
    return numerator(criterion, side, node, m) / float(side[m] * (node[m] - side[m]))


@subroutine(inline=True)
def numerator(criterion: int, side: np.ndarray, node: np.ndarray, m: int) -> float:
    """Merit times L R, for Twoing and Gini."""
    total, weight = node[m], side[m]
    if criterion == TWOING:
        spread = 0
        for c in range(m):
            spread += abs(total * side[c] - weight * node[c])
        return float(spread) * float(spread)
    squares = 0.0
    for c in range(m):
        excess = float(total * side[c] - weight * node[c])
        squares += excess * excess
    return squares


@functools.cache
def x_log_x_table() -> np.ndarray:
    weights = np.arange(_TABULATED_WEIGHTS)
    return frozen(weights * np.log(weights.clip(1)))


@subroutine(inline=True)
def term_of(
    criterion: int,
    stats: np.ndarray,
    sign: int,
    other: np.ndarray,
    node: np.ndarray,
    m: int,
    x_log_x: np.ndarray,
) -> float:
    """The term of the part `stats + sign * other`, which may not be empty."""
    total, weight, term = node[m], stats[m] + sign * other[m], 0.0
    if criterion == ENTROPY:
        for c in range(m):
            term += _x_log_x(x_log_x, stats[c] + sign * other[c])
        return term - _x_log_x(x_log_x, weight)
    for c in range(m):
        excess = float(total * (stats[c] + sign * other[c]) - weight * node[c])
        term += abs(excess) if criterion == TWOING else excess * excess
    return (term * term if criterion == TWOING else term) / float(total * weight)


@subroutine(inline=True)
def _x_log_x(table: np.ndarray, weight: int) -> float:
    return table[np.uint64(weight)] if weight < len(table) else weight * math.log(weight)


@subroutine
def _information(side: np.ndarray, node: np.ndarray, m: int) -> float:
    total, left = node[m], side[m]
    information = 0.0
    for c in range(m):
        excess = float(total * side[c] - left * node[c])
        near, far = side[c], node[c] - side[c]
        on_left = near * math.log1p(excess / float(left * node[c])) if near else 0.0
        on_right = far * math.log1p(-excess / float((total - left) * node[c])) if far else 0.0
        information += on_left + on_right
    return information


@kernel(allocates=False, inline=True)
def score_of(criterion: int, gain: float, total: int) -> float:
    if criterion == ENTROPY:
        return gain / (total * math.log(2.0))
    return gain / (float(total) * float(total) * (4.0 if criterion == TWOING else 1.0))


@subroutine(inline=True)
def compare(
    criterion: int,
    gain: float,
    side: np.ndarray,
    rival_gain: float,
    rival_side: np.ndarray,
    node: np.ndarray,
    m: int,
) -> int:
    """1 if the first split is better, -1 if its rival is, and 0 on a true tie."""
    is_near = abs(gain - rival_gain) <= NEAR * rival_gain
    if is_near and criterion == ENTROPY:
        return 0
    if is_near and node[m] > _FLOATS_ARE_EXACT:
        return _compare_in_integers(criterion, side, rival_side, node, m)
    return int(gain > rival_gain) - int(gain < rival_gain)


@subroutine
def _compare_in_integers(
    criterion: int, side: np.ndarray, rival: np.ndarray, node: np.ndarray, m: int
) -> int:
    ours = _cross_product(criterion, side, rival[m], node, m)
    theirs = _cross_product(criterion, rival, side[m], node, m)
    return int(ours > theirs) - int(ours < theirs)


@subroutine
def _cross_product(
    criterion: int, side: np.ndarray, rival_weight: int, node: np.ndarray, m: int
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Our numerator times the rival's L R: 192 bits, highest word first. N is below 2³¹."""
    spread = high = low = np.uint64(0)
    for c in range(m):
        excess = np.uint64(abs(node[m] * side[c] - side[m] * node[c]))
        spread += excess
        square_high, square_low = _multiply(excess, excess)
        low += square_low
        high += square_high + np.uint64(low < square_low)
    if criterion == TWOING:
        high, low = _multiply(spread, spread)
    factor = np.uint64(rival_weight * (node[m] - rival_weight))
    carry, bottom = _multiply(low, factor)
    top, middle = _multiply(high, factor)
    middle += carry
    return top + np.uint64(middle < carry), middle, bottom


@subroutine
def _multiply(a: np.uint64, b: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The high and low words of a b."""
    a_high, a_low, b_high, b_low = a >> _HALF, a & _LOW_HALF, b >> _HALF, b & _LOW_HALF
    first = a_high * b_low + (a_low * b_low >> _HALF)
    second = a_low * b_high + (first & _LOW_HALF)
    return a_high * b_high + (first >> _HALF) + (second >> _HALF), a * b
