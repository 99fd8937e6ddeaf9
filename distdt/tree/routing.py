"""Send rows down a tree to their leaves."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from distdt.compiled import frozen, int64, kernel, subroutine
from distdt.data.schema import Kind
from distdt.tree.ragged import Ragged
from distdt.tree.tree import Tree

# Rows go down together, a level at a time, in blocks that stay in the cache: one row's steps wait
# on each other, but different rows' steps overlap.
_BLOCK = 256
_COPIED_CELLS = 2**17

# A categorical node finds its child in a table indexed by code, unless that table would be this
# many times longer than the list of categories that the node saw.
_SPARSE = 32

_STEP = np.dtype(
    [
        ("threshold", np.float64),  # NaN at a categorical node
        ("columns", np.uint32, 2),  # the feature's place among those used, and in the schema
        ("start", np.uint32),  # of the node's part of the lookup table
        ("length", np.int32),  # codes in that part: 0 for a real; minus the pair count if sparse
        ("lowest", np.int32),  # the code at `start`
    ],
    align=True,
)


class _Router(NamedTuple):
    steps: np.ndarray
    # A node's part lists its children, a leaf as ~leaf. A real has left, right and missing. A
    # categorical has one for each code, or its codes and then their children; then the default.
    lookup: np.ndarray
    has_reals: bool
    has_categories: bool


_routers: WeakKeyDictionary[Tree, tuple[list[int], _Router, bool]] = WeakKeyDictionary()


def used_features(tree: Tree) -> list[int]:
    """The columns that `route` needs."""
    return _router(tree)[0]


def tests_only_numbers(tree: Tree) -> bool:
    """Whether `route_matrix` and `route_sparse` can serve."""
    return _router(tree)[2]


def route(tree: Tree, columns: Mapping[int, np.ndarray], n_rows: int) -> np.ndarray:
    """The leaf that each row reaches.

    `columns` holds, for each used feature, reals with NaN for missing, or category codes.
    """
    features, router, _ = _router(tree)
    leaves = np.zeros(n_rows, np.int64)
    if features and n_rows:
        is_small = all(columns[feature].dtype == np.int8 for feature in features)
        span = min(n_rows, max(_BLOCK, _COPIED_CELLS * (8 if is_small else 1) // len(features)))
        block = np.empty((len(features), span), np.int8 if is_small else np.float64)
        cells = frozen(block.ravel())
        for start in range(0, n_rows, span):
            part = leaves[start : start + span]
            for place, feature in enumerate(features):
                block[place, : len(part)] = columns[feature][start : start + span]
            _descend(router, cells, 1, span, 0, part)
    return leaves


def route_matrix(tree: Tree, matrix: np.ndarray) -> np.ndarray:
    """`route` without a copy, for a contiguous float array with the schema's columns, all real."""
    features, router, _ = _router(tree)
    leaves = np.zeros(len(matrix), np.int64)
    if features:
        assert matrix.shape[1] == len(tree.schema)
        by_row, by_column = (stride // matrix.itemsize for stride in matrix.strides)
        _descend(router, frozen(matrix.ravel("K")), by_row, by_column, 1, leaves)
    return leaves


def route_sparse(tree: Tree, matrix: Any) -> np.ndarray:
    """`route` for a SciPy sparse matrix of reals, in time near its number of stored cells."""
    features, router, _ = _router(tree)
    leaves = np.zeros(matrix.shape[0], np.int64)
    if features:
        stored, places = matrix.tocsr(), np.full(matrix.shape[1], len(features), np.uint32)
        places[features] = np.arange(len(features))
        span = int(np.clip(_COPIED_CELLS // len(features), _BLOCK // 8, _BLOCK))
        block = np.zeros((span, len(features) + 1))
        starts, columns, values = map(frozen, (stored.indptr, stored.indices, stored.data))
        _descend_sparse(
            router, starts, columns, values, frozen(block.ravel()), block, places, leaves
        )
    return leaves


def _router(tree: Tree) -> tuple[list[int], _Router, bool]:
    """With the features that it reads, and whether all are plain numbers."""
    if tree not in _routers:
        _routers[tree] = _build_router(tree)
    return _routers[tree]


def _build_router(tree: Tree) -> tuple[list[int], _Router, bool]:
    inner = np.flatnonzero(~tree.is_leaf)
    features, places = np.unique(tree.feature[inner], return_inverse=True)
    steps = np.zeros(len(tree), _STEP)
    # No number, not even infinity, passes a threshold that only parts missing cells from the rest.
    steps["threshold"] = np.where(tree.threshold == np.inf, np.nan, tree.threshold)
    steps["columns"][inner] = np.column_stack((places, tree.feature[inner]))
    targets = np.where(tree.is_leaf, ~np.arange(len(tree)), np.arange(len(tree))).astype(np.int32)
    defaults = tree.default_child.copy()
    defaults[tree.parent[tree.takes_missing]] = np.flatnonzero(tree.takes_missing)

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
    reals = np.flatnonzero(~np.isnan(tree.threshold))
    sizes = np.where(is_sparse, 2 * pairs.lengths, steps["length"]) + ~tree.is_leaf
    sizes[reals] = 3
    firsts = steps["start"] = np.cumsum(sizes) - sizes
    steps["length"][is_sparse] = -pairs.lengths[is_sparse]

    lookup = np.repeat(targets[defaults], sizes)
    for side in 0, 1:
        lookup[firsts[reals] + side] = targets[tree.first_child[reals] + side]
    starts, sparse = firsts[nodes], is_sparse[nodes]
    ranks = np.arange(len(codes)) - pairs.starts[nodes]
    lookup[(starts + ranks)[sparse]] = codes[sparse]
    offsets = np.where(sparse, ranks + pairs.lengths[nodes], codes - steps["lowest"][nodes])
    lookup[starts + offsets] = targets[children]
    router = _Router(steps, lookup, len(reals) > 0, len(codes) > 0)
    return features.tolist(), router, bool((tree.schema.kinds[features] == Kind.REAL).all())


@kernel
def _descend(
    router: _Router,
    cells: np.ndarray,
    row_stride: int,
    column_stride: int,
    numbering: int,
    leaves: np.ndarray,
) -> None:
    """`numbering` chooses between a step's `columns`. No jump here depends on a row's values."""
    steps, lookup, has_reals, has_categories = router
    rows, nodes = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.int32)
    for first in range(0, len(leaves), _BLOCK):
        n_moving = min(_BLOCK, len(leaves) - first)
        for place in range(n_moving):
            rows[place], nodes[place] = first + place, 0
        while n_moving:
            for place in range(n_moving):
                row, step = rows[place], steps[np.uint32(nodes[place])]
                column = np.uint64(step["columns"][np.uint64(numbering)])
                value = cells[row * np.uint64(row_stride) + column * np.uint64(column_stride)]
                offset = np.uint64(0)
                if has_reals:
                    offset = np.uint64(value >= step["threshold"]) + np.uint64(2 * (value != value))
                if has_categories:
                    offset += _category_offset(step, lookup, value)
                nodes[place] = lookup[step["start"] + offset]
            # A loop of its own, or each load above would wait to learn where the last store went.
            n_left = np.uint64(0)
            for place in range(n_moving):
                row, child = rows[place], nodes[place]
                leaves[row], rows[n_left], nodes[n_left] = ~child, row, child
                n_left += np.uint64(child >= 0)
            n_moving = int64(n_left)


@kernel
def _descend_sparse(
    router: _Router,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    block: np.ndarray,
    places: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Spread rows over `block`, which is `cells` by row. Untested columns go to its last."""
    for first in range(0, len(leaves), len(block)):
        part = leaves[first : first + len(block)]
        for row in range(len(part)):
            for cell in range(np.uint64(starts[first + row]), np.uint64(starts[first + row + 1])):
                block[row, places[np.uint32(columns[cell])]] += values[cell]
        _descend(router, cells, block.shape[1], int64(1), int64(0), part)
        for row in range(len(part)):
            for column in columns[starts[first + row] : starts[first + row + 1]]:
                block[row, places[np.uint32(column)]] = 0


@subroutine(inline=True)
def _category_offset(step: np.void, lookup: np.ndarray, value: float) -> np.uint64:
    """0 for a real."""
    code, length = int64(value if abs(value) < 2**31 else 0), int64(step["length"])
    if length >= 0:
        return min(np.uint64(code - step["lowest"]), np.uint64(length))
    low, high = 0, -length
    while low < high:
        middle = (low + high) >> 1
        found = lookup[step["start"] + middle]
        if found == code:
            return np.uint64(middle - length)
        low, high = (middle + 1, high) if found < code else (low, middle)
    return np.uint64(-2 * length)
