"""Score every test on a part, and bound what a tree that starts with it can cost.

Unlabelled, a test that cuts S into parts P scores E / cost, with E = Σ w(P) (|S| − |P|), the
weighted number of items that it rules out. With two outcomes and equal weights, that orders tests
as the paper does. Labelled, it scores minus the entropy that it leaves.
"""

import numpy as np

from distdt.compiled import subroutine
from distdt.identification.cells import UNKNOWN
from distdt.identification.search.bounds import (
    block_questions,
    find_blocks,
    least_nodes_cost,
    questions_after,
    sum_weights,
)
from distdt.identification.search.stacks import Entries, Rules, Scratch, Space


@subroutine
def count_ones(codes: np.ndarray, items: np.ndarray, ones: np.ndarray) -> None:
    for test in range(len(ones)):
        ones[test] = 0
    whole = len(items) & -4
    for place in range(0, whole, 4):
        a, b = codes[items[place]], codes[items[place + 1]]
        c, d = codes[items[place + 2]], codes[items[place + 3]]
        for test in range(len(ones)):
            ones[test] += np.int16(a[test] + b[test] + c[test] + d[test])
    for item in items[whole:]:
        row = codes[item]
        for test in range(len(ones)):
            ones[test] += row[test]


@subroutine(inline=True)
def largest_minority(ones: np.ndarray, size: int) -> int:
    most = np.int32(0)
    for test in range(len(ones)):
        most = max(most, min(ones[test], np.int32(size - ones[test])))
    return int(most)


@subroutine
def least_even_questions(balanced: np.ndarray, ones: np.ndarray, size: int) -> float:
    """Like L_s, but each test peels off items only once, and no more than its own minority."""
    side, total, n_used, n_able = largest_minority(ones, size), 0.0, 0, 0
    left, is_counted = size, False
    while 0 < 2 * side < left:
        if n_used < n_able:
            total, left, n_used = total + left + balanced[side], left - side, n_used + 1
            continue
        side, is_counted = side - is_counted, True
        low, high, n_able = np.int32(side), np.int32(size - side), 0
        for test in range(len(ones)):
            n_able += (ones[test] >= low) & (ones[test] <= high)
    return total + balanced[left]


@subroutine(inline=True)
def bound_plain(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void, ones: np.ndarray
) -> float:
    """Bound each test by the blocks as it would cut them, and return the part's own bound.

    Each block has its own largest minority, which makes this sharper than `part_bound`.
    """
    bounds, below, start = scratch.bounds, scratch.sums[2], part["start"]
    for test in range(len(ones)):
        bounds[test] = space.costs[test] * part["weight"]
    if not rules.is_separable:
        return 0.0
    if rules.is_weighted:
        sum_weights(space, rules, entries, scratch, part)
    total = 0.0
    for block in scratch.blocks[: find_blocks(rules, entries, scratch.blocks, part)]:
        size, counts = block["end"] - block["first"], ones
        if size < part["size"]:
            counts = scratch.tallies[0, : len(ones)]
            items = entries.items[start + block["first"] : start + block["end"]]
            count_ones(space.codes, items, counts)
        minority = largest_minority(counts, size)
        total += block["layer"] * block_questions(space, rules, scratch, block, minority)
        for side in range(minority + 1):
            questions = questions_after(space.balanced, size, side, minority)
            below[side] = below[size - side] = block["layer"] * rules.least_weight * questions
        for test in range(len(ones)):
            bounds[test] += below[np.uint32(counts[test])]
    return total


@subroutine(inline=True)
def score_plain(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void, ones: np.ndarray
) -> None:
    size, weight, costs = part["size"], part["weight"], space.costs
    if not rules.is_weighted:
        for test in range(len(ones)):
            pairs = np.float64(ones[test]) * np.float64(np.int32(size - ones[test]))
            scratch.scores[test] = pairs / costs[test] if pairs > 0 else -np.inf
        return
    heavy = scratch.sums[1, : len(ones)]
    for test in range(len(ones)):
        heavy[test] = 0.0
    for item in entries.items[part["start"] : part["start"] + size]:
        row, item_weight = space.codes[item], space.weights[item]
        for test in range(len(ones)):
            heavy[test] += item_weight * row[test]
    for test in range(len(ones)):
        ruled_out = heavy[test] * (size - ones[test]) + (weight - heavy[test]) * ones[test]
        scratch.scores[test] = ruled_out / costs[test] if 0 < ones[test] < size else -np.inf


