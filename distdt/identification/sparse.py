"""The paper's greedy rule on sparse lists, in time near the number of ones at any depth.

A *chain* starts at a node and follows the larger child down to a leaf. Its tests are indexed once.
After that a split touches only the smaller child, which starts a chain of its own later, so an
item is in at most log2(n) chains.

A test's *minority* is the size of its smaller side. It never grows along a chain, so tests are
filed under it, in one heap for each value with the cheapest and then the earliest on top, and are
filed anew only when they would win.

Nodes are placed as in `packed`.
"""

from typing import Any, NamedTuple

import numpy as np

from distdt.compiled import frozen, kernel, poll_interrupt, subroutine
from distdt.identification.cells import Sparse
from distdt.identification.draft import LEAF, OPEN, Draft
from distdt.identification.packed import record

_NONE = -1
_UNLISTED = -2  # in place of a heap: empty, and absent from the list of minorities

# Everything about a test lies together, since large instances are bound by cache misses.
_TEST = np.dtype(
    [
        ("cost", np.float64),
        ("start", np.int64),  # of its ones in `holders`
        ("length", np.int32),  # of those; 0 outside the current chain
        ("ones", np.int32),  # among the items that are still on the chain
        ("child", np.int32),  # links of a pairing heap
        ("sibling", np.int32),
    ],
    align=True,
)


class _Chain(NamedTuple):
    starts: np.ndarray  # the cells' rows
    values: np.ndarray
    items: np.ndarray  # int32; each node is a slice
    places: np.ndarray  # int32 inverse of `items`
    tests: np.ndarray  # _TEST
    met: np.ndarray  # int32 tests that are 1 for any item at the chain's start
    holders: np.ndarray  # int32 items, by test
    heaps: np.ndarray  # int32 top test for each minority
    minorities: np.ndarray  # int32 that have a heap, in no order; entry 0 is their number


def grow_sparse(cells: Sparse, test_costs: np.ndarray, open_sizes: tuple[int, int]) -> Draft:
    n_items = len(cells)
    tests = np.zeros(cells.n_tests, _TEST)
    tests["cost"] = test_costs
    chain = _Chain(
        starts=frozen(cells.rows.starts),
        values=frozen(cells.rows.values),
        items=np.arange(n_items, dtype=np.int32),
        places=np.arange(n_items, dtype=np.int32),
        tests=tests,
        met=np.empty(cells.n_tests, np.int32),
        holders=np.empty(len(cells.rows.values), np.int32),
        heaps=np.full(n_items + 1, _UNLISTED, np.int32),
        minorities=np.zeros(n_items + 2, np.int32),
    )
    nodes = np.zeros((4, 2 * n_items - 1), np.int32)
    _grow(chain, open_sizes, nodes, np.empty((n_items, 2), np.int64))
    draft = Draft.of_known(nodes, chain.items)
    if len(draft) < nodes.shape[1]:  # swaps have disordered the leaves of several items
        leaves = np.repeat(np.arange(len(draft)), draft.size * draft.is_leaf)
        draft.items[:] = np.sort(leaves * n_items + draft.items) % n_items
    return draft


@kernel(allocates=False)
def _grow(
    chain: _Chain, open_sizes: tuple[int, int], nodes: np.ndarray, waiting: np.ndarray
) -> None:
    record(nodes, 0, 0, 0, len(chain.items))
    waiting[0, 0], waiting[0, 1], n_waiting, n_split = 0, 0, 1, 0
    while n_waiting:
        n_waiting -= 1
        node, start = waiting[n_waiting, 0], waiting[n_waiting, 1]
        n_met = _index(chain, start, nodes[3, node])
        while nodes[3, node] > 1:
            n_split += 1
            if not n_split % 4096:
                poll_interrupt()
            size = nodes[3, node]
            is_open = node > 0 and open_sizes[0] <= size <= open_sizes[1]
            test = nodes[0, node] = OPEN if is_open else _choose(chain, size)
            if test < 0:
                break
            zeros = _split(chain, test, start, size)
            small, large = (node + 2 * zeros, start + zeros), (node + 1, start)
            record(nodes, large[0], 0, nodes[2, node] + 1, zeros)
            record(nodes, small[0], 1, nodes[2, node] + 1, size - zeros)
            if 2 * zeros < size:
                small, large = large, small
            fewer = min(zeros, size - zeros)
            _remove(chain, small[1], fewer)
            waiting[n_waiting, 0], waiting[n_waiting, 1] = small
            n_waiting += fewer > 1
            node, start = large

        for test in chain.met[:n_met]:
            chain.tests[test]["length"] = 0
        for minority in chain.minorities[1 : chain.minorities[0] + 1]:
            chain.heaps[minority] = _UNLISTED
        chain.minorities[0] = 0


