"""A worker's side of sharded rows.

A *shard* is a few fragments of a data set, read and encoded by one worker. Each call brings it the
*events* since the last: the start of a tree, and splits. A worker that lacks the shard, because its
owner died or because it has just joined, reads the fragments again and replays the current tree.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from distdt.cart.layout import Layout, fill_matrix
from distdt.cart.predict import leaves_of
from distdt.cart.rows.sample import Sample
from distdt.cart.rows.slices import NodeSlices
from distdt.cart.splits import Splits
from distdt.cart.target import LeafStats, Target
from distdt.data.dataset import Dataset
from distdt.data.summary import Summary
from distdt.engine import RemoteRef, put
from distdt.tree import Tree


class Call(NamedTuple):
    key: tuple[str, int]  # the data set, and the shard
    fragments: range
    since: int  # how many events the shard is thought to have seen
    until: int
    sample: Sample | None  # of the tree, if its start is among those in between
    splits: Splits
    request: Any


class BundleRows(NamedTuple):
    matrix: np.ndarray
    y: np.ndarray
    sizes: np.ndarray  # rows of each of the bundle's nodes


class Shard:
    slices: NodeSlices

    def __init__(self, summary: Summary, fragments: range) -> None:
        self.n_seen, self._layout = 0, Layout.of(summary.domain, math.inf)
        counts = summary.class_counts
        self._earlier, self._totals = counts[: fragments.start].sum(axis=0), counts.sum(axis=0)
        n_rows, start = int(counts[fragments].sum()), 0
        self._matrix, y = self._layout.empty_matrix(n_rows), np.empty(n_rows, np.uint16)
        self._checksum = 0
        for part in map(summary.encode, fragments):
            fill_matrix(part.codes, self._matrix[start : start + len(part)])
            y[start : start + len(part)] = part.y
            self._checksum += part.checksum(int(self._earlier.sum()) + start)
            start += len(part)
        self._dataset = Dataset(summary.domain, list(self._matrix.T), y)
        self._target = Target(summary.domain)

    def catch_up(self, call: Call) -> None:
        if call.sample is not None:
            self.__dict__.pop("slices", None)
            order = self._members(call.sample)
            sizes = np.array([len(order)])
            self.slices = NodeSlices(self._dataset, self._layout, self._matrix, order, sizes)
        self.slices.make_room(call.splits)
        self.slices.apply(call.splits)
        self.n_seen = call.until

    def checksum(self, _: None) -> int:
        return self._checksum

    def root_stats(self, _: None) -> np.ndarray:
        return self._target.stats(self._dataset, self.slices.matrix.order)

    def count(self, nodes: np.ndarray) -> np.ndarray:
        return self.slices.count(nodes)

    def leaf_stats(self, request: tuple[Tree, Sample]) -> LeafStats:
        members = self._members(request[1])
        leaves = leaves_of(request[0], self._dataset, members)
        return self._target.leaf_stats(self._dataset, members, leaves)

    def extract(self, bundles: list[np.ndarray]) -> list[RemoteRef[BundleRows]]:
        return [
            put(BundleRows(self._matrix.take(members, axis=0), self._dataset.y[members], sizes))
            for members, sizes in map(self.slices.members, bundles)
        ]

    def _members(self, sample: Sample) -> np.ndarray:
        return sample.members(self._dataset.y, self._totals, self._earlier)


held: dict[tuple[str, int], Shard] = {}


def forget(data_set: str, before: float = math.inf) -> None:
    for key, shard in list(held.items()):
        if key[0] == data_set and shard.n_seen < before:
            held.pop(key, None)


def serve(summary: Summary, method: Callable[[Shard, Any], Any], call: Call) -> Any:
    """None asks for the call again, from the start of the tree."""
    forget(call.key[0], before=call.since)  # shards that missed a round have moved elsewhere
    shard = held.pop(call.key, None)
    if call.sample is None and (shard is None or shard.n_seen not in (call.since, call.until)):
        return None
    shard = shard or Shard(summary, call.fragments)
    if shard.n_seen < call.until:
        shard.catch_up(call)
    held[call.key] = shard
    return method(shard, call.request)
