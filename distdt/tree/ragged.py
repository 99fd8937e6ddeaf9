"""A list of integer lists, in two flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np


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
        lengths = self.starts[indexes + 1] - self.starts[indexes]
        return Ragged.from_lengths(lengths, self.values[spans(self.starts[indexes], lengths)])


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Ranges laid end to end: starts (7, 2) and lengths (2, 3) give 7, 8, 2, 3, 4."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    return np.repeat(shifts, lengths) + np.arange(lengths.sum())