@subroutine
def _index(chain: _Chain, start: int, size: int) -> int:
    """List and file the tests of a new chain, and return how many there are."""
    tests, n_met = chain.tests, 0
    for item in chain.items[start : start + size]:
        for test in chain.values[chain.starts[item] : chain.starts[item + 1]]:
            if tests[test]["length"] == 0:
                chain.met[n_met] = test
                n_met += 1
            tests[test]["length"] += 1
    end = 0
    for test in chain.met[:n_met][::-1]:  # late tests first, which keeps the heaps shallow
        end += tests[test]["length"]
        tests[test]["start"], tests[test]["ones"] = end, tests[test]["length"]
        _file(chain, test, size)
    for item in chain.items[start : start + size]:
        for test in chain.values[chain.starts[item] : chain.starts[item + 1]]:
            tests[test]["start"] -= 1
            chain.holders[tests[test]["start"]] = item
    return n_met


@subroutine(inline=True)
def _choose(chain: _Chain, size: int) -> int:
    tests, heaps, minorities = chain.tests, chain.heaps, chain.minorities
    while True:
        best, best_score, filed_under = LEAF, 0.0, 0
        for place in range(minorities[0], 0, -1):
            minority = minorities[place]
            test = heaps[minority]
            if test == _NONE:
                heaps[minority] = _UNLISTED
                minorities[place] = minorities[minorities[0]]
                minorities[0] -= 1
                continue
            side = min(minority, size // 2)
            score = side * (size - side) / tests[test]["cost"]
            if score > best_score or (score == best_score and test < best):
                best, best_score, filed_under = test, score, minority
        if best == LEAF or _minority(tests, best, size) == filed_under:
            return best
        while best != _NONE and _minority(tests, best, size) != filed_under:
            heaps[filed_under] = _pop(tests, best)
            _file(chain, best, size)
            best = heaps[filed_under]


@subroutine(inline=True)
def _split(chain: _Chain, test: int, start: int, size: int) -> int:
    """Swap the node's ones to the end of its slice, and return the number of zeros."""
    items, places, first = chain.items, chain.places, chain.tests[test]["start"]
    end = start + size
    for item in chain.holders[first : first + chain.tests[test]["length"]]:
        place = places[item]
        if start <= place < end:
            end -= 1
            items[place], places[items[end]] = items[end], place
            items[end], places[item] = item, end
    return end - start


@subroutine(inline=True)
def _remove(chain: _Chain, start: int, size: int) -> None:
    for item in chain.items[start : start + size]:
        for test in chain.values[chain.starts[item] : chain.starts[item + 1]]:
            chain.tests[test]["ones"] -= 1


@subroutine(inline=True)
def _minority(tests: np.ndarray, test: int, size: int) -> int:
    return min(tests[test]["ones"], size - tests[test]["ones"])


@subroutine(inline=True)
def _file(chain: _Chain, test: int, size: int) -> None:
    minority = _minority(chain.tests, test, size)
    if minority == 0:
        return
    if chain.heaps[minority] == _UNLISTED:
        chain.heaps[minority] = _NONE
        chain.minorities[0] += 1
        chain.minorities[chain.minorities[0]] = minority
    chain.tests[test]["child"] = _NONE
    chain.heaps[minority] = _meld(chain.tests, np.int64(test), np.int64(chain.heaps[minority]))


@subroutine(inline=True)
def _meld(tests: np.ndarray, top: Any, other: Any) -> Any:
    if other == _NONE:
        return top
    cost, other_cost = tests[top]["cost"], tests[other]["cost"]
    if other_cost < cost or (other_cost == cost and other < top):
        top, other = other, top
    tests[other]["sibling"], tests[top]["child"] = tests[top]["child"], other
    return top


@subroutine(inline=True)
def _pop(tests: np.ndarray, top: int) -> int:
    """The heap without its top: meld its children in pairs, and then the pairs in reverse."""
    pairs, first = _NONE, tests[top]["child"]
    while first != _NONE:
        second = np.int64(tests[first]["sibling"])
        rest = _NONE if second == _NONE else tests[second]["sibling"]
        pair = _meld(tests, first, second)
        tests[pair]["sibling"], pairs, first = pairs, pair, rest
    heap = _NONE
    while pairs != _NONE:
        rest = tests[pairs]["sibling"]
        heap, pairs = _meld(tests, pairs, heap), rest
    return heap
