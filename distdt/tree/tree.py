"""A finished tree, free of training state.

A *feature* is the column that a node tests. A real feature has two children, and `x < threshold`
goes to the first. A categorical feature has two or more, each listing the categories that lead
to it. Anything else that arrives at a node follows its *default child*, the largest.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from distdt.data.schema import Schema
from distdt.tree.counts import ClassCounts
from distdt.tree.ragged import Ragged
from distdt.tree.shape import breadth_first, fill_depths, fill_largest_children
from distdt.tree.table import to_table

if TYPE_CHECKING:
    import pandas as pd

_AT_LEAF = {"feature": -1, "threshold": np.nan, "score": np.nan, "solver": -1}


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """One entry for each node in each array, breadth first, so siblings are adjacent."""

    schema: Schema
    labels: pa.StringArray  # names of the classes, or of the items
    feature: np.ndarray  # int32 column of the schema; -1 at a leaf
    n_children: np.ndarray  # int32
    threshold: np.ndarray  # float64; NaN unless the feature is real; inf parts missing from rest
    takes_missing: np.ndarray  # bool: training rows that lacked the parent's real came here
    categories: Ragged  # ascending codes of the parent's feature that lead here
    n_rows: np.ndarray  # int64 rows, or items
    label: np.ndarray  # int32 place in `labels`; -1 for none
    score: np.ndarray  # float64 score of the split; NaN at a leaf
    proven: np.ndarray  # bool: no better split exists at this node
    counts: ClassCounts | None = None  # classification: in units of `weight_unit`
    weight_unit: float = 1.0  # weights are whole multiples of this, so that sums are exact
    items: Ragged | None = None  # identification: the places in `labels` of each leaf's items
    solver: np.ndarray | None = None  # int8 place in `solvers` of what found the split; else -1
    solvers: tuple[str, ...] = ()

    @classmethod
    def build(cls, parent: np.ndarray, **members: Any) -> "Tree":
        """From nodes in any order, the root first. Those that it does not reach are left out.

        Members are all but `n_children`. A NumPy scalar in place of an array is for every node.
        """
        order, n_children, is_in_order = breadth_first(parent)
        for name, value in members.items():
            if isinstance(value, np.generic):
                members[name] = np.broadcast_to(value, len(order))
            elif not is_in_order and isinstance(value, np.ndarray | Ragged | ClassCounts):
                members[name] = value.take(order)
        return cls(n_children=n_children, **members)

    def __len__(self) -> int:
        return len(self.feature)

    def __repr__(self) -> str:
        return f"<Tree: {len(self)} nodes, {self.n_leaves} leaves, depth {self.height}>"

    @property
    def is_leaf(self) -> np.ndarray:
        return self.n_children == 0

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.is_leaf))

    @property
    def n_exact_splits(self) -> int | None:
        """Those that no sampled solver found; None if the tree does not say."""
        if self.solver is None:
            return None
        is_exact = np.array([*self.solvers, ""]) == "exact"
        return int(np.count_nonzero(is_exact[self.solver]))

    @property
    def height(self) -> int:
        return int(self.depth[-1])

    @cached_property
    def first_child(self) -> np.ndarray:
        """int64; meaningless at a leaf."""
        return 1 + np.cumsum(self.n_children, dtype=np.int64) - self.n_children

    @cached_property
    def parent(self) -> np.ndarray:
        """int64; -1 at the root."""
        return np.concatenate(([-1], np.repeat(np.arange(len(self)), self.n_children)))

    @cached_property
    def depth(self) -> np.ndarray:
        depth = np.empty(len(self), np.int32)
        fill_depths(self.parent.copy(), depth)
        return depth

    @cached_property
    def weight(self) -> np.ndarray:
        """int64 weight of each node's rows, in units of `weight_unit`."""
        return self.n_rows if self.counts is None else self.counts.totals

    @property
    def is_weighted(self) -> bool:
        """Whether the class counts are not simply rows."""
        return self.weight_unit != 1 or not np.array_equal(self.weight, self.n_rows)

    @cached_property
    def class_counts(self) -> np.ndarray | None:
        """`counts` with its zeros: (nodes, classes) int32."""
        return None if self.counts is None else self.counts.to_dense()

    @cached_property
    def default_child(self) -> np.ndarray:
        """int64: where a value goes that the node never saw; -1 at a leaf."""
        largest = np.full(len(self), -1, np.int64)
        fill_largest_children(self.parent.copy(), self.weight.copy(), largest)
        return largest

    @property
    def importances(self) -> np.ndarray:
        """Each column's share of the splits' scores, weighted by the rows that reach them."""
        inner = ~self.is_leaf
        gains = np.bincount(
            self.feature[inner], (self.score * self.weight)[inner], len(self.schema)
        )
        return gains / (gains.sum() or 1.0)

    def cut(self, is_cut: np.ndarray) -> "Tree":
        """The tree with each marked node made a leaf."""
        members = {
            it.name: getattr(self, it.name) for it in fields(self) if it.name != "n_children"
        }
        for name, at_leaf in _AT_LEAF.items():
            if members[name] is not None:
                members[name] = np.where(is_cut, at_leaf, members[name])
        members["proven"] = self.proven | (is_cut & ~self.is_leaf)
        return Tree.build(np.where(is_cut[self.parent], -1, self.parent), **members)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each node, with the columns of tree.parquet."""
        return to_table(self, embed_schema=False).to_pandas()
