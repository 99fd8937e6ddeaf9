"""The paper's greedy rule on packed bits.

Each waiting node has the count of ones for every test. Only a smaller child is counted; its
sibling's counts are what is left. The smaller goes first, so at most log2(n) nodes wait.

A subtree of k items has at most 2k − 1 nodes, so every node's place in preorder is known at once:
the second child stands 2k places after its parent, k being the size of the first.
"""

import numpy as np

from distdt.compiled import frozen, kernel, subroutine
from distdt.identification.cells import Packed
from distdt.identification.plan import LEAF, OPEN, Plan
from distdt.identification.problem import is_uniform

_MAX_WAITING = 34
_FEW = 48  # items, up to which a node keeps no counts
_LOW_BITS = np.uint64(0x0101010101010101)

# Entry b has bit i of b in byte i, so that one addition counts eight tests.
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


def grow_packed(cells: Packed, test_costs: np.ndarray, open_sizes: tuple[int, int]) -> Plan:
    nodes = np.zeros((4, 2 * len(cells) - 1), np.int32)
    items = np.arange(len(cells), dtype=np.int32)
    costs_differ = not is_uniform(test_costs) or test_costs[0] == 0
    _grow(frozen(cells.rows), frozen(test_costs), costs_differ, open_sizes, nodes, items)
    return Plan.of_known(nodes, items)


def count_packed(cells: Packed) -> np.ndarray:
    """How many items are 1 for each test."""
    counts = np.empty(8 * cells.rows.shape[1], np.int32)
    _count(frozen(cells.rows.view(np.uint64)), np.arange(len(cells), dtype=np.int32), counts)
    return counts[: cells.n_tests]


@subroutine(inline=True)
def record(nodes: np.ndarray, node: int, outcome: int, depth: int, size: int) -> None:
    """Add a node as a leaf; it gets its test when it is split."""
    nodes[0, node], nodes[1, node], nodes[2, node], nodes[3, node] = LEAF, outcome, depth, size


@kernel
def _grow(
    rows: np.ndarray,
    test_costs: np.ndarray,
    costs_differ: bool,
    open_sizes: tuple[int, int],
    nodes: np.ndarray,
    items: np.ndarray,
) -> None:
    """Writes `nodes`, as `Plan.of_known` takes them, and sorts `items` by leaf."""
    counts = np.empty((_MAX_WAITING, 8 * rows.shape[1]), np.int32)
    words = rows.view(np.uint64)
    spare = np.empty(len(items), np.int32)
    waiting = np.empty((_MAX_WAITING, 2), np.int64)  # node, and its first place in `items`
    uncounted = 1 if costs_differ else _FEW

    record(nodes, 0, 0, 0, len(items))
    _count(words, items, counts[0])
    waiting[0, 0], waiting[0, 1], top = 0, 0, 0
    while top >= 0:
        node, start = waiting[top, 0], waiting[top, 1]
        size = nodes[3, node]
        if node > 0 and open_sizes[0] <= size <= open_sizes[1]:
            test = OPEN
        elif size <= uncounted:
            test = _most_even_of_few(rows, items, start, size)
        elif costs_differ:
            test = _best_value(counts, top, size, test_costs)
        else:
            test = _most_even(counts, top, size)
        nodes[0, node] = test
        if test < 0:
            top -= 1
            continue

        zeros = _partition(rows, test, items, start, size, spare)
        small, large = (node + 1, start), (node + 2 * zeros, start + zeros)
        record(nodes, small[0], 0, nodes[2, node] + 1, zeros)
        record(nodes, large[0], 1, nodes[2, node] + 1, size - zeros)
        if 2 * zeros > size:
            small, large = large, small
        fewer = min(zeros, size - zeros)
        if size - fewer > uncounted:
            _count(words, items[small[1] : small[1] + fewer], counts[top + 1])
            _subtract(counts[top], counts[top + 1])
        waiting[top, 0], waiting[top, 1] = large
        waiting[top + 1, 0], waiting[top + 1, 1] = small
        top += (fewer > 1) + (size > 2) - 1


