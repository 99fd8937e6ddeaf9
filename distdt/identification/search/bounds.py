"""Lower bounds on what a part's tree can cost."""

import numpy as np

from distdt.compiled import kernel, subroutine
from distdt.identification.search.layout import Entries, Rules, Scratch, Space


@kernel
def balanced_table(largest: int, fan: int) -> np.ndarray:
    """B(k) for k up to `largest`: the least total depth of k leaves, `fan` children a node."""
    table = np.zeros(largest + 1)
    level, full, room = 0, 1, 0  # the deepest full level, its size, and space in the last node
    for size in range(2, largest + 1):
        table[size] = table[size - 1] + level + 1
        if room == 0:  # a leaf moves down to make a new node
            table[size] += 1
            room = fan - 1
        room -= 1
        if size == full * fan:
            level, full = level + 1, size
    return table


@kernel(allocates=False, inline=True)
def least_questions(balanced: np.ndarray, size: int, minority: int) -> float:
    """L_s(k): the same, when no test has more than s = `minority` items on its smaller side.

    L_s is convex, so it is best to peel off s items at a time until at most 2s are left.
    `balanced` holds B up to there.
    """
    if size <= 2 * minority:
        return balanced[size]
    steps = np.int64((size - minority - 1) / minority)
    on_the_way = steps * size - minority * (steps * (steps - 1) >> 1)
    return on_the_way + steps * balanced[minority] + balanced[size - steps * minority]


@subroutine(inline=True)
def least_nodes_cost(rules: Rules, n_nodes: int, depth: int) -> float:
    """The least that a labelled subtree with so many inner nodes costs at this depth."""
    price = rules.node_price + rules.depth_price * depth
    return n_nodes * price + rules.depth_price * max(n_nodes - 1, 0)


@subroutine(inline=True)
def part_bound(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void, minority: int
) -> float:
    """For an unlabelled part of two items or more."""
    start, size = part["start"], part["size"]
    if not rules.is_separable:
        return 0.0
    weights, spreads = scratch.sums[0], scratch.sums[1]
    if rules.is_weighted:
        weights[0] = spreads[0] = 0.0
        for place in range(size):
            item = entries.items[start + place]
            weight, spread = space.weights[item], space.spreads[item]
            if rules.has_unknown and entries.shares[start + place] < 1:
                weight *= entries.shares[start + place]
                spread = weight * np.log2(weight)
            weights[place + 1], spreads[place + 1] = (
                weights[place] + weight,
                spreads[place] + spread,
            )
    if not rules.is_layered:
        return rules.least_cost * _questions(space, rules, scratch, 0, size, minority)

    # Items that agree on every test cheaper than c can be parted only by tests that cost c or
    # more. So slice the costs into layers: each is paid for all the questions that its runs of
    # agreeing items need. Gaps 1 3 3 1 give 1 x (all five items) + 2 x (the middle three).
    levels, firsts = scratch.sums[2], scratch.runs
    levels[0], top, total = 0.0, 0, 0.0
    for place in range(1, size + 1):
        gap = entries.gaps[start + place] if place < size else 0.0
        first = place - 1
        while levels[top] > gap:
            first = firsts[top]
            layer = levels[top] - max(gap, levels[top - 1])
            total += layer * _questions(space, rules, scratch, first, place, minority)
            top -= 1
        if levels[top] < gap:
            top += 1
            levels[top], firsts[top] = gap, first
    return total


@subroutine(inline=True)
def _questions(
    space: Space, rules: Rules, scratch: Scratch, first: int, end: int, minority: int
) -> float:
    """The least weighted number of questions for a run of two items or more."""
    size = end - first
    evenly = rules.least_weight * least_questions(space.balanced, size, minority)
    if not rules.is_weighted:
        return evenly
    weight = scratch.sums[0, end] - scratch.sums[0, first]
    entropy = weight * np.log2(weight) - (scratch.sums[1, end] - scratch.sums[1, first])
    # Weight above the least still faces one question. A NaN entropy, of no weight, loses.
    bound = evenly + weight - size * rules.least_weight
    by_entropy = entropy / np.log2(rules.most_outcomes)
    return by_entropy if by_entropy > bound else bound
