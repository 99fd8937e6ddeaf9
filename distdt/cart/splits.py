"""Decisions made at nodes, as flat arrays that can be joined, sent and stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distdt.tree import ClassCounts, Ragged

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
    n_present: np.ndarray  # int64 for each child: how many of its counts are not 0
    classes: np.ndarray  # int32 class of each such count. With weights the last class counts rows
    counts: np.ndarray  # int32
    n_codes: np.ndarray  # int32 for each child: how many categories lead to it
    codes: np.ndarray  # int32 codes of those categories

    @property
    def n_children(self) -> int:
        return len(self.n_codes)

    def child_counts(self, n_classes: int) -> ClassCounts:
        return ClassCounts(
            n_classes, Ragged.from_lengths(self.n_present, self.classes), self.counts
        )


class SplitBuffer(NamedTuple):
    """Where a kernel writes `Splits`, with room for every class of each child."""

    records: np.ndarray
    counts: np.ndarray  # (children, classes) int32
    n_codes: np.ndarray
    codes: np.ndarray

    @classmethod
    def sized(cls, n_records: int, n_children: int, n_classes: int, n_codes: int) -> "SplitBuffer":
        return cls(
            np.zeros(n_records, SPLIT),
            np.zeros((n_children, n_classes), np.int32),
            np.zeros(n_children, np.int32),
            np.empty(n_codes, np.int32),
        )

    def written(self, n_records: int, n_children: int, n_codes: int) -> Splits:
        """The counts and codes are copied, so that their room is freed."""
        present = ClassCounts.from_dense(self.counts[:n_children])
        return Splits(
            self.records[:n_records],
            present.classes.lengths,
            present.classes.values,
            present.counts,
            self.n_codes[:n_children],
            self.codes[:n_codes].copy(),
        )


NO_SPLITS = Splits(np.zeros(0, SPLIT), np.zeros(0, np.int64), *np.zeros((4, 0), np.int32))


def joined(parts: Sequence[Splits]) -> Splits:
    if len(parts) < 2:
        return parts[0] if parts else NO_SPLITS
    records, *others = zip(*parts, strict=True)
    # Joining the bytes skips NumPy's slow check that record types agree.
    as_bytes = bytearray().join([part.tobytes() for part in records])
    return Splits(np.frombuffer(as_bytes, SPLIT), *map(np.concatenate, others))
