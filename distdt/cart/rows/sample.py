"""Which rows a tree is grown on, or tested on.

The seed shuffles the rows of each class, and the classes follow each other. Test rows and folds
are dealt along that order, so each gets its share of every class. A row's place in it follows from
its class and from how many of that class come before it, so a shard can work it out alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.hashing import GOLDEN, scramble

_ROUNDS = 6

Counts = np.ndarray | int


@dataclass(frozen=True)
class Sample:
    """The rows other than the test rows and `fold`; or, if `is_held_out`, the last so left out."""

    seed: int = 0
    test_size: float = 0.0
    n_folds: int = 0
    fold: int = 0
    is_held_out: bool = False

    @property
    def is_all(self) -> bool:
        return not (self.test_size or self.n_folds)

    def held_out(self) -> "Sample":
        return replace(self, is_held_out=True)

    def folds(self, n_folds: int) -> "list[Sample]":
        return [replace(self, n_folds=n_folds, fold=fold) for fold in range(n_folds)]

    def multiplicities(self, y: np.ndarray, totals: np.ndarray, earlier: Counts) -> np.ndarray:
        """For a run of rows, given the rows of each class in the whole data set, and before it."""
        places = np.empty(len(y), np.int64)
        firsts, ranks = np.cumsum(totals) - totals, np.zeros_like(totals) + earlier
        _shuffle(frozen(y), ranks, firsts, totals.copy(), np.uint64(self.seed), places)
        n_tested = (self.test_size * places).astype(np.int64)  # of the places before each
        is_test = (self.test_size * (places + 1)).astype(np.int64) > n_tested
        if not self.n_folds:
            return is_test == self.is_held_out
        is_in_fold = (places - n_tested) % self.n_folds == self.fold
        return ~is_test & (is_in_fold == self.is_held_out)

    def members(self, y: np.ndarray, totals: np.ndarray, earlier: Counts = 0) -> np.ndarray:
        """The uint32 rows of that run which count."""
        if self.is_all:
            return np.arange(len(y), dtype=np.uint32)
        return np.flatnonzero(self.multiplicities(y, totals, earlier)).astype(np.uint32)


ALL_ROWS = Sample()


@kernel(allocates=False)
def _shuffle(
    y: np.ndarray,
    ranks: np.ndarray,
    firsts: np.ndarray,
    totals: np.ndarray,
    seed: np.uint64,
    places: np.ndarray,
) -> None:
    """Write `places`, counting on in `ranks`.

    A Feistel network permutes the numbers below a power of four. It is applied until the result
    is a rank of the class.
    """
    for row in range(len(y)):
        c, one = y[row], np.uint64(1)
        key, rank, bits = scramble(scramble(seed + GOLDEN) + c), np.uint64(ranks[c]), one
        ranks[c] += 1
        while one << (bits + bits) < np.uint64(totals[c]):
            bits += one
        mask = (one << bits) - one
        while True:
            high, low = rank >> bits, rank & mask
            for number in range(_ROUNDS):
                high, low = low, high ^ scramble(key + np.uint64(number) * GOLDEN + low) & mask
            rank = high << bits | low
            if rank < np.uint64(totals[c]):
                break
        places[row] = firsts[c] + np.int64(rank)
