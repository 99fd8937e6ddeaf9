"""Turn a real column into codes that keep its order.

A *bin* is one distinct value or, with `max_bins`, a range of neighbouring values. Missing cells
get the code after the last bin.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from distdt.compiled import frozen, kernel

MAX_BINS = 4096

_FEW = 255  # up to this many distinct values, hashing beats sorting
_HASH_BITS = 11
_SKETCH_CELLS = 2**16


class Bins(NamedTuple):
    lows: np.ndarray  # float64, ascending: the least value at each bin
    highs: np.ndarray  # the greatest
    has_missing: bool

    @property
    def n_codes(self) -> int:
        return len(self.lows) + self.has_missing


class BinTable(NamedTuple):
    """The bins of all columns, end to end."""

    n_codes: np.ndarray  # int32 for each column
    counts: np.ndarray  # int32 bins of each column; -1 for a categorical one
    firsts: np.ndarray  # each column's place in `lows` and `highs`
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, meanings: Sequence[Bins | list[str | None]]) -> "BinTable":
        """From each column's bins or categories."""
        reals = [found for found in meanings if isinstance(found, Bins)]
        n_codes = [found.n_codes if isinstance(found, Bins) else len(found) for found in meanings]
        counts = [len(found.lows) if isinstance(found, Bins) else -1 for found in meanings]
        firsts = list(accumulate((max(count, 0) for count in counts), initial=0))[:-1]
        lows = highs = np.concatenate([found.lows for found in reals] or [np.empty(0)])
        if any(found.lows is not found.highs for found in reals):
            highs = np.concatenate([found.highs for found in reals])
        sizes = np.array([n_codes, counts], np.int32)
        return cls(sizes[0], sizes[1], np.array(firsts, np.int64), lows, highs)

    def column(self, column: int) -> Bins | None:
        first, count = int(self.firsts[column]), int(self.counts[column])
        held, has_missing = slice(first, first + count), bool(self.n_codes[column] > count)
        return None if count < 0 else Bins(self.lows[held], self.highs[held], has_missing)

    def replaced(self, columns: Sequence[int], other: "BinTable") -> "BinTable":
        """With the other's columns in place of these."""
        n_codes, counts, firsts = self.n_codes.copy(), self.counts.copy(), self.firsts.copy()
        n_codes[columns], counts[columns] = other.n_codes, other.counts
        firsts[columns] = other.firsts + len(self.lows)
        lows, highs = np.append(self.lows, other.lows), np.append(self.highs, other.highs)
        return BinTable(n_codes, counts, firsts, lows, highs)


def code_type(n_codes: int) -> type:
    return np.uint8 if n_codes <= 256 else np.int32


def exact_bins(values: np.ndarray) -> tuple[Bins, np.ndarray]:
    """A bin for each distinct value, and each cell's code."""
    values = frozen(np.ascontiguousarray(values, np.float64))
    codes: np.ndarray = np.empty(len(values), np.uint8)
    distinct = np.empty(_FEW + 1)
    n_bins, has_missing = _rank_few(values, codes, distinct)
    if n_bins < 0:
        # NumPy's vectorised sort gives way to a slow one when it meets a NaN.
        is_missing = np.isnan(values)
        has_missing = bool(is_missing.any())
        order = np.argsort(np.where(is_missing, np.inf, values) if has_missing else values)
        codes, distinct = np.empty(len(values), np.int32), np.empty(len(values))
        n_bins = _rank_sorted(values, order, codes, distinct)
    distinct = distinct[:n_bins]
    return Bins(distinct, distinct, has_missing), codes


def codes_at(bins: Bins, exact: Bins, codes: np.ndarray) -> np.ndarray:
    """Move codes from the `exact` bins of some values to `bins` that cover those values."""
    mapping = np.append(np.searchsorted(bins.highs, exact.lows), len(bins.lows))
    return mapping.astype(code_type(bins.n_codes))[codes]


