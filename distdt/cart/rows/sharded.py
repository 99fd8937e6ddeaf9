"""Training rows that stay on the workers. The driver sends splits, and sums the shards' counts."""

import math
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, Self

import numpy as np

from distdt.cart.layout import NO_LISTS, Layout
from distdt.cart.nodes import Nodes
from distdt.cart.options import Options
from distdt.cart.rows import shard
from distdt.cart.rows.base import BUNDLES_A_WORKER, GrowAll, Orders, Partition, Result, Rows
from distdt.cart.rows.local import grow_bundle
from distdt.cart.rows.sample import ALL_ROWS, Sample
from distdt.cart.rows.shard import BundleRows, Call, Shard
from distdt.cart.split.splitter import Splitter
from distdt.cart.splits import Splits
from distdt.cart.target import LeafStats
from distdt.data.dataset import Dataset, Domain, Fingerprint
from distdt.data.summary import Summary
from distdt.engine import SERIAL, Engine, RefLost, RemoteRef
from distdt.errors import ClusterError, InputError
from distdt.tree import Tree

_SHARD_BYTES = 2**28  # small enough to move, or to read again, in seconds
_BUNDLE_BYTES = 2**25
_MAX_HISTOGRAM_BYTES = 2**25
_ATTEMPTS = 5


class ShardedRows(Rows):
    """A context manager, on leaving which the workers drop the rows. It grows a tree at a time."""

    def __init__(self, summary: Summary, engine: Engine) -> None:
        super().__init__(summary.domain, engine)
        self.summary, self._layout = summary, Layout.of(summary.domain, math.inf)
        self.row_bytes = len(self._layout.columns) * self._layout.empty_matrix(0).itemsize
        n_cells, n_classes = self._layout.n_cells, self.target.n_stats
        if 4 * n_cells * n_classes > _MAX_HISTOGRAM_BYTES:
            raise InputError(
                f"With {n_cells:,} values in all columns and {n_classes:,} classes, each node's "
                f"counts would pass the limit of {_MAX_HISTOGRAM_BYTES >> 20} MiB for shards. "
                "Lower --max-bins, or --drop the widest columns."
            )
        per_worker = math.ceil(len(self) * self.row_bytes / _SHARD_BYTES / engine.workers)
        n_shards = engine.workers * max(per_worker, 2)
        self._shards = _divided(summary.class_counts.sum(axis=1), n_shards)
        self.bytes_a_count = 4 * n_cells * n_classes * len(self._shards)
        self._name = secrets.token_hex(8)
        # The current tree: its sample, the events up to and with its start, and its splits.
        self._sample, self._n_before, self._n_sent = ALL_ROWS, 1, 0
        self.applied: list[Splits] = []

    def __len__(self) -> int:
        return self.summary.n_rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        keys = [(self._name, number) for number in range(len(self._shards))]
        engine = self.engine if error_type is None else SERIAL
        list(engine.map(shard.forget, [self._name] * len(keys), keys=keys))

    def fingerprint(self) -> Fingerprint:
        return self.domain.fingerprint(sum(self.ask(Shard.checksum)))

    def open(
        self, options: Options, sample: Sample = ALL_ROWS, ignored: Collection[int] = ()
    ) -> Partition:
        self._n_before += len(self.applied) + 1
        self._sample, self.applied = sample, []
        parts = self.summary.class_counts if sample.is_all else list(self.ask(Shard.root_stats))
        stats = np.sum(parts, axis=0)
        n_rows = int(stats.sum())
        splitter = Splitter(options.rules(n_rows), self._layout.ignoring(ignored), len(stats))
        return ShardedPartition(self, Nodes.root(n_rows, stats), splitter, options)

    def leaf_stats(self, tree: Tree, sample: Sample) -> LeafStats:
        parts = self.ask(Shard.leaf_stats, (tree, sample))
        return LeafStats(*map(np.concatenate, zip(*parts, strict=True)))

    def map_samples(
        self, function: Callable[..., Result], samples: Sequence[Sample], *shared: Any
    ) -> Iterator[Result]:
        return (function(self, *shared, sample) for sample in samples)

    def ask(self, method: Callable[[Shard, Any], Any], request: Any = None) -> Iterator[Any]:
        """Each shard's answer, in no fixed order."""
        since, self._n_sent = self._n_sent, self._n_before + len(self.applied)
        waiting = list(range(len(self._shards)))
        while waiting:
            sample = self._sample if since < self._n_before else None
            splits = Splits.joined(self.applied[max(since - self._n_before, 0) :])
            news = since, self._n_sent, sample, splits, request
            calls = [Call((self._name, number), self._shards[number], *news) for number in waiting]
            keys, shared = [call.key for call in calls], (self.summary, method)
            waiting, since = [], 0
            answers = self.engine.map(shard.serve, calls, shared=shared, keys=keys)
            for (_, number), answer in zip(keys, answers, strict=True):
                if answer is None:
                    waiting.append(number)
                else:
                    yield answer


