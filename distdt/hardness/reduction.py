"""Adler and Heeringa's reduction of 3SAT5 to set cover (f) and on to DT (g), in both directions.

With n variables and m = 5n/3 clauses:

- Items: for each variable y, then an a and a b for each of its clauses; then three c's a clause.
- Sets, of six items each: for each variable A (y and the a's: true) and B (y and the b's: false);
  then for each clause one for each of the seven ways to satisfy it, with its c's and the a's and
  b's that those values of its variables leave uncovered.
- Tests: membership of each set; then three bits for each set, which tell its members apart.

A *cover* is an ascending array of sets. One of K = n + m sets is exact, and exists only if the
formula is satisfiable.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.errors import InputError
from distdt.hardness.formulas import Formula
from distdt.hardness.sat5 import violation
from distdt.identification import Instance, Key
from distdt.identification.cells import Sparse
from distdt.identification.certificate import least_total_depth
from distdt.identification.draft import LEAF, Draft
from distdt.identification.fit import key_of
from distdt.identification.instance import binary_schema, numbered
from distdt.tree import Ragged, Tree

_TRIPLES = np.arange(8)[:, None] >> np.array([2, 1, 0]) & 1  # 000, 001, ..., 111
_MEMBER_BITS = _TRIPLES[[0, 1, 2, 4, 5, 6]]

# The tree of cost 16 that tells six members apart: extra bit, outcome, depth and size by node.
_RESOLVER = np.array(
    [
        [0, 1, 2, LEAF, LEAF, LEAF, 1, 2, LEAF, LEAF, LEAF],
        [1, 0, 0, 0, 1, 1, 1, 0, 0, 1, 1],
        [0, 1, 2, 3, 3, 2, 1, 2, 3, 3, 2],
        [6, 3, 2, 1, 1, 1, 3, 2, 1, 1, 1],
    ],
    np.int32,
)


@dataclass(frozen=True, eq=False)
class Reduction:
    formula: Formula

    def __post_init__(self) -> None:
        if fault := violation(self.formula):
            raise InputError(f"The formula is not 3SAT5: {fault}. `to_3sat5` converts it.")

    @property
    def n_items(self) -> int:
        return 16 * self.formula.n_variables

    @property
    def exact_size(self) -> int:
        """K, the number of sets in an exact cover."""
        return self.n_items // 6

    @property
    def cascade_cost(self) -> int:
        """C = 64n²/3 + 152n/3 − 6. No tree is cheaper, and a satisfiable formula attains it."""
        return 3 * self.exact_size**2 + 19 * self.exact_size - 6

    @cached_property
    def sets(self) -> np.ndarray:
        """(sets, 6) int32 items, ascending in each set."""
        n, variables = self.formula.n_variables, np.abs(self._literals) - 1
        members = np.array([[0, 1, 2, 3, 4, 5], [0, 6, 7, 8, 9, 10]])
        of_variables = 11 * np.arange(n)[:, None, None] + members

        rank = np.empty(5 * n, np.int64)  # of each occurrence among those of its variable
        rank[self._occurrences] = np.arange(5 * n) % 5
        a_items = 11 * variables + 1 + rank.reshape(-1, 3)
        of_clauses = np.empty((len(variables), 7, 6), np.int32)
        of_clauses[:, :, :3] = np.sort(a_items[:, None] + 5 * _TRIPLES[self._ways], axis=2)
        of_clauses[:, :, 3:] = 11 * n + np.arange(5 * n).reshape(-1, 1, 3)
        return np.concatenate((of_variables.reshape(-1, 6), of_clauses.reshape(-1, 6)), dtype="i4")

    @cached_property
    def instance(self) -> Instance:
        """The DT instance, for `identify`."""
        from scipy.sparse import csc_array

        n_sets = len(self.sets)
        ones = self.sets[:, _MEMBER_BITS.T.nonzero()[1]]
        lengths = np.concatenate((np.full(n_sets, 6), np.tile(_MEMBER_BITS.sum(axis=0), n_sets)))
        by_test = Ragged.from_lengths(lengths, np.concatenate((self.sets.ravel(), ones.ravel())))
        arrays = np.ones(len(by_test.values), bool), by_test.values, by_test.starts.astype(np.int32)
        by_item = csc_array(arrays, shape=(self.n_items, 4 * n_sets)).tocsr()
        cells = Sparse(Ragged(by_item.indptr.astype(np.int64), by_item.indices), 4 * n_sets)
        return Instance.of(self._item_names(), binary_schema(numbered("t", 4 * n_sets)), cells)

    def set_table(self) -> pa.Table:
        """The set cover instance: each set's name and its items' rows. Set s is test t{s}."""
        n, n_clauses = self.formula.n_variables, len(self._literals)
        letters = pa.array(["A", "B"]).take(np.arange(2 * n) % 2)
        ways = pa.array([f"_{way:03b}" for way in range(8)]).take(self._ways.ravel())
        names = [
            _joined(letters, 1 + np.arange(2 * n) // 2),
            _joined("C", 1 + np.arange(7 * n_clauses) // 7, ways),
        ]
        items = pa.ListArray.from_arrays(np.arange(0, self.sets.size + 1, 6), self.sets.ravel())
        return pa.table({"name": pa.concat_arrays(names), "items": items})

    def exact_cover(self, assignment: np.ndarray) -> np.ndarray:
        """The cover of K sets for a satisfying assignment."""
        values, n = self.formula.checked(assignment), self.formula.n_variables
        way = values[np.abs(self._literals) - 1] @ np.array([4, 2, 1])
        is_way = self._ways == way[:, None]
        for clause in np.flatnonzero(~is_way.any(axis=1)):
            raise InputError(
                f"The assignment fails clause {clause + 1}, so it gives no exact cover."
            )
        return np.concatenate((2 * np.arange(n) + ~values, 2 * n + np.flatnonzero(is_way)))

    def cascade(self, cover: np.ndarray) -> Key:
        """The tree of cost C: ask the sets of an exact cover in turn, and resolve each six."""
        if len(self._checked(cover)) != self.exact_size:
            raise InputError(f"An exact cover has {self.exact_size:,} sets, not {len(cover):,}.")
        cover = np.asarray(cover, np.int32)
        steps = np.arange(len(cover) - 1, dtype=np.int32)
        chain = cover[:-1], 0 * steps, steps, self.n_items - 6 * steps
        # In preorder the chain of 0-branches comes first, and then the groups from last to first.
        groups = np.repeat(_RESOLVER[:, None], len(cover), axis=1)
        groups[0][:, _RESOLVER[0] != LEAF] += len(self.sets) + 3 * cover[::-1, None]
        groups[2] += np.append(steps + 1, len(steps))[::-1, None]
        groups[1, 0, 0] = 0
        nodes = np.concatenate((chain, groups.reshape(4, -1)), axis=1)
        draft = Draft.of_known(nodes, self.sets[cover[::-1]].ravel())
        return key_of(self.instance, draft, "cascade", least_total_depth(self.n_items, 6))

    def cover_of(self, tree: Tree) -> np.ndarray:
        """The sets of the tests on a valid tree's path of zeros, and one for the last item."""
        node, n_sets, tests = 0, len(self.sets), []
        features, first_children = tree.feature.tolist(), tree.first_child.tolist()
        while features[node] >= 0:
            tests.append(features[node])
            node = first_children[node]
        asked = np.array(tests, np.int64)
        cover = np.unique(np.where(asked < n_sets, asked, (asked - n_sets) // 3))
        item = tree.label[node]
        if item not in self.sets[cover]:
            cover = np.union1d(cover, np.flatnonzero((self.sets == item).any(axis=1))[:1])
        return cover

    def assignment_of(self, cover: np.ndarray) -> np.ndarray:
        """Theorem 3: from K + e sets, an assignment that fails at most 2e clauses."""
        is_chosen = np.zeros(len(self.sets), bool)
        is_chosen[self._checked(cover)] = True
        has_a, has_b = is_chosen[: 2 * self.formula.n_variables].reshape(-1, 2).T
        is_positive = self.formula.clauses.values[self._occurrences].reshape(-1, 5) > 0
        return has_a & (~has_b | (is_positive.sum(axis=1) > 2))

    def _checked(self, cover: np.ndarray) -> np.ndarray:
        cover = np.asarray(cover)
        if cover.dtype.kind not in "iu" or ((cover < 0) | (cover >= len(self.sets))).any():
            raise InputError(
                f"A cover lists sets by their numbers, from 0 to {len(self.sets) - 1}."
            )
        for item in np.flatnonzero(np.bincount(self.sets[cover].ravel(), None, self.n_items) == 0):
            raise InputError(f"The sets leave item {self.instance.items[item].as_py()} uncovered.")
        return cover

    @property
    def _literals(self) -> np.ndarray:
        return self.formula.clauses.values.reshape(-1, 3)

    @cached_property
    def _occurrences(self) -> np.ndarray:
        """Places among the literals, by variable and then by clause."""
        return np.argsort(np.abs(self.formula.clauses.values), kind="stable")

    @cached_property
    def _ways(self) -> np.ndarray:
        """(clauses, 7) values of each clause's variables that satisfy it, as rows of _TRIPLES."""
        failing = (self._literals < 0) @ np.array([4, 2, 1])
        return np.arange(7) + (np.arange(7) >= failing[:, None])

    def _item_names(self) -> pa.StringArray:
        n = self.formula.n_variables
        clauses = (self._occurrences // 3 + 1).reshape(n, 5)
        suffixes = np.column_stack((np.zeros(n, np.int64), clauses, clauses)).ravel()
        slots = np.arange(11 * n) % 11
        of_variables = _joined(
            pa.array(list("yaaaaabbbbb")).take(slots),
            1 + np.arange(11 * n) // 11,
            pc.if_else(slots > 0, _joined("_", suffixes), ""),
        )
        of_clauses = _joined("c", 1 + np.arange(5 * n) // 3, "_", 1 + np.arange(5 * n) % 3)
        return pa.concat_arrays([of_variables, of_clauses])


def _joined(*pieces: str | np.ndarray | pa.Array) -> pa.StringArray:
    texts = [pa.array(p).cast(pa.string()) if isinstance(p, np.ndarray) else p for p in pieces]
    return pc.binary_join_element_wise(*texts, "")


def least_gap(n_variables: int, extra_sets: int) -> int:
    """How far above C every tree costs, if the smallest cover has K + `extra_sets` sets.

    Such a tree's path of zeros has at least K + extra_sets − 1 nodes, each of which takes 1 to 6
    items away. This is the cheapest tree of that shape. It takes time quadratic in n.
    """
    n_items = 16 * n_variables
    length = n_items // 6 + extra_sets - 1
    if not 0 <= extra_sets <= n_items - n_items // 6:
        raise InputError(f"No cover of {n_items:,} items needs {extra_sets:,} sets more than K.")
    resolving = np.array([0, 0, 2, 5, 8, 12, 16])
    # least[k]: the cost of k items with a path of at least so many nodes as there were rounds.
    least = np.array([np.inf, *(least_total_depth(k, 6) for k in range(1, n_items + 1))])
    unconstrained = least[-1]
    for _ in range(length):
        before, least = least, np.full(n_items + 1, np.inf)
        for taken in range(1, 7):
            least[taken:] = np.minimum(least[taken:], resolving[taken] + before[:-taken])
        least += np.arange(n_items + 1)
    return int(least[-1] - unconstrained)
