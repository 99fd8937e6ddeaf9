"""Open nodes: those that still need a search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Nodes(NamedTuple):
    ids: np.ndarray  # int64
    depths: np.ndarray  # int64
    n_rows: np.ndarray  # int64
    stats: np.ndarray  # (nodes, stats) int32, as the target defines them

    @property
    def total_rows(self) -> int:
        return sum(self.n_rows.tolist())

    def take(self, which: np.ndarray | slice) -> "Nodes":
        return Nodes(*(array[which] for array in self))

    def renumbered(self) -> "Nodes":
        """As the roots of subtrees that are grown apart."""
        return self._replace(ids=np.arange(len(self.ids)))

    @classmethod
    def root(cls, n_rows: int, stats: np.ndarray) -> "Nodes":
        zero = np.zeros(1, np.int64)
        return cls(zero, zero, np.array([n_rows]), stats.astype(np.int32)[None])

    @classmethod
    def joined(cls, parts: "Sequence[Nodes]") -> "Nodes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def in_bundles(self, n_rows: int) -> "list[Nodes]":
        """Of about so many rows each, the largest first so that no worker ends late."""
        order = np.argsort(-self.n_rows, kind="stable")
        sizes = self.n_rows[order]
        numbers = (np.cumsum(sizes) - sizes) // max(n_rows, 1)
        parts = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
        return [self.take(part) for part in parts if len(part)]


class Frontier(NamedTuple):
    """Open nodes that are searched together."""

    nodes: Nodes
    histograms: np.ndarray | None = None  # (nodes, planes, cells) int32; None until counted

    def take(self, which: np.ndarray | slice) -> "Frontier":
        histograms = None if self.histograms is None else self.histograms[which]
        return Frontier(self.nodes.take(which), histograms)
