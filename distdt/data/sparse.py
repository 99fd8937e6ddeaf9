"""A real column that is nearly all zeros, encoded without them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from distdt.data.levels import Levels, exact_levels

MOST_FILLED = 0.25  # a column with a larger share of stored cells is encoded whole


@dataclass(frozen=True, eq=False)
class SparseCodes:
    """`np.asarray` gives every row's code."""

    rows: np.ndarray  # distinct, in any order
    codes: np.ndarray  # of those rows
    zero_code: int  # of all others
    n_rows: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = np.full(self.n_rows, self.zero_code, dtype or self.codes.dtype)
        whole[self.rows] = self.codes
        return whole

    def moved(self, new_rows: np.ndarray, n_rows: int) -> "SparseCodes":
        """With each row at its place in `new_rows`, or dropped where that is -1."""
        rows = new_rows[self.rows]
        return SparseCodes(rows[rows >= 0], self.codes[rows >= 0], self.zero_code, n_rows)


def sparse_levels(rows: np.ndarray, values: np.ndarray, n_rows: int) -> tuple[Levels, SparseCodes]:
    """`exact_levels` for a column whose other cells, at least one, are 0. No value is 0."""
    levels, codes = exact_levels(np.concatenate((values, (0.0,))))
    return levels, SparseCodes(rows, codes[:-1], int(codes[-1]), n_rows)