@subroutine(inline=True)
def score_by_outcome(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void
) -> None:
    """For few outcomes: one pass for each, over all tests at once."""
    n_tests, size = len(space.costs), part["size"]
    unknown, counts, fewest = scratch.tallies[0], scratch.tallies[1], scratch.tallies[2]
    shared, weights = scratch.sums[0], scratch.sums[1]
    scores, bounds = scratch.scores, scratch.bounds
    _tally(space, rules, entries, part, np.int16(UNKNOWN), unknown, shared)
    for test in range(n_tests):
        shared[test] /= space.n_outcomes[test]
        scores[test], bounds[test], fewest[test] = 0.0, 0.0, size
    for outcome in range(rules.most_outcomes):
        _tally(space, rules, entries, part, np.int16(outcome), counts, weights)
        for test in range(n_tests):
            left = counts[test] + unknown[test] if outcome < space.n_outcomes[test] else 0
            scores[test] += (weights[test] + shared[test]) * (size - left) if left else 0.0
            fewest[test] = min(fewest[test], left if left else size)
        if not rules.has_unknown:
            for test in range(n_tests):
                bounds[test] += space.balanced[np.uint32(counts[test])]
    for test in range(n_tests):
        _finish_coded(space, rules, scratch, part, test, fewest[test])


@subroutine(inline=True)
def _tally(
    space: Space,
    rules: Rules,
    entries: Entries,
    part: np.void,
    code: np.int16,
    counts: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Write the number and the weight of the items that have this code, for each test."""
    for test in range(len(space.costs)):
        counts[test], weights[test] = 0, 0.0
    for place in range(part["start"], part["start"] + part["size"]):
        item = entries.items[place]
        weight = space.weights[item] * (entries.shares[place] if rules.has_unknown else 1.0)
        row = space.codes[item]
        for test in range(len(row)):
            counts[test] += row[test] == code
            weights[test] += weight if row[test] == code else 0.0


@subroutine(inline=True)
def _finish_coded(
    space: Space, rules: Rules, scratch: Scratch, part: np.void, test: int, fewest: int
) -> None:
    """Turn E into the score, and the children's questions into the bound."""
    cost, unit = space.costs[test], rules.least_cost * rules.least_weight * rules.is_separable
    scratch.scores[test] = scratch.scores[test] / cost if fewest < part["size"] else -np.inf
    scratch.bounds[test] = cost * part["weight"] + unit * scratch.bounds[test]


@subroutine(inline=True)
def score_by_test(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void
) -> None:
    """The same for many outcomes, a test at a time."""
    start, size = part["start"], part["size"]
    counts, weights, item_weights = scratch.tallies[0], scratch.sums[0], scratch.sums[1]
    items = entries.items[start : start + size]
    for place in range(size):
        share = entries.shares[start + place] if rules.has_unknown else 1.0
        item_weights[place] = space.weights[items[place]] * share
    for test in range(len(space.costs)):
        n_outcomes = space.n_outcomes[test]
        for slot in range(n_outcomes + 1):  # slot 0 is for UNKNOWN
            counts[slot], weights[slot] = 0, 0.0
        for place in range(size):
            own = np.uint32(space.codes[np.uint32(items[place]), test] - UNKNOWN)
            counts[own] += 1
            weights[own] += item_weights[place]
        unknown, ruled_out, questions, fewest = counts[0], 0.0, 0.0, size
        for slot in range(1, n_outcomes + 1):
            left = counts[slot] + unknown
            ruled_out += (weights[slot] + weights[0] / n_outcomes) * (size - left)
            questions += space.balanced[left]
            fewest = min(fewest, left) if left else fewest
        scratch.scores[test], scratch.bounds[test] = ruled_out, questions
        _finish_coded(space, rules, scratch, part, test, fewest)


@subroutine(inline=True)
def score_labelled(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void, depth: int
) -> None:
    """Tests have two outcomes, and the items of one label are adjacent."""
    n_tests, size = len(space.costs), part["size"]
    items = entries.items[part["start"] : part["start"] + size]
    left, right = scratch.tallies[0, :n_tests], scratch.tallies[1, :n_tests]
    all_left, all_right = scratch.tallies[2, :n_tests], scratch.tallies[3, :n_tests]
    scores, leaves = scratch.scores, scratch.bounds
    for test in range(n_tests):
        left[test] = right[test] = all_left[test] = all_right[test] = 0
        scores[test] = leaves[test] = 0.0
    for place in range(size):
        row = space.codes[items[place]]
        for test in range(n_tests):
            left[test] += row[test] != 1
            right[test] += row[test] != 0
        if place + 1 == size or space.labels[items[place + 1]] != space.labels[items[place]]:
            for test in range(n_tests):
                scores[test] += space.x_log_x[left[test]] + space.x_log_x[right[test]]
                leaves[test] += (left[test] > 0) + (right[test] > 0)
                all_left[test] += left[test]
                all_right[test] += right[test]
                left[test] = right[test] = 0
    for test in range(n_tests):
        scores[test] -= space.x_log_x[all_left[test]] + space.x_log_x[all_right[test]]
        if not 0 < min(all_left[test], all_right[test]) < size:
            scores[test] = -np.inf
        scratch.bounds[test] = least_nodes_cost(rules, int(leaves[test]) - 1, depth)