def _divided(fragment_rows: np.ndarray, n_shards: int) -> list[range]:
    middles = np.cumsum(fragment_rows) - fragment_rows / 2
    shard_of_fragment = (middles * n_shards / fragment_rows.sum()).astype(int)
    edges = [0, *(np.flatnonzero(np.diff(shard_of_fragment)) + 1).tolist(), len(fragment_rows)]
    return [range(start, stop) for start, stop in pairwise(edges)]


class ShardedPartition(Partition):
    lists = NO_LISTS

    def __init__(
        self, rows: ShardedRows, root: Nodes, splitter: Splitter, options: Options
    ) -> None:
        super().__init__(root, splitter, options, rows.engine, is_remote=True)
        self._rows = rows
        share = len(rows) // (BUNDLES_A_WORKER * rows.engine.workers)
        self._bundle_rows = min(_BUNDLE_BYTES // rows.row_bytes, share)

    def apply(self, splits: Splits) -> None:
        """The shards hear of it with the next request, which saves a round trip."""
        self._rows.applied.append(splits)

    def count(self, nodes: np.ndarray) -> np.ndarray:
        shape = len(nodes), self.roots.stats.shape[1], self.splitter.layout.n_cells
        total = np.zeros(shape, np.int32)
        for part in self._rows.ask(Shard.count, nodes):
            total += part
        return total

    def is_grown_apart(self, nodes: Nodes) -> np.ndarray:
        """Whether its rows are fewer bytes than the counts that its descendants would send."""
        descendants = 2.0 ** (np.minimum(self.splitter.rules.max_depth - nodes.depths, 8) - 2)
        traffic = descendants * self._rows.bytes_a_count / self._rows.row_bytes
        return nodes.n_rows <= np.minimum(traffic, self._bundle_rows)

    def finish(self, grow_all: GrowAll, nodes: Nodes) -> Iterator[tuple[Nodes, Splits]]:
        bundles, span = nodes.in_bundles(self._bundle_rows), 4 * self._engine.workers
        shared = self._orders(grow_all), self._rows.domain
        for start in range(0, len(bundles), span):
            wave = bundles[start : start + span]
            yield from zip(wave, self._finish(wave, shared), strict=True)

    def _finish(self, wave: list[Nodes], shared: tuple[Orders, Domain]) -> list[Splits]:
        """Move each bundle's rows from the shards straight to one worker, and grow it there."""
        for _ in range(_ATTEMPTS):
            with suppress(RefLost):
                parts = self._rows.ask(Shard.extract, [roots.ids for roots in wave])
                tasks = zip(wave, zip(*parts, strict=True), strict=True)
                return list(self._engine.map(_grow_gathered, tasks, shared=shared))
        raise ClusterError(f"Workers died {_ATTEMPTS} times while they passed rows to each other.")


def _grow_gathered(
    orders: Orders, domain: Domain, task: tuple[Nodes, tuple[RemoteRef[BundleRows], ...]]
) -> Splits:
    roots, refs = task
    matrices, ys, sizes = zip(*(part.get() for part in refs), strict=True)
    owners = np.concatenate([np.repeat(np.arange(len(part)), part) for part in sizes])
    order = np.argsort(owners, kind="stable")
    codes = list(np.concatenate(matrices).take(order, axis=0).T)
    return grow_bundle(orders, Dataset(domain, codes, np.concatenate(ys)[order]), roots)
