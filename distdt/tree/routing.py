"""Send rows down a tree to their leaves."""

from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from distdt.compiled import kernel, subroutine
from distdt.tree.ragged import Ragged
from distdt.tree.tree import Tree

UNSEEN = -1  # the code of a category that is not in the schema

# Rows go down together in blocks that stay in the cache, and several at a time within a block:
# one row's steps wait on each other, but different rows' steps overlap.
_BLOCK = 1024
_LANES = 8

# A categorical node finds its child in a table indexed by code, unless that table would be this
# many times longer than the list of categories that the node saw.
_SPARSE = 32

_STEP = np.dtype(
    [
        ("threshold", np.float64),  # NaN at a leaf and at a categorical node
        ("column", np.int32),  # place in the block
        ("child", np.int32),  # the first; a leaf is its own child
        ("fallback", np.int32),  # where a missing real or an unseen category goes
        ("start", np.int32),  # of a categorical node's part of the lookup table
        ("length", np.int32),  # of that part: 0 for a real; minus the pair count if sparse
        ("lowest", np.int32),  # the code at `start`
    ]
)


class _Router(NamedTuple):
    features: list[int]
    steps: np.ndarray
    lookup: np.ndarray  # int32 children by code; or for a sparse node its codes, then children


_routers: WeakKeyDictionary[Tree, _Router] = WeakKeyDictionary()


def used_features(tree: Tree) -> list[int]:
    """The columns that `route` needs."""
    return _router(tree).features


def route(tree: Tree, columns: Mapping[int, np.ndarray], n_rows: int) -> np.ndarray:
    """The leaf that each row reaches, as int32.

    `columns` holds, for each used feature, reals with NaN for missing, or category codes.
    """
    features, steps, lookup = _router(tree)
    leaves = np.empty(n_rows, np.int32)
    # Python copies a few hundred kB at a time, whatever the columns' types and strides.
    span = _BLOCK * max(1, 128 // max(len(features), 1))
    block = np.zeros((max(len(features), 1), min(span, n_rows) + _LANES))
    for start in range(0, n_rows, span):
        stop = min(start + span, n_rows)
        for place, feature in enumerate(features):
            block[place, : stop - start] = columns[feature][start:stop]
        _descend(steps, lookup, block, leaves[start:stop])
    return leaves


def _router(tree: Tree) -> _Router:
    if tree not in _routers:
        _routers[tree] = _build_router(tree)
    return _routers[tree]


def _build_router(tree: Tree) -> _Router:
    inner = np.flatnonzero(~tree.is_leaf)
    features, places = np.unique(tree.feature[inner], return_inverse=True)
    steps = np.zeros(len(tree), _STEP)
    steps["threshold"] = tree.threshold
    steps["column"][inner] = places
    steps["child"] = np.where(tree.is_leaf, np.arange(len(tree)), tree.first_child)
    steps["fallback"] = np.where(tree.is_leaf, np.arange(len(tree)), tree.default_child)
    steps["fallback"][tree.parent[tree.takes_missing]] = np.flatnonzero(tree.takes_missing)

    # Pairs of code and child, by node and then by code.
    children = tree.categories.owners
    nodes = tree.parent[children]
    order = np.lexsort((tree.categories.values, nodes))
    nodes, codes, children = nodes[order], tree.categories.values[order], children[order]
    pairs = Ragged.from_lengths(np.bincount(nodes, minlength=len(tree)), codes)
    categorical = np.flatnonzero(pairs.lengths)
    lowest, highest = codes[pairs.starts[categorical]], codes[pairs.starts[categorical + 1] - 1]
    steps["lowest"][categorical] = lowest
    steps["length"][categorical] = highest - lowest + 1
    is_sparse = steps["length"] > _SPARSE * pairs.lengths
    sizes = np.where(is_sparse, 2 * pairs.lengths, steps["length"])
    steps["start"] = np.cumsum(sizes) - sizes
    steps["length"][is_sparse] = -pairs.lengths[is_sparse]

    lookup = np.repeat(steps["fallback"], sizes)
    starts, sparse = steps["start"][nodes], is_sparse[nodes]
    ranks = np.arange(len(codes)) - pairs.starts[nodes]
    lookup[(starts + ranks)[sparse]] = codes[sparse]
    offsets = np.where(sparse, ranks + pairs.lengths[nodes], codes - steps["lowest"][nodes])
    lookup[starts + offsets] = children
    return _Router(features.tolist(), steps, lookup)


@kernel
def _descend(steps: np.ndarray, lookup: np.ndarray, block: np.ndarray, leaves: np.ndarray) -> None:
    """`block` is (features, rows), with spare columns for idle lanes to read."""
    at = np.empty(_LANES, np.uint32)
    for first in range(0, len(leaves), _LANES):
        for lane in range(_LANES):
            at[lane] = 0
        moved = True
        while moved:
            moved = False
            for lane in range(_LANES):
                node = at[lane]
                step = steps[node]
                value = block[np.uint32(step["column"]), np.uint64(first + lane)]
                if step["length"] != 0:
                    child = _find_child(step, lookup, value)
                elif value != value:
                    child = step["fallback"]
                else:
                    child = step["child"] + (value >= step["threshold"])
                moved |= child != node
                at[lane] = child
        for lane in range(min(_LANES, len(leaves) - first)):
            leaves[first + lane] = at[lane]


@subroutine(inline=True)
def _find_child(step: np.void, lookup: np.ndarray, value: float) -> int:
    code, start, length = np.int64(value), step["start"], step["length"]
    if length > 0:
        place = np.uint64(code - step["lowest"])
        return lookup[np.uint64(start) + place] if place < np.uint64(length) else step["fallback"]
    low, high = start, start - length
    while low < high:
        middle = (low + high) >> 1
        if lookup[middle] == code:
            return lookup[middle - length]
        if lookup[middle] < code:
            low = middle + 1
        else:
            high = middle
    return step["fallback"]
