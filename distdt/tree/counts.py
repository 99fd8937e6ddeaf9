"""How much of each class every node holds. Zeros, which are most of a deep tree's, are left out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.tree.ragged import Ragged


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """`counts` and `weights` have an entry for each of `classes.values`."""

    n_classes: int
    classes: Ragged  # present at each node, ascending
    counts: np.ndarray  # int32 rows; or, with weights, their sum after rounding each to a unit
    weights: np.ndarray | None = None  # float64 sums before rounding, if that changed any

    @classmethod
    def from_dense(cls, dense: np.ndarray) -> Self:
        n_present = int(np.count_nonzero(dense))
        starts = np.zeros(len(dense) + 1, np.int64)
        classes, counts = np.empty((2, n_present + 1), np.int32)
        _fill_present(frozen(np.ascontiguousarray(dense, np.int32)), starts, classes, counts)
        return cls(dense.shape[1], Ragged(starts, classes[:-1]), counts[:-1])

    @classmethod
    def joined(cls, parts: "list[ClassCounts]") -> "ClassCounts":
        """The nodes of one part after another."""
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([part.classes.lengths for part in parts])
        classes = Ragged.from_lengths(lengths, np.concatenate([it.classes.values for it in parts]))
        return cls(parts[0].n_classes, classes, np.concatenate([part.counts for part in parts]))

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, nodes: np.ndarray) -> "ClassCounts":
        starts, entries = self.classes.places_of(nodes)
        classes = Ragged(starts, self.classes.values.take(entries))
        weights = None if self.weights is None else self.weights[entries]
        return ClassCounts(self.n_classes, classes, self.counts[entries], weights)

    def to_dense(self) -> np.ndarray:
        dense = np.zeros((len(self), self.n_classes), np.int32)
        self._spread(np.arange(len(self)), self.counts, dense)
        return dense

    @cached_property
    def totals(self) -> np.ndarray:
        """int64 for each node."""
        sums = np.append(0, np.cumsum(self.counts, dtype=np.int64))
        return np.diff(sums[self.classes.starts])

    @cached_property
    def shares(self) -> np.ndarray:
        """Each entry's share of its node."""
        weights, owners = self.counts if self.weights is None else self.weights, self.classes.owners
        return weights / np.bincount(owners, weights)[owners]

    def shares_of(self, nodes: np.ndarray) -> np.ndarray:
        """(nodes, classes) float64."""
        if len(nodes) > len(self):  # so most are repeats
            return self.shares_of(np.arange(len(self))).take(nodes, axis=0)
        shares = np.zeros((len(nodes), self.n_classes))
        self._spread(nodes, self.shares, shares)
        return shares

    def pick(self, values: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """From a value for each entry, that of one class for each node; 0 where it is absent."""
        owners = self.classes.owners
        is_picked = self.classes.values == classes[owners]
        picked = np.zeros(len(self), values.dtype)
        picked[owners[is_picked]] = values[is_picked]
        return picked

    def _spread(self, nodes: np.ndarray, values: np.ndarray, dense: np.ndarray) -> None:
        starts, classes = frozen(self.classes.starts), frozen(self.classes.values)
        _spread(frozen(nodes), starts, classes, frozen(values), dense)


@kernel(allocates=False)
def _fill_present(
    dense: np.ndarray, starts: np.ndarray, classes: np.ndarray, counts: np.ndarray
) -> None:
    """Writes all but `dense`. The last two have one entry to spare."""
    n_written = 0
    for node in range(len(dense)):
        for c in range(dense.shape[1]):
            classes[n_written], counts[n_written] = c, dense[node, c]
            n_written += dense[node, c] != 0
        starts[node + 1] = n_written


@kernel(allocates=False)
def _spread(
    nodes: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
) -> None:
    for row in range(len(nodes)):
        for entry in range(starts[nodes[row]], starts[nodes[row] + 1]):
            dense[row, classes[entry]] = values[entry]
