"""A list of integer lists, in two flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from distdt.compiled import frozen, kernel

Spans = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Ragged:
    """List i is `values[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray  # int64, one more than there are lists, from 0
    values: np.ndarray  # int32

    @classmethod
    def from_lengths(cls, lengths: np.ndarray, values: np.ndarray) -> Self:
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
        return cls(starts, values)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[self.starts[index] : self.starts[index + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> np.ndarray:
        """For each value, the list that holds it."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, indexes: np.ndarray) -> "Ragged":
        starts, places = self.places_of(indexes)
        return Ragged(starts, self.values.take(places))

    def places_of(self, indexes: np.ndarray) -> Spans:
        """`spans` of these lists."""
        return spans(self.starts[:-1], self.starts[1:], indexes)


def spans(firsts: np.ndarray, stops: np.ndarray, which: np.ndarray | None = None) -> Spans:
    """Some ranges laid end to end: 7 to 9 and 2 to 5 give starts 0, 2, 5 in 7, 8, 2, 3, 4."""
    arrays = firsts, stops, np.arange(len(firsts)) if which is None else which
    return _spans(*(frozen(np.ascontiguousarray(it, np.int64)) for it in arrays))


@kernel
def _spans(firsts: np.ndarray, stops: np.ndarray, which: np.ndarray) -> Spans:
    starts = np.empty(len(which) + 1, np.int64)
    starts[0] = 0
    for n in range(len(which)):
        starts[n + 1] = starts[n] + stops[which[n]] - firsts[which[n]]
    places = np.empty(starts[-1], np.int64)
    for n in range(len(which)):
        for place in range(starts[n], starts[n + 1]):
            places[place] = firsts[which[n]] + place - starts[n]
    return starts, places
