"""Decisions made at nodes, as flat arrays that can be joined, sent and stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SPLIT = np.dtype(
    [
        ("node", np.int64),
        ("first_child", np.int64),  # siblings have consecutive numbers
        ("score", np.float64),
        ("depth", np.int32),
        ("n_children", np.int32),  # 0 if the search found no split
        ("feature", np.int32),
        ("low", np.int32),  # a real's codes on either side of the threshold
        ("high", np.int32),
        ("missing_child", np.int16),  # -1 if the node has no missing value there
        ("proven", np.bool_),
        ("has_open_child", np.bool_),
    ],
    align=True,
)


class Splits(NamedTuple):
    """One record for each node searched; then their children, in the same order."""

    records: np.ndarray  # SPLIT
    counts: np.ndarray  # (children, classes) int32. With weights the last class counts rows
    n_codes: np.ndarray  # int32 for each child: how many categories lead to it
    codes: np.ndarray  # int32 codes of those categories

    def head(self, n_records: int, n_children: int, n_codes: int) -> "Splits":
        """What was written of a `room_for`, copied so that the rest is freed."""
        return Splits(
            self.records[:n_records],
            self.counts[:n_children].copy(),
            self.n_codes[:n_children],
            self.codes[:n_codes].copy(),
        )


def room_for(n_records: int, n_children: int, n_classes: int, n_codes: int) -> Splits:
    return Splits(
        np.zeros(n_records, SPLIT),
        np.zeros((n_children, n_classes), np.int32),
        np.zeros(n_children, np.int32),
        np.empty(n_codes, np.int32),
    )


def no_splits(n_classes: int) -> Splits:
    return room_for(0, 0, n_classes, 0)


def joined(parts: Sequence[Splits]) -> Splits:
    records, *others = zip(*parts, strict=True)
    # Joining the bytes skips NumPy's slow check that record types agree.
    as_bytes = bytearray().join([part.tobytes() for part in records])
    return Splits(np.frombuffer(as_bytes, SPLIT), *map(np.concatenate, others))
