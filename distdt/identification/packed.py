"""The paper's greedy rule on packed bits.

Each waiting node has the count of ones for every test. Only a smaller child is counted; its
sibling's counts are what is left. The smaller goes first, so at most log2(n) nodes wait.
Under a node of at most 64 items, a set of items is one word, and a count is one instruction.

A subtree of k items has at most 2k − 1 nodes, so every node's place in preorder is known at once:
the second child stands 2k places after its parent, k being the size of the first.
"""

import numpy as np

from distdt.compiled import frozen, kernel, poll_interrupt, popcount, subroutine, trailing_zeros
from distdt.identification.cells import Packed
from distdt.identification.draft import LEAF, OPEN, Draft, is_uniform

_MAX_WAITING = 34
_FEW = 64  # items, as many as a word has bits
_BLOCK = 255  # items counted at once; more could overflow a byte
_WORDS_BETWEEN_POLLS = 2**23
_LOW_BITS = np.uint64(0x0101010101010101)


def grow_packed(cells: Packed, test_costs: np.ndarray, open_sizes: tuple[int, int]) -> Draft:
    nodes = np.zeros((4, 2 * len(cells) - 1), np.int32)
    items = np.arange(len(cells), dtype=np.int32)
    costs_differ = not is_uniform(test_costs) or test_costs[0] == 0
    _grow(frozen(cells.rows), frozen(test_costs), costs_differ, open_sizes, nodes, items)
    return Draft.of_known(nodes, items)


def count_packed(cells: Packed) -> np.ndarray:
    """How many items are 1 for each test."""
    counts = np.empty(8 * cells.rows.shape[1], np.int32)
    words, items = frozen(cells.rows.view(np.uint64)), np.arange(len(cells), dtype=np.int32)
    _count(words, items, np.empty(_BLOCK, np.uint64), counts)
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
    """Writes `nodes`, as `Draft.of_known` takes them, and sorts `items` by leaf."""
    counts = np.empty((_MAX_WAITING, 8 * rows.shape[1]), np.int32)
    words = rows.view(np.uint64)
    spare, staged = np.empty(len(items), np.int32), np.empty(_BLOCK, np.uint64)
    waiting = np.empty((_MAX_WAITING, 2), np.int64)  # node, and its first place in `items`
    columns, sets = np.empty(counts.shape[1], np.uint64), np.empty(_FEW, np.uint64)
    few = min(_FEW, open_sizes[0] - 1) if open_sizes[1] else _FEW
    few = 1 if costs_differ else few

    record(nodes, 0, 0, 0, len(items))
    _count(words, items, staged, counts[0])
    waiting[0, 0], waiting[0, 1], top, work = 0, 0, 0, 0
    while top >= 0:
        node, start = waiting[top, 0], waiting[top, 1]
        size = nodes[3, node]
        work += size * words.shape[1]
        if work > _WORDS_BETWEEN_POLLS:
            work = 0
            poll_interrupt()
        if size <= few:
            _grow_few(words, node, items[start : start + size], nodes, columns, sets, spare)
            top -= 1
            continue
        if node > 0 and open_sizes[0] <= size <= open_sizes[1]:
            test = OPEN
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
        if size - fewer > few:
            _count(words, items[small[1] : small[1] + fewer], staged, counts[top + 1])
            _subtract(counts[top], counts[top + 1])
        waiting[top, 0], waiting[top, 1] = large
        waiting[top + 1, 0], waiting[top + 1, 1] = small
        top += (fewer > 1) + (size > 2) - 1


@kernel(allocates=False)
def _count(words: np.ndarray, items: np.ndarray, staged: np.ndarray, counts: np.ndarray) -> None:
    """Writes `counts`. Each of eight sums counts one bit of every byte of a word, in that byte."""
    for test in range(len(counts)):
        counts[test] = 0
    for first in range(0, len(items), _BLOCK):
        block = items[first : first + _BLOCK]
        for word in range(words.shape[1]):
            for place in range(len(block)):  # in one loop, LLVM would use slow vector gathers
                staged[place] = words[np.uint32(block[place]), word]
            a = b = c = d = e = f = g = h = np.uint64(0)
            for place in range(len(block)):
                bits = staged[place]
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


@subroutine
def _grow_few(
    words: np.ndarray,
    node: int,
    items: np.ndarray,
    nodes: np.ndarray,
    columns: np.ndarray,
    sets: np.ndarray,
    spare: np.ndarray,
) -> None:
    """A whole subtree. Among few items a perfect split comes early, so most tests go unread."""
    n_read = n_placed = top = 0
    sets[0] = ~np.uint64(0) >> np.uint64(_FEW - len(items))
    while top >= 0:
        members, size = sets[top], nodes[3, node]
        best, most, test = LEAF, 0, 0
        while most < size // 2 and test < len(columns):
            if test == n_read:
                _read_columns(words, items, test // 64, columns[test : test + 64])
                n_read += 64
            ones = popcount(columns[test] & members)
            fewer = min(ones, size - ones)
            best, most = (test, fewer) if fewer > most else (best, most)
            test += 1
        if best == LEAF:
            for _ in range(size):
                spare[n_placed] = items[trailing_zeros(members)]
                members &= members - np.uint64(1)
                n_placed += 1
            top -= 1
            node += 2 * size - 1
        else:
            sets[top], sets[top + 1] = members & columns[best], members & ~columns[best]
            top += 1
            nodes[0, node], zeros = best, popcount(sets[top])
            record(nodes, node + 1, 0, nodes[2, node] + 1, zeros)
            record(nodes, node + 2 * zeros, 1, nodes[2, node] + 1, size - zeros)
            node += 1
    for place in range(n_placed):
        items[place] = spare[place]


@subroutine
def _read_columns(words: np.ndarray, items: np.ndarray, word: int, square: np.ndarray) -> None:
    """Transpose one word of each item, by swapping ever smaller blocks across the diagonal."""
    for place in range(len(items)):
        square[place] = words[items[place], word]
    width, low = np.uint64(32), np.uint64(2**32 - 1)
    while width:
        for first in range(np.uint64(0), np.uint64(64), width + width):
            for row in range(first, first + width):
                differing = (square[row] >> width ^ square[row + width]) & low
                square[row] ^= differing << width
                square[row + width] ^= differing
        width >>= np.uint64(1)
        low ^= low << width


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