@kernel(allocates=False)
def _count(words: np.ndarray, items: np.ndarray, counts: np.ndarray) -> None:
    """Writes `counts`. Each of eight sums counts one bit of every byte of a word, in that byte."""
    for test in range(len(counts)):
        counts[test] = 0
    for first in range(0, len(items), 255):  # more could overflow a byte
        block = items[first : first + 255]
        for word in range(words.shape[1]):
            a = b = c = d = e = f = g = h = np.uint64(0)
            for item in block:
                bits = words[np.uint32(item), word]
                a, b = a + (bits & _LOW_BITS), b + (bits >> 1 & _LOW_BITS)
                c, d = c + (bits >> 2 & _LOW_BITS), d + (bits >> 3 & _LOW_BITS)
                e, f = e + (bits >> 4 & _LOW_BITS), f + (bits >> 5 & _LOW_BITS)
                g, h = g + (bits >> 6 & _LOW_BITS), h + (bits >> 7 & _LOW_BITS)
            for byte in range(8):
                for bit, lanes in enumerate((a, b, c, d, e, f, g, h)):
                    counts[np.uint32(64 * word + 8 * byte + bit)] += lanes >> 8 * byte & 255


@subroutine
def _subtract(counts: np.ndarray, removed: np.ndarray) -> None:
    for test in range(len(counts)):
        counts[test] -= removed[test]


@subroutine(inline=True)
def _most_even_of_few(rows: np.ndarray, items: np.ndarray, start: int, size: int) -> int:
    """Count eight tests at a time, and stop at a perfect split, which comes early among few."""
    best, most = LEAF, 0
    for byte in range(rows.shape[1]):
        lanes = np.uint64(0)
        for place in range(start, start + size):
            lanes += _SPREAD[rows[np.uint32(items[np.uint32(place)]), np.uint32(byte)]]
        if lanes == 0:
            continue
        leader = 0  # the smaller side, and below it the bit, reversed so that the first wins
        for bit in range(8):
            ones = int(np.int64(lanes >> np.uint64(8 * bit))) & 255
            leader = max(leader, min(ones, size - ones) << 3 | 7 - bit)
        if leader >> 3 > most:
            best, most = 8 * byte + 7 - (leader & 7), leader >> 3
            if most == size // 2:
                break
    return best


@subroutine(inline=True)
def _most_even(counts: np.ndarray, top: int, size: int) -> int:
    most = np.int32(0)
    for test in range(counts.shape[1]):
        most = max(most, min(counts[top, test], np.int32(size - counts[top, test])))
    if most == 0:
        return LEAF
    test = 0
    while counts[top, test] != most and counts[top, test] != size - most:
        test += 1
    return test


@subroutine(inline=True)
def _best_value(counts: np.ndarray, top: int, size: int, test_costs: np.ndarray) -> int:
    best, best_score = LEAF, 0.0
    for test in range(len(test_costs)):
        ones = counts[top, test]
        score = ones * (size - ones) / test_costs[test]  # a free constant gives NaN, and loses
        if score > best_score:
            best, best_score = test, score
    return best


@subroutine(inline=True)
def _partition(
    rows: np.ndarray, test: int, items: np.ndarray, start: int, size: int, spare: np.ndarray
) -> int:
    """Put the items that are 0 first, keeping the order, and return their number."""
    byte, shift = np.uint32(test >> 3), test & 7
    zeros = ones = 0
    for place in range(start, start + size):
        item = items[np.uint32(place)]
        bit = rows[np.uint32(item), byte] >> shift & 1
        items[np.uint32(start + zeros)] = spare[np.uint32(ones)] = item
        zeros += 1 - bit
        ones += bit
    for place in range(ones):
        items[np.uint32(start + zeros + place)] = spare[place]
    return zeros
