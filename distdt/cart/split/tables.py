"""Count tables in bulk: what the grower hands to a sampled solver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from distdt.data.encoder import MAX_WEIGHT
from distdt.errors import InputError


class Tables(NamedTuple):
    """Table i has one stats (see `criteria`) for each value present, over the classes present.

    It is `cells[starts[i] : starts[i + 1]]`, of shape (n_values[i], n_classes[i] + 2).
    """

    cells: np.ndarray  # int64
    starts: np.ndarray  # int64, one more than there are tables
    n_values: np.ndarray  # int64, at least 2
    n_classes: np.ndarray  # int64, at least 2


def tables_of(counts: Sequence[np.ndarray]) -> Tables:
    """From unweighted `counts[value, class]` arrays that have no empty value and no empty class."""
    stats = [np.column_stack([table, table.sum(axis=1), table.sum(axis=1)]) for table in counts]
    return Tables(
        np.concatenate([stats.ravel() for stats in stats], dtype=np.int64),
        np.cumsum([0, *(stats.size for stats in stats)], dtype=np.int64),
        np.array([table.shape[0] for table in counts], np.int64),
        np.array([table.shape[1] for table in counts], np.int64),
    )


def checked_counts(counts: ArrayLike) -> np.ndarray:
    """A user's `counts[value, class]` as int64."""
    table = np.asarray(counts)
    if table.ndim != 2 or table.dtype.kind not in "biuf":
        raise InputError("counts must be a table of numbers with a row for each value.")
    is_whole = table.dtype.kind != "f" or (table == np.floor(table)).all()
    if not is_whole or table.min(initial=0) < 0:
        raise InputError("counts must be whole numbers, none negative.")
    if not 0 < table.sum(dtype=np.float64) <= MAX_WEIGHT:
        raise InputError(f"counts must sum to a number from 1 to {MAX_WEIGHT:,}.")
    return table.astype(np.int64, copy=False)
