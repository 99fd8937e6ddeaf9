"""Score a split, bound many scores at once, and compare two splits exactly.

The *stats* of a set of rows are an int64 vector: with m classes present at the node, entries
0..m-1 are the weight of each class, entry m is their sum, and entry m+1 is the number of rows.
Without sample weights, each row weighs 1.

A node weighs N, n_c in class c. One side of a split weighs L, l_c in class c; the other weighs R.
With d_c = N l_c − L n_c, a split's *proxy gain* is its score times a constant of the node:

    twoing    (Σ |d_c|)² / (L R)          score = gain / 4N²
    gini      Σ d_c² / (L R)              score = gain / N², the fall in Gini impurity
    entropy   N × information gain, nats  score = gain / (N ln 2), in bits

A gain is also the sum of a *term* for each side, less the term of the node. Cutting a side into
more parts never lowers that sum, which is what every bound here rests on.

A criterion is defined by `proxy_gain` and `score_of`. All the rest only saves time, and rules
nothing out for a criterion that it does not know.
"""

import functools
import math

import numpy as np

from distdt.compiled import frozen, kernel, subroutine

TWOING, GINI, ENTROPY = 0, 1, 2
CRITERIA = {"twoing": TWOING, "gini": GINI, "entropy": ENTROPY}

# Gains closer than this are compared in integers. Irrational ones, such as entropies, tie.
NEAR = 1e-11

# Up to this N, numerators are exact floats and unequal gains differ by more than a rounding.
_FLOATS_ARE_EXACT = 600

_TABULATED_WEIGHTS = 2**14
_ROUNDING = 1e-9  # far above the relative error of a sum of terms

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


@kernel(allocates=False, inline=True)
def proxy_gain(criterion: int, side: np.ndarray, node: np.ndarray, m: int) -> float:
    """Of parting the rows of `side` from the others of `node`. Neither part may be empty."""
    if criterion == ENTROPY:
        return _information(side, node, m)
    return numerator(criterion, side, node, m) / float(side[m] * (node[m] - side[m]))


@kernel(allocates=False, inline=True)
def score_of(criterion: int, gain: float, total: int) -> float:
    if criterion == ENTROPY:
        return gain / (total * math.log(2.0))
    return gain / (float(total) * float(total) * (4.0 if criterion == TWOING else 1.0))


@subroutine(inline=True)
def is_rational(criterion: int) -> bool:
    """Whether the gain is `numerator` over L R."""
    return criterion in (TWOING, GINI)


@subroutine(inline=True)
def is_two_class_gain(criterion: int) -> bool:
    """Whether the gain is the greatest two-class Gini gain over all groupings of the classes."""
    return criterion == TWOING


@subroutine(inline=True)
def slope(criterion: int, total: int) -> float:
    """The most that moving one unit of weight adds to sqrt(`numerator`), or else to the gain."""
    if criterion == ENTROPY:
        return math.log(total) + 1.0
    return 2.0 * total if is_rational(criterion) else math.inf


@subroutine(inline=True)
def numerator(criterion: int, side: np.ndarray, node: np.ndarray, m: int) -> float:
    """The gain times L R."""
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
    """The term of the part `stats + sign * other`, which may not be empty; rounded up."""
    total, weight, term = node[m], stats[m] + sign * other[m], 0.0
    if criterion == ENTROPY:
        for c in range(m):
            term += _x_log_x(x_log_x, stats[c] + sign * other[c])
        return term - _x_log_x(x_log_x, weight)
    if not is_rational(criterion):
        return math.inf
    for c in range(m):
        excess = float(total * (stats[c] + sign * other[c]) - weight * node[c])
        term += abs(excess) if criterion == TWOING else excess * excess
    return (term * term if criterion == TWOING else term) / float(total * weight) * (1 + _ROUNDING)


@subroutine(inline=True)
def base_of(criterion: int, node: np.ndarray, m: int, x_log_x: np.ndarray) -> float:
    """What makes a gain that is never too low, when it is added to the terms of the parts."""
    if criterion != ENTROPY:
        return 0.0
    return _ROUNDING * node[m] - term_of(criterion, node, 0, node, node, m, x_log_x)


@subroutine(inline=True)
def has_quick_terms(criterion: int, total: int) -> bool:
    """Whether two terms cost much less than a gain, as they do when they take no logarithm."""
    return criterion == ENTROPY and total < _TABULATED_WEIGHTS


@subroutine
def fill_cell_bounds(
    criterion: int,
    node: np.ndarray,
    classes: np.ndarray,
    histogram: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Write the term and the weight of each of the histogram's first cells.

    No gain exceeds the sum of a column's terms. A side's d is the sum of its values' d, so by
    Cauchy-Schwarz its gain is at most Σ |d_v|² / (N n_v). For entropy, that sum with d_c² divided
    by n_c is the chi-squared statistic, which is at least the information. All columns are done at
    once, in vector loops.
    """
    total = float(node[len(classes)])
    start = 0.0 if is_rational(criterion) or criterion == ENTROPY else math.inf
    for cell in range(len(terms)):
        terms[cell], weights[cell] = start, 0.0
    for c in classes:
        cells = histogram[c]
        for cell in range(len(terms)):
            weights[cell] += cells[cell]
    for c in range(len(classes)):
        cells, in_class = histogram[classes[c]], float(node[c])
        scale = 1 / in_class if criterion == ENTROPY else 1.0
        rounding = 1e-15 * total
        for cell in range(len(terms)):
            excess = abs(total * cells[cell] - weights[cell] * in_class) + rounding * cells[cell]
            terms[cell] += excess if criterion == TWOING else excess * excess * scale
    for cell in range(len(terms)):
        squared = terms[cell] * terms[cell] if criterion == TWOING else terms[cell]
        terms[cell] = squared / (total * (1 - _ROUNDING) * max(weights[cell], 1.0))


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
    if is_near and not is_rational(criterion):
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
