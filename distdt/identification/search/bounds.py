"""Lower bounds on what a part's tree can cost."""

import numpy as np

from distdt.compiled import kernel, subroutine
from distdt.identification.search.stacks import Entries, Rules, Scratch, Space


@kernel
def balanced_table(largest: int, arity: int) -> np.ndarray:
    """B(k) for k up to `largest`: the least total depth of k leaves, `arity` children a node."""
    table = np.zeros(largest + 1)
    level, full, room = 0, 1, 0  # the deepest full level, its size, and space in the last node
    for size in range(2, largest + 1):
        table[size] = table[size - 1] + level + 1
        if room == 0:  # a leaf moves down to make a new node
            table[size] += 1
            room = arity - 1
        room -= 1
        if size == full * arity:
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
def questions_after(balanced: np.ndarray, size: int, side: int, minority: int) -> float:
    """The least questions that remain once `side` of the items are parted from the rest."""
    return balanced[side] + least_questions(balanced, size - side, minority)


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
    if not rules.is_separable:
        return 0.0
    if rules.is_weighted:
        sum_weights(space, rules, entries, scratch, part)
    total = 0.0
    for block in scratch.blocks[: find_blocks(rules, entries, scratch.blocks, part)]:
        total += block["layer"] * block_questions(space, rules, scratch, block, minority)
    return total


@subroutine(inline=True)
def find_blocks(rules: Rules, entries: Entries, blocks: np.ndarray, part: np.void) -> int:
    """List the part's blocks of agreeing items, the whole part last, and return their number.

    Items that agree on every test cheaper than c can be parted only by tests that cost c or more.
    So slice the costs into layers: each is paid for all the questions that its blocks need. The
    gaps 1 3 3 1 give a layer of 1 for all five items, and one of 2 for the middle three.
    """
    start, size = part["start"], part["size"]
    if not rules.is_layered:
        blocks[0]["first"], blocks[0]["end"], blocks[0]["layer"] = 0, size, rules.least_cost
        return 1
    blocks[0]["level"], top, n_blocks = -1.0, 0, 0
    for place in range(1, size + 1):
        gap = entries.gaps[start + place] if place < size else -1.0
        first = place - 1
        while blocks[top]["level"] > gap:
            first, block = blocks[top]["opened"], blocks[n_blocks]
            block["first"], block["end"] = first, place
            block["layer"] = blocks[top]["level"] - max(gap, blocks[top - 1]["level"], 0.0)
            top, n_blocks = top - 1, n_blocks + 1
        if blocks[top]["level"] < gap:
            top += 1
            blocks[top]["level"], blocks[top]["opened"] = gap, first
    return n_blocks


@subroutine(inline=True)
def sum_weights(
    space: Space, rules: Rules, entries: Entries, scratch: Scratch, part: np.void
) -> None:
    """Running sums of w and of w log2 w, for `block_questions`."""
    weights, terms, start = scratch.sums[0], scratch.sums[1], part["start"]
    weights[0] = terms[0] = 0.0
    for place in range(part["size"]):
        item = entries.items[start + place]
        weight, term = space.weights[item], space.w_log_w[item]
        if rules.has_unknown and entries.shares[start + place] < 1:
            weight *= entries.shares[start + place]
            term = weight * np.log2(weight)
        weights[place + 1], terms[place + 1] = weights[place] + weight, terms[place] + term


@subroutine(inline=True)
def block_questions(
    space: Space, rules: Rules, scratch: Scratch, block: np.void, minority: int
) -> float:
    """The least weighted number of questions that tell a block's items apart."""
    first, end = block["first"], block["end"]
    evenly = rules.least_weight * least_questions(space.balanced, end - first, minority)
    if not rules.is_weighted:
        return evenly
    weight = scratch.sums[0, end] - scratch.sums[0, first]
    entropy = weight * np.log2(weight) - (scratch.sums[1, end] - scratch.sums[1, first])
    # Weight above the least still faces one question. A NaN entropy, of no weight, loses.
    bound = evenly + weight - (end - first) * rules.least_weight
    by_entropy = entropy / np.log2(rules.most_outcomes)
    return by_entropy if by_entropy > bound else bound
