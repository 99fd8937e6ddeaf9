"""The objective f(z): for every z, as a quadratic surrogate, and for the samples alone.

f is a split's proxy gain (see `criteria`), and 0 when a side is too small for a leaf.
`stats[problem, value, :]` is a batch, as problems.py describes.
"""

from typing import Any, NamedTuple

import numpy as np

from distdt.cart.criteria import NEAR, TWOING, compare, proxy_gain
from distdt.cart.rules import Rules
from distdt.compiled import kernel, poll_interrupt, subroutine, trailing_zeros
from distdt.engine import SERIAL, Engine

BLOCK = 512  # outcomes scored together: four arrays of them fit the first-level cache
PART = 1 << 20  # outcomes in one task

# The surrogate's guess at a good split's gain, as a share of Σ|J|; chosen on synthetic tables.
BALANCE = 0.7

Scored = tuple[int, float, np.ndarray]  # a z, its gain, and the stats of one side


class Objective(NamedTuple):
    criterion: int
    min_leaf: int = 1  # rows
    min_leaf_weight: int = 0

    @classmethod
    def of(cls, rules: Rules) -> "Objective":
        return cls(rules.criterion, rules.min_leaf, rules.min_leaf_weight)

    def of_all(self, stats: np.ndarray, engine: Engine) -> np.ndarray:
        """`f[problem, z // 2]` for every z with bit 0 clear. The engine must share memory."""
        gains = np.empty((len(stats), 1 << (stats.shape[1] - 1)))
        fill = _fill_twoing if self.criterion == TWOING else _fill_any
        size = min(PART, gains.shape[1])
        threads = engine if size < gains.shape[1] else SERIAL
        list(threads.map(fill, range(0, gains.shape[1], size), shared=(self, stats, gains, size)))
        return gains

    def best_of(self, stats: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best of each row of `z[problem, :]`, the lowest on a true tie, and its gain.

        Both are 0 where no z has any gain.
        """
        best, gains = np.zeros(len(z), np.int64), np.zeros(len(z))
        _keep_best(self, stats, z, best, gains)
        return best, gains

    def best_among_all(self, stats: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`best_of` every z, given `of_all`. This is for judging a solver; none may call it."""
        tops = gains.max(axis=1, keepdims=True)
        problems, outcomes = np.nonzero(gains > tops * (1 - NEAR))
        places = np.arange(len(problems)) - np.searchsorted(problems, problems)
        contenders = np.zeros((len(gains), places.max(initial=0) + 1), np.int64)
        contenders[problems, places] = 2 * outcomes
        return self.best_of(stats, contenders)


def surrogate_couplings(stats: np.ndarray) -> np.ndarray:
    """J[problem, i, j] such that Σ J_ij s_i s_j, over spins s = ±1, follows Twoing.

    With d_ic = N x_ic − n_i n_c and D_c = Σ_i d_ic s_i, Twoing is (Σ|D_c|)² / (1 − b²) up to a
    constant, where b = Σ_i s_i n_i / N is the imbalance. Two steps make it quadratic:

    - (Σ|D_c|)² <= Σw_c · ΣD_c²/w_c, with equality when w_c follows |D_c|. So w_c is the root mean
      square of D_c over all splits.
    - The ratio Q / (1 − b²) exceeds λ exactly where Q + λb² does (Dinkelbach, 1967), and λ is a
      guess from the size of the couplings.
    """
    sizes, classes = stats[:, :, -2], stats[:, :, :-2]
    total = sizes.sum(axis=1, keepdims=True)
    couplings = np.zeros((*sizes.shape, sizes.shape[1]))
    for counts in np.moveaxis(classes, 2, 0):
        excess = (total * counts - sizes * counts.sum(axis=1, keepdims=True)).astype(np.float64)
        typical = np.sqrt((excess**2).sum(axis=1, keepdims=True)).clip(1)
        couplings += excess[:, :, None] * excess[:, None, :] / typical[:, :, None]
    shares, guess = sizes / total, BALANCE * abs(couplings).sum(axis=2).sum(axis=1)
    return couplings + guess[:, None, None] * (shares[:, :, None] * shares[:, None, :])


@subroutine
def start_stats(table: np.ndarray, node: np.ndarray, side: np.ndarray) -> None:
    """Write the node's stats, and those of z = 0."""
    for column in range(len(node)):
        node[column] = side[column] = 0
        for value in range(len(table)):
            node[column] += table[value, column]


@subroutine
def move(table: np.ndarray, old_z: int, z: int, side: np.ndarray) -> None:
    """Turn the stats of `old_z` into those of `z`."""
    changed = old_z ^ z
    while changed:
        value = trailing_zeros(changed)
        sign = 2 * (z >> value & 1) - 1
        for column in range(len(side)):
            side[column] += sign * table[value, column]
        changed &= changed - 1


@subroutine(inline=True)
def _is_due(split: int, n_classes: int) -> bool:
    """Whether enough splits have been scored to let Ctrl-C through."""
    mask = 2**20 - 1 if n_classes < 64 else 2**13 - 1
    return split & mask == mask


@subroutine
def gain_of(objective: Objective, side: np.ndarray, node: np.ndarray) -> float:
    m = len(node) - 2
    fewer, lighter = min(side[m + 1], node[m + 1] - side[m + 1]), min(side[m], node[m] - side[m])
    if fewer < objective.min_leaf or lighter < max(objective.min_leaf_weight, 1):
        return 0.0
    return proxy_gain(objective.criterion, side, node, m)


@subroutine(inline=True)
def is_new_best(objective: Objective, node: np.ndarray, new: Scored, best: Scored) -> bool:
    """The lower z wins a true tie. If the new split wins, its stats replace the best's."""
    (z, gain, side), (best_z, best_gain, best_side) = new, best
    order = int(gain > 0)
    if order and best_z:
        order = compare(objective.criterion, gain, side, best_gain, best_side, node, len(node) - 2)
    wins = order > 0 or (order == 0 and gain > 0 and z < best_z)
    for column in range(len(node) if wins else 0):
        best_side[column] = side[column]
    return wins


@kernel
def _keep_best(
    objective: Objective, stats: np.ndarray, shots: np.ndarray, best: np.ndarray, gains: np.ndarray
) -> None:
    scratch = np.empty((3, stats.shape[2]), np.int64)
    node, side, best_side, m = scratch[0], scratch[1], scratch[2], stats.shape[2] - 2
    for i in range(len(stats)):
        start_stats(stats[i], node, side)
        old_z = 0
        for place in range(shots.shape[1]):
            z = shots[i, place]
            if _is_due(place, m):
                poll_interrupt()
            if not z:
                continue
            move(stats[i], old_z, z, side)
            old_z, gain = z, gain_of(objective, side, node)
            if is_new_best(objective, node, (z, gain, side), (best[i], gains[i], best_side)):
                best[i], gains[i] = z, gain


@kernel
def _fill_any(
    objective: Objective, stats: np.ndarray, gains: np.ndarray, span: int, start: int
) -> None:
    """Write one part of each problem's `gains`."""
    node, side = np.empty(stats.shape[2], np.int64), np.empty(stats.shape[2], np.int64)
    for i in range(len(stats)):
        start_stats(stats[i], node, side)
        for k in range(start, start + span):
            if _is_due(k, stats.shape[2]):
                poll_interrupt()
            move(stats[i], 2 * k - 2 if k > start else 0, 2 * k, side)
            gains[i, k] = gain_of(objective, side, node)


@kernel
def _fill_twoing(
    objective: Objective, stats: np.ndarray, gains: np.ndarray, span: int, start: int
) -> None:
    """`_fill_any` for Twoing, a block at a time and class by class, in loops that vectorise."""
    m, stop = stats.shape[2] - 2, start + span
    node, side, sums = np.empty(m + 2, np.int64), np.empty(m + 2, np.int64), np.empty((3, BLOCK))
    plain: Any = np.int64(1), np.int64(0)  # literals would have the callee compiled again
    size = min(BLOCK, stop - start)
    min_leaf, min_weight = objective.min_leaf, max(objective.min_leaf_weight, 1)
    excess, weight, rows = sums[0, :size], sums[1, :size], sums[2, :size]
    for i in range(len(stats)):
        table = stats[i]
        start_stats(table, node, side)
        for first in range(start, stop, size):
            move(table, 2 * (first - size) if first > start else 0, 2 * first, side)
            if first > start and _is_due(first - 1, m):
                poll_interrupt()
            block = gains[i, first : first + size]
            for j in range(size):
                block[j] = 0.0
            for c in range(m):
                _subset_sums(table, side, c, (node[m], node[c]), excess)
                for j in range(size):
                    block[j] += abs(excess[j])
            _subset_sums(table, side, m, plain, weight)
            _subset_sums(table, side, m + 1, plain, rows)
            total, n_rows = float(node[m]), float(node[m + 1])
            for j in range(size):
                product = weight[j] * (total - weight[j])
                is_valid = (rows[j] >= min_leaf) & (rows[j] <= n_rows - min_leaf)
                is_valid &= (weight[j] >= min_weight) & (weight[j] <= total - min_weight)
                block[j] = block[j] * block[j] / product if is_valid else 0.0


@subroutine
def _subset_sums(
    table: np.ndarray, side: np.ndarray, column: int, factors: tuple[int, int], sums: np.ndarray
) -> None:
    """With factors (a, b): a · stats[column] − b · weight, for `side` and the values in z = 2j."""
    m, (a, b) = len(side) - 2, factors
    sums[0] = a * side[column] - b * side[m]
    known, value = 1, 1
    while known < len(sums):
        step = float(a * table[value, column] - b * table[value, m])
        doubled = sums[known:]
        for j in range(known):
            doubled[j] = sums[j] + step
        known, value = 2 * known, value + 1