class Sketch(NamedTuple):
    """A column's distribution, in a form that merges exactly, whatever the order of the parts.

    Values whose bit patterns agree after dropping the last `shift` bits share a cell. The shift is
    the least that leaves a bounded number of cells, so it depends only on the set of values.
    """

    shift: int
    lows: np.ndarray
    highs: np.ndarray
    counts: np.ndarray
    has_missing: bool

    @classmethod
    def of(cls, bins: Bins, codes: np.ndarray) -> "Sketch":
        """From the result of `exact_bins`."""
        counts = np.bincount(codes)[: len(bins.lows)]
        return cls(0, bins.lows, bins.highs, counts, bins.has_missing)._coarsened()

    @classmethod
    def merged(cls, parts: Sequence["Sketch"]) -> "Sketch":
        shifts, lows, highs, counts, missing = zip(*parts, strict=True)
        order = np.argsort(np.concatenate(lows), kind="stable")
        cells = (np.concatenate(field)[order] for field in (lows, highs, counts))
        return cls(max(shifts), next(cells), next(cells), next(cells), any(missing))._coarsened()

    def _coarsened(self) -> "Sketch":
        if not len(self.lows):
            return self
        bits = self.lows.view(np.uint64)
        # Neighbours stay apart while a bit in which they differ is kept.
        differences = bits[1:] ^ bits[:-1]
        shift = self.shift
        if len(differences) >= _SKETCH_CELLS:
            first_to_go = np.partition(differences, -_SKETCH_CELLS)[-_SKETCH_CELLS]
            shift = max(shift, int(first_to_go).bit_length())
        return self._pooled(np.append(0, np.flatnonzero(differences >> shift) + 1), shift)

    def _pooled(self, firsts: np.ndarray, shift: int) -> "Sketch":
        highs, counts = (
            np.maximum.reduceat(self.highs, firsts),
            np.add.reduceat(self.counts, firsts),
        )
        return Sketch(shift, self.lows[firsts], highs, counts, self.has_missing)

    def bins(self, max_bins: int) -> Bins:
        """Every distinct value if there are few enough, and else bins of about equal count."""
        sketch = self
        if len(self.counts) > max_bins:
            middles = 2 * np.cumsum(self.counts) - self.counts
            bins = middles * max_bins // (2 * self.counts.sum())
            sketch = self._pooled(np.flatnonzero(np.diff(bins, prepend=-1)), self.shift)
        return Bins(sketch.lows, sketch.highs, self.has_missing)


@kernel
def _rank_few(values: np.ndarray, codes: np.ndarray, distinct: np.ndarray) -> tuple[int, bool]:
    """Write `codes` and `distinct`; return the number of bins, or -1 if there are many."""
    slots = np.zeros(1 << _HASH_BITS, np.uint8)  # 1 + the order in which a value was first met
    met = np.empty(_FEW + 1)
    n_met, has_missing = 0, False
    for row in range(len(values)):
        value = values[row] + 0.0  # -0.0 becomes 0.0
        if value != value:
            codes[row], has_missing = 0, True
            continue
        bits = np.float64(value).view(np.uint64)
        slot = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(
            64 - _HASH_BITS
        )
        while slots[slot] and met[slots[slot]] != value:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if not slots[slot]:
            if n_met == _FEW:
                return -1, False
            n_met += 1
            slots[slot], met[n_met] = n_met, value
        codes[row] = slots[slot]
    ranks = slots
    ranks[0] = n_met
    for first in range(1, n_met + 1):
        rank = 0
        for second in range(n_met):
            rank += met[second + 1] < met[first]
        ranks[first], distinct[rank] = rank, met[first]
    for row in range(len(codes)):
        codes[row] = ranks[codes[row]]
    return n_met, has_missing


@kernel(allocates=False)
def _rank_sorted(
    values: np.ndarray, order: np.ndarray, codes: np.ndarray, distinct: np.ndarray
) -> int:
    n_bins, last = 0, np.nan
    for row in order:
        value = values[row] + 0.0
        distinct[n_bins] = value
        is_missing = value != value
        n_bins += (value != last) & (not is_missing)
        last = value
        codes[row] = n_bins - 1 + is_missing
    return n_bins
