"""Real columns that are nearly all zeros, encoded without them.

A matrix may have far more columns than rows, so these are handled all at once.
"""

from typing import Any, NamedTuple

import numpy as np

from distdt.data.binning import BinTable, exact_bins

_MOST_FILLED = 0.25  # a column with a larger share of stored cells is encoded whole


class SparseCodes(NamedTuple):
    """The cells that are not 0, column after column."""

    columns: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    zero_codes: np.ndarray  # int32 for each column of the table; -1 for one that is encoded whole

    def column(self, column: int, n_rows: int) -> np.ndarray:
        """Every row's code."""
        stored = slice(*self.columns.searchsorted([column, column + 1]))
        codes = np.full(n_rows, self.zero_codes[column])
        codes[self.rows[stored]] = self.codes[stored]
        return codes

    def take(self, rows: np.ndarray, n_rows: int) -> "SparseCodes":
        new_rows = np.full(n_rows, -1, np.int32)
        new_rows[rows] = np.arange(len(rows))
        moved = new_rows[self.rows]
        kept = np.flatnonzero(moved >= 0)
        return self._replace(columns=self.columns[kept], rows=moved[kept], codes=self.codes[kept])


def thin_columns(matrix: Any, max_bins: int | None) -> np.ndarray:
    """Which columns of a CSC matrix suit `encode_sparse`."""
    n_stored = np.diff(matrix.indptr)
    is_thin = n_stored <= _MOST_FILLED * matrix.shape[0]
    infinite = np.flatnonzero(np.isinf(matrix.data))  # to be refused, as in any other column
    is_thin[matrix.indptr.searchsorted(infinite, "right") - 1] = False
    if max_bins is not None:
        may_need_bins = is_thin & (n_stored >= max_bins)
        is_thin &= encode_sparse(matrix, may_need_bins)[0].counts <= max_bins
    return is_thin


def encode_sparse(matrix: Any, is_thin: np.ndarray) -> tuple[BinTable, SparseCodes]:
    """`exact_bins` for each of these columns of a CSC matrix that stores no 0."""
    places = np.flatnonzero(is_thin)
    thin = matrix[:, places]
    # One more cell for each column stands for its zeros.
    owners = np.append(np.repeat(places, np.diff(thin.indptr)), places)
    bins, ranks = exact_bins(np.append(thin.data, np.zeros(len(places))))
    cells, codes = np.unique(owners << 32 | ranks, return_inverse=True)
    values = np.append(bins.lows, np.nan)[cells & 2**32 - 1]
    n_codes = np.bincount(cells >> 32, minlength=len(is_thin)).astype(np.int32)
    firsts, counts = np.cumsum(n_codes) - n_codes, n_codes.copy()
    counts[cells[np.isnan(values)] >> 32] -= 1

    codes = (codes - firsts[owners]).astype(np.int32)
    zero_codes = np.full(len(is_thin), -1, np.int32)
    zero_codes[places] = codes[thin.nnz :]
    stored = SparseCodes(owners[: thin.nnz], thin.indices, codes[: thin.nnz], zero_codes)
    return BinTable(n_codes, counts, firsts, values, values), stored
