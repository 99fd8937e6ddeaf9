"""Split a table of many values by asking a solver about small ones.

Adding up the rows of a *group* of values gives a small table, whose splits are also the whole's.
A *walk* starts from clusters of values with like class shares. It then takes turns at two ways to
regroup, each of which keeps the sides apart, so that the split at hand is among the candidates:

- free the values that lose least by changing sides, and hold the rest of each side together;
- cluster each side anew.

The solver alone chooses sides. A walk takes its answer if that is better, and ends when both ways
have failed in a row. The best of several walks is the result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from distdt.cart.split.sampled.objective import Objective, gain_of, start_stats
from distdt.cart.split.sampled.problems import streams_of
from distdt.cart.split.tables import Tables
from distdt.compiled import kernel, poll_interrupt, subroutine
from distdt.hashing import random_fraction

_MOST_WALKS, _MOST_ROUNDS, _MOST_FAILURES = 8, 24, 2
_CLUSTERING_STEPS = 4
_APART = 1e6  # the distance between the sides, where class shares are at most 2 apart


@dataclass
class _Walk:
    stats: np.ndarray
    stream: np.ndarray  # one uint64
    right: np.ndarray
    gain: float = 0.0
    n_runs: int = 0
    n_failures: int = 0


def decompose(
    tables: Tables, solve: Callable[..., np.ndarray], width: int, objective: Objective, seed: int
) -> list[tuple[np.ndarray, int]]:
    """For each table, a side for each value, and how many small tables were solved."""
    walks: list[list[_Walk]] = []
    for stats, stream in zip(tables.each(), streams_of(tables, seed), strict=True):
        n_walks = min(1 + len(stats) // width, _MOST_WALKS)
        starts = np.random.SeedSequence(int(stream)).generate_state(n_walks, np.uint64)[:, None]
        walks.append([_Walk(stats, start, np.zeros(len(stats), np.uint8)) for start in starts])
    going = [walk for own in walks for walk in own]
    for turn in range(_MOST_ROUNDS):
        grouped = [
            _regroup(objective, it.stats, it.right, it.gain > 0 and turn % 2 == 1, width, it.stream)
            for it in going
        ]
        found = solve(Tables.of_stats([small for _, small in grouped]), seed=(seed + turn) % 2**63)
        for walk, (groups, _), z in zip(going, grouped, found.tolist(), strict=True):
            right = (z >> groups & 1).astype(np.uint8)
            gain = _gain(objective, walk.stats, right)
            walk.n_runs, walk.n_failures = walk.n_runs + 1, walk.n_failures + 1
            if gain > walk.gain:
                walk.right, walk.gain, walk.n_failures = right, gain, 0
        if not (going := [walk for walk in going if walk.n_failures < _MOST_FAILURES]):
            break
    bests = (max(own, key=lambda walk: walk.gain).right for own in walks)
    return [
        (right ^ right[0], sum(walk.n_runs for walk in own))
        for right, own in zip(bests, walks, strict=True)
    ]


@subroutine
def _add_sides(stats: np.ndarray, right: np.ndarray, node: np.ndarray, side: np.ndarray) -> None:
    start_stats(stats, node, side)
    for value in range(len(stats)):
        for column in range(len(side)):
            side[column] += right[value] * stats[value, column]


@kernel
def _gain(objective: Objective, stats: np.ndarray, right: np.ndarray) -> float:
    node, side = np.empty(stats.shape[1], np.int64), np.empty(stats.shape[1], np.int64)
    _add_sides(stats, right, node, side)
    return gain_of(objective, side, node)


@kernel
def _regroup(
    objective: Objective,
    stats: np.ndarray,
    right: np.ndarray,
    frees: bool,
    width: int,
    stream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each value's group, and the table of the groups: from 2 to `width`, none empty."""
    if frees:
        groups = _freed(objective, stats, right, width)
    else:
        groups = _clustered(stats, right, width, stream)
    numbers, small = np.zeros(width, np.int64), np.zeros((width, stats.shape[1]), np.int64)
    n_groups = 0
    for value in range(len(stats)):
        if value == len(stats) - 1 and n_groups == 1 and numbers[groups[value]]:
            groups[value] = (groups[value] + 1) % width  # all values are alike
        if not numbers[groups[value]]:
            numbers[groups[value]] = n_groups = n_groups + 1
        groups[value] = numbers[groups[value]] - 1
        for column in range(stats.shape[1]):
            small[groups[value], column] += stats[value, column]
    return groups, small[:n_groups]


