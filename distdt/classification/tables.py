"""Count tables in bulk: what the grower hands to a sampled solver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Tables(NamedTuple):
    """Table i has one tally (see `criteria`) for each value present, over the classes present.

    It is `cells[starts[i] : starts[i + 1]]`, of shape (n_values[i], n_classes[i] + 2).
    """

    cells: np.ndarray  # int64
    starts: np.ndarray  # int64, one more than there are tables
    n_values: np.ndarray  # int64, at least 2
    n_classes: np.ndarray  # int64, at least 2


def tables_of(counts: Sequence[np.ndarray]) -> Tables:
    """From unweighted `counts[value, class]` arrays that have no empty value and no empty class."""
    tallies = [np.column_stack([table, table.sum(axis=1), table.sum(axis=1)]) for table in counts]
    return Tables(
        np.concatenate([tally.ravel() for tally in tallies], dtype=np.int64),
        np.cumsum([0, *(tally.size for tally in tallies)], dtype=np.int64),
        np.array([table.shape[0] for table in counts], np.int64),
        np.array([table.shape[1] for table in counts], np.int64),
    )
