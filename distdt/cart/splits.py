"""Decisions made at nodes, as flat arrays that can be joined, sent and stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distdt.cart.nodes import Nodes
from distdt.compiled import kernel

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
        ("missing_child", np.int8),  # -1 if the node has no missing value there
        ("proven", np.bool_),
        ("is_sampled", np.bool_),
        ("has_open_child", np.bool_),
    ],
    align=True,
)
CHILD = np.dtype(
    [
        ("n_rows", np.int32),
        ("n_codes", np.int32),  # the categories that lead to it
        ("n_stats", np.int32),  # those that are not 0
        ("is_open", np.bool_),
    ],
    align=True,
)


class Splits(NamedTuple):
    """One record for each node searched; then their children, in the same order."""

    records: np.ndarray  # SPLIT
    children: np.ndarray  # CHILD
    codes: np.ndarray  # int32, of one child after another
    places: np.ndarray  # int32: which of its child's stats each of the next is
    stats: np.ndarray  # int32

    @classmethod
    def with_room(cls, n_records: int, n_children: int, n_codes: int, n_stats: int) -> "Splits":
        """For a kernel to write."""
        records, children = np.zeros(n_records, SPLIT), np.empty(n_children, CHILD)
        stats = np.empty((2, n_stats), np.int32)
        return cls(records, children, np.empty(n_codes, np.int32), stats[0], stats[1])

    def written(self, n_records: int, n_children: int, n_codes: int, n_stats: int) -> "Splits":
        """The codes and stats are copied, so that their room is freed."""
        rest = self.codes[:n_codes], self.places[:n_stats], self.stats[:n_stats]
        return Splits(self.records[:n_records], self.children[:n_children], *map(np.array, rest))

    @classmethod
    def joined(cls, parts: "Sequence[Splits]") -> "Splits":
        if len(parts) < 2:
            return parts[0] if parts else cls.with_room(0, 0, 0, 0)
        records, children, *others = zip(*parts, strict=True)
        return cls(_joined(records), _joined(children), *map(np.concatenate, others))


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Joining the bytes skips NumPy's slow check that record types agree."""
    return np.frombuffer(bytearray().join([part.tobytes() for part in parts]), parts[0].dtype)


@kernel
def open_children(splits: Splits, n_stats: int) -> tuple[np.ndarray, ...]:
    """The fields of their `Nodes`."""
    n_open = 0
    for child in splits.children:
        n_open += child["is_open"]
    table, stats = np.empty((3, n_open), np.int64), np.zeros((n_open, n_stats), np.int32)
    nodes = Nodes(table[0], table[1], table[2], stats)
    n_open = n_children_read = n_stats_read = 0
    for split in splits.records:
        for number in range(split["n_children"]):
            child = splits.children[n_children_read + number]
            if child["is_open"]:
                nodes.ids[n_open] = split["first_child"] + number
                nodes.depths[n_open], nodes.n_rows[n_open] = split["depth"] + 1, child["n_rows"]
                for entry in range(n_stats_read, n_stats_read + child["n_stats"]):
                    stats[n_open, splits.places[entry]] = splits.stats[entry]
                n_open += 1
            n_stats_read += child["n_stats"]
        n_children_read += split["n_children"]
    return nodes.ids, nodes.depths, nodes.n_rows, stats
