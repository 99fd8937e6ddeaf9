"""The three forms in which a table's cells are held.

A cell holds the *outcome* of a test for an item, as a code from 0, or UNKNOWN. A table is *plain*
when it holds only 0 and 1; plain tables are packed or sparse, and all others are coded.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from distdt.tree import Ragged

UNKNOWN = -1
CODE = np.int16  # narrow, so that the search counts many tests with one instruction
MAX_OUTCOMES = int(np.iinfo(CODE).max)


class _Plain:
    n_tests: int
    has_unknown = False

    @property
    def n_outcomes(self) -> np.ndarray:
        return np.full(self.n_tests, 2, np.int32)


@dataclass(frozen=True, eq=False)
class Packed(_Plain):
    """Test t of an item is bit t % 8 of byte t // 8 of its row."""

    rows: np.ndarray  # (items, bytes) uint8, padded with zeros to whole 64-bit words
    n_tests: int

    @classmethod
    def of(cls, bits: np.ndarray) -> Self:
        rows = np.packbits(bits, axis=1, bitorder="little")
        if rows.shape[1] % 8:
            rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 8)))
        return cls(np.ascontiguousarray(rows), bits.shape[1])

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, items: np.ndarray) -> Self:
        return replace(self, rows=self.rows.take(items, axis=0))

    def zero_tests(self, tests: np.ndarray) -> Self:
        """The table with these tests made 0 for every item."""
        is_kept = np.ones((1, self.n_tests), bool)
        is_kept[0, tests] = False
        return replace(self, rows=self.rows & self.of(is_kept).rows)

    def live_tests(self) -> np.ndarray:
        """Ascending tests, among which are all that tell any items apart."""
        return np.arange(self.n_tests)

    def codes(self, tests: np.ndarray) -> np.ndarray:
        """The (items, tests) cells of some ascending tests."""
        return (self.rows.take(tests >> 3, axis=1) >> (tests & 7).astype(np.uint8) & 1).astype(CODE)


@dataclass(frozen=True, eq=False)
class Sparse(_Plain):
    """Each item lists, in ascending order, the tests for which it is 1."""

    rows: Ragged
    n_tests: int

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, items: np.ndarray) -> Self:
        return replace(self, rows=self.rows.take(items))

    def zero_tests(self, tests: np.ndarray) -> Self:
        is_kept = ~np.isin(self.rows.values, tests)
        starts = np.concatenate(([0], np.cumsum(is_kept)))[self.rows.starts]
        return replace(self, rows=Ragged(starts, self.rows.values[is_kept]))

    def live_tests(self) -> np.ndarray:
        return np.unique(self.rows.values)

    def codes(self, tests: np.ndarray) -> np.ndarray:
        is_wanted = np.isin(self.rows.values, tests)
        codes = np.zeros((len(self), len(tests)), CODE)
        codes[self.rows.owners[is_wanted], np.searchsorted(tests, self.rows.values[is_wanted])] = 1
        return codes


@dataclass(frozen=True, eq=False)
class Coded:
    rows: np.ndarray  # (items, tests) CODE
    n_outcomes: np.ndarray  # int32 for each test, whether or not these items show them all

    @property
    def n_tests(self) -> int:
        return self.rows.shape[1]

    @cached_property
    def has_unknown(self) -> bool:
        return bool(self.rows.min(initial=0) == UNKNOWN)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, items: np.ndarray) -> Self:
        return replace(self, rows=self.rows.take(items, axis=0))

    def zero_tests(self, tests: np.ndarray) -> Self:
        rows = self.rows.copy()
        rows[:, tests] = 0
        return replace(self, rows=rows)

    def live_tests(self) -> np.ndarray:
        return np.flatnonzero(self.rows.min(axis=0) != self.rows.max(axis=0))

    def codes(self, tests: np.ndarray) -> np.ndarray:
        return self.rows.take(tests, axis=1)


Cells = Packed | Sparse | Coded
