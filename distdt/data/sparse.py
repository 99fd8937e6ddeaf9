"""A real column that is nearly all zeros, encoded without them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from distdt.data.levels import Levels

_MOST_FILLED = 0.25  # a column with a larger share of stored cells is encoded whole


@dataclass(eq=False, slots=True)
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


def encode_sparse(matrix: Any) -> dict[int, tuple[Levels, SparseCodes]]:
    """`exact_levels` at once for the thinly filled columns of a CSC matrix that stores no 0."""
    n_rows = matrix.shape[0]
    columns = np.flatnonzero(np.diff(matrix.indptr) <= _MOST_FILLED * n_rows)
    thin = matrix[:, columns]
    # One more cell for each column stands for its zeros.
    numbers = np.arange(len(columns))
    owners = np.append(np.repeat(numbers, np.diff(thin.indptr)), numbers)
    values = np.concatenate((thin.data, np.zeros(len(columns))), dtype=np.float64)
    order = np.lexsort((values, owners))
    owners, values = owners[order], values[order]
    is_missing = np.isnan(values)
    is_new = np.diff(owners, prepend=-1) > 0
    is_new[1:] |= values[1:] != values[:-1]
    is_new &= ~is_missing
    distinct, firsts = values[is_new], np.searchsorted(owners[is_new], np.arange(len(columns) + 1))
    codes = np.empty(len(values), np.int32)
    codes[order] = np.cumsum(is_new) - 1 + is_missing - firsts[owners]
    has_missing = np.bincount(owners[is_missing], minlength=len(columns)) > 0

    lows = [distinct[start:stop] for start, stop in pairwise(firsts.tolist())]
    stored = [
        SparseCodes(thin.indices[start:stop], codes[start:stop], zero_code, n_rows)
        for (start, stop), zero_code in zip(
            pairwise(thin.indptr.tolist()), codes[thin.nnz :].tolist(), strict=True
        )
    ]
    levels = map(Levels, lows, lows, has_missing.tolist())
    return dict(zip(columns.tolist(), zip(levels, stored, strict=True), strict=True))
