"""Validate and price a tree that was made elsewhere, by sending every item down it."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from distdt.errors import InputError
from distdt.identification.cells import UNKNOWN, Sparse
from distdt.identification.certificate import lower_bound
from distdt.identification.draft import OTHER, Draft
from distdt.identification.fit import key_of
from distdt.identification.instance import Instance
from distdt.identification.key import Key
from distdt.identification.node_table import read_nodes
from distdt.tree import Tree
from distdt.tree.ragged import spans
from distdt.tree.table import to_table


def check_tree(instance: Instance, tree: Tree | pa.Table) -> Key:
    """The key that a tree or a table of nodes makes, or an InputError that says why it is none.

    Every item must reach a leaf that names it, and be alone there unless no test can part them.
    Tests, outcomes and items go by name. `node_table` describes the table.
    """
    start = time.perf_counter()
    checker = _Checker(
        instance, to_table(tree, embed_schema=False) if isinstance(tree, Tree) else pa.table(tree)
    )
    draft = checker.route()
    checker.compare_names(draft)
    checker.refuse_unfinished_leaves(draft)
    is_reached = draft.size > 0
    per_node = ("test", "outcome", "depth", "size", "is_optimal")
    draft = replace(draft, **{name: getattr(draft, name)[is_reached] for name in per_node})
    return key_of(instance, draft, "checked", lower_bound(instance.problem, draft), start)


class _Checker:
    def __init__(self, instance: Instance, table: pa.Table) -> None:
        self._instance = instance
        self._nodes = nodes = read_nodes(table, instance)
        nothing = np.zeros(0)
        self._shape = Draft(*nodes[1:4], nothing, nodes.test < 0, nothing, nothing)
        parent = self._shape.parent[1:]
        # A branch is keyed by its parent and its outcome.
        self._stride = int(instance.problem.cells.n_outcomes.max()) + 1
        keys = parent.astype(np.int64) * self._stride + nodes.outcome[1:] - OTHER
        self._branches = _Lookup(keys, np.arange(1, len(parent) + 1))

    def route(self) -> Draft:
        cells = self._instance.problem.cells
        if isinstance(cells, Sparse):
            items, leaves = np.arange(len(cells)), self._route_sparse(cells)
            shares = np.ones(len(cells))
            size = np.bincount(leaves, minlength=len(self._shape)).astype(np.float64)
            size = self._shape.subtree_sums(size)
        else:
            items, leaves, shares, size = self._route_by_level()
        order = np.lexsort((items, leaves))
        items, size = items[order].astype(np.int32), size.astype(np.int32)
        return replace(self._shape, size=size, items=items, shares=shares[order])

    def compare_names(self, draft: Draft) -> None:
        names = self._instance.items.take(draft.items).to_pylist()
        starts = draft.item_starts.tolist()
        for node in np.flatnonzero(draft.is_leaf).tolist():
            arrived, listed = names[starts[node] : starts[node + 1]], self._nodes.names[node]
            if arrived == listed:
                continue
            leaf = self._nodes.ids[node]
            for name in Counter(arrived) - Counter(listed):
                raise InputError(f"Item {name!r} reaches leaf {leaf}, which does not name it.")
            for name in Counter(listed) - Counter(arrived):
                raise InputError(f"Leaf {leaf} names item {name!r}, which does not reach it.")

    def refuse_unfinished_leaves(self, draft: Draft) -> None:
        problem = self._instance.problem
        for node in np.flatnonzero(draft.is_leaf & (draft.size > 1)).tolist():
            subproblem = draft.subproblem(node, has_unknown=problem.cells.has_unknown)
            cells = problem.restrict(subproblem).cells
            tests = cells.live_tests()
            codes = cells.codes(tests)
            for test in tests[(codes != codes[0]).any(axis=0) & (cells.n_outcomes[tests] > 1)]:
                raise InputError(
                    f"Leaf {self._nodes.ids[node]} holds {draft.size[node]:,} items, though test "
                    f"{self._instance.schema.name(test)!r} can rule some out."
                )

    def _route_by_level(self) -> tuple[np.ndarray, ...]:
        cells, shape = self._instance.problem.cells, self._shape
        used = np.unique(shape.test[~shape.is_leaf])
        codes, column = cells.codes(used), np.searchsorted(used, shape.test)
        items, shares = np.arange(len(cells)), np.ones(len(cells))
        at, size, arrivals = np.zeros(len(cells), np.int64), np.zeros(len(shape)), []
        while len(items):
            np.add.at(size, at, 1)
            ends = shape.is_leaf[at]
            arrivals.append((items[ends], at[ends], shares[ends]))
            items, at, shares = items[~ends], at[~ends], shares[~ends]
            outcomes = codes[items, column[at]]
            if cells.has_unknown:
                items, at, shares, outcomes = self._spread_unknown(items, at, shares, outcomes)
            at = self._child(items, at, outcomes)
            if cells.has_unknown:  # outcomes that share a branch bring an item there once
                pairs, places = np.unique(at * len(cells) + items, return_inverse=True)
                at, items = np.divmod(pairs, len(cells))
                shares = np.bincount(places, shares).astype(np.float64)
        return *(np.concatenate(arrays) for arrays in zip(*arrivals, strict=True)), size

    def _spread_unknown(
        self, items: np.ndarray, at: np.ndarray, shares: np.ndarray, outcomes: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        is_unknown = outcomes == UNKNOWN
        for node in np.unique(at[is_unknown]):
            test, above = self._shape.test[node], self._shape.parent[node]
            while above >= 0 and self._shape.test[above] != test:
                above = self._shape.parent[above]
            if above >= 0:
                raise InputError(f"Node {self._nodes.ids[node]} repeats a test of its own path.")
        n_outcomes = self._instance.problem.cells.n_outcomes[self._shape.test[at]]
        copies = np.where(is_unknown, n_outcomes, 1)
        spread = (np.repeat(array, copies) for array in (items, at, shares / copies))
        return *spread, spans(outcomes.clip(0), outcomes.clip(0) + copies)[1]

    def _route_sparse(self, cells: Sparse) -> np.ndarray:
        """An item jumps along a chain of 0-branches, to the first test for which it is 1."""
        shape, n_nodes = self._shape, len(self._shape)
        # In preorder a 0-child follows its parent, so a chain is a range of nodes.
        starts_chain = (shape.outcome != 0) | (shape.depth == 0)
        chain = np.cumsum(starts_chain) - 1
        chain_ends = np.flatnonzero(np.append(starts_chain[1:], True))
        inner = np.flatnonzero(~shape.is_leaf)
        asks = _Lookup(chain[inner] * cells.n_tests + shape.test[inner], inner)
        at, items = np.zeros(len(cells), np.int64), np.arange(len(cells))
        while len(items := items[~shape.is_leaf[at[items]]]):
            rows = cells.rows.take(items)
            owners = rows.owners
            first = np.full(len(items), n_nodes)
            keys = chain[at[items]][owners] * cells.n_tests + rows.values
            np.minimum.at(first, owners, asks.get(keys, n_nodes))
            is_one = first < n_nodes
            stops = at[items] = np.where(is_one, first, chain_ends[chain[at[items]]])
            goes_on = ~shape.is_leaf[stops]
            at[items[goes_on]] = self._child(items[goes_on], stops[goes_on], is_one[goes_on])
        return at

    def _child(self, items: np.ndarray, at: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        others = self._branches.get(at * self._stride, -1)
        children = self._branches.get(at * self._stride + outcomes - OTHER, others)
        for lost in np.flatnonzero(children < 0):
            name = self._instance.items[items[lost]].as_py()
            raise InputError(f"Node {self._nodes.ids[at[lost]]} has no branch for item {name!r}.")
        return children


class _Lookup:
    """Many look-ups at once. Of equal keys, the first counts."""

    def __init__(self, keys: np.ndarray, values: np.ndarray) -> None:
        keys, first = np.unique(keys, return_index=True)
        self._keys, self._values = np.append(keys, -1), np.append(values[first], -1)

    def get(self, keys: np.ndarray, default: np.ndarray | int) -> np.ndarray:
        places = np.searchsorted(self._keys[:-1], keys)
        return np.where(self._keys[places] == keys, self._values[places], default)