@kernel
def _freed(objective: Objective, stats: np.ndarray, right: np.ndarray, width: int) -> np.ndarray:
    """Groups 0 and 1 stay on their sides. The others share out the values that are freed."""
    n_values, m = len(stats), stats.shape[1] - 2
    scratch = np.empty((3, m + 2), np.int64)
    node, side, moved = scratch[0], scratch[1], scratch[2]
    _add_sides(stats, right, node, side)
    gain, losses = gain_of(objective, side, node), np.empty(n_values)
    n_eager = np.zeros(2, np.int64)
    for value in range(n_values):
        for column in range(m + 2):
            moved[column] = side[column] + (1 - 2 * np.int64(right[value])) * stats[value, column]
        losses[value] = (gain - gain_of(objective, moved, node)) / stats[value, m]
        n_eager[right[value]] += losses[value] < 0
    n_slots = np.zeros(2, np.int64)
    larger = np.int64(n_eager[1] > n_eager[0])
    n_slots[larger], n_slots[1 - larger] = (width - 1) // 2, (width - 2) // 2
    groups, n_met = np.empty(n_values, np.int64), np.zeros(2, np.int64)
    for value in np.argsort(losses, kind="mergesort"):
        own = np.int64(right[value])
        slot = n_met[own] * n_slots[own] // max(n_eager[own], n_slots[own], 1)
        groups[value] = 2 + own * n_slots[0] + slot if slot < n_slots[own] else own
        n_met[own] += 1
    return groups


@kernel
def _clustered(stats: np.ndarray, right: np.ndarray, width: int, stream: np.ndarray) -> np.ndarray:
    """By weighted k-means on the class shares, seeded as in k-means++."""
    n_values, m = len(stats), stats.shape[1] - 2
    points = np.empty((n_values, m + 1))
    groups, distances = np.zeros(n_values, np.int64), np.empty(n_values)
    for value in range(n_values):
        for c in range(m):
            points[value, c] = stats[value, c] / stats[value, m]
        points[value, m], distances[value] = _APART * right[value], _APART**3
    for group in range(width):
        total = 0.0
        for value in range(n_values):
            total += stats[value, m] * distances[value]
        left, chosen = random_fraction(stream) * total, 0
        while chosen < n_values - 1 and (left := left - stats[chosen, m] * distances[chosen]) > 0:
            chosen += 1
        _join_nearer(points, points[chosen], group, distances, groups)
    for _ in range(_CLUSTERING_STEPS):
        poll_interrupt()
        weights, centres = np.zeros(width), np.zeros((width, m + 1))
        for value in range(n_values):
            weights[groups[value]] += stats[value, m]
            distances[value] = np.inf
            for c in range(m + 1):
                centres[groups[value], c] += stats[value, m] * points[value, c]
        for group in range(width):
            if weights[group]:
                for c in range(m + 1):
                    centres[group, c] /= weights[group]
                _join_nearer(points, centres[group], group, distances, groups)
    return groups


@subroutine
def _join_nearer(
    points: np.ndarray, centre: np.ndarray, group: int, distances: np.ndarray, groups: np.ndarray
) -> None:
    for value in range(len(points)):
        distance = 0.0
        for c in range(len(centre)):
            distance += (points[value, c] - centre[c]) ** 2
        if distance < distances[value]:
            distances[value], groups[value] = distance, group
