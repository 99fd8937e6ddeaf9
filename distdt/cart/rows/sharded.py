"""Training rows that stay on the workers.

A *shard* is a few fragments of a data set, read and encoded by one worker. The driver sends each
shard the newest splits and sums the counts that come back. A worker that lacks a shard, because
its owner died or because it has just joined, reads the fragments again and replays every split.
"""

import math
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from distdt.cart.grow.callbacks import Monitor
from distdt.cart.grow.fitting import BUNDLES_A_WORKER, wide_columns
from distdt.cart.grow.grower import Grower, bundles, finish
from distdt.cart.layout import NO_LISTS, Layout, Lists, fill_matrix
from distdt.cart.nodes import Frontier, Nodes
from distdt.cart.options import Options
from distdt.cart.rows.slices import Rows
from distdt.cart.split.best import Rules
from distdt.cart.split_log import Growth
from distdt.cart.splits import Splits, joined
from distdt.compiled import frozen
from distdt.data.encoder import NO_WEIGHTS, Dataset, Domain
from distdt.data.summary import Survey
from distdt.engine import SERIAL, Engine, RefLost, RemoteRef, put
from distdt.errors import ClusterError, InputError
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.runs import Checkpoint

_SHARD_BYTES = 2**28  # small enough to move, or to read again, in seconds
_BUNDLE_BYTES = 2**25
_MAX_HISTOGRAM_BYTES = 2**25
_ATTEMPTS = 5


def grow_sharded(
    survey: Survey,
    settings: Options,
    engine: Engine,
    *,
    progress: Callable[[float], None] | None = None,
    checkpoint: "Checkpoint | None" = None,
) -> Tree:
    """The tree that `grow` gives for the same rows."""
    wide_columns(survey.domain, settings)
    rules = settings.rules(survey.n_rows)
    growth = Growth(rules, np.zeros(1, np.int64), survey.class_counts.astype(np.int32)[None])
    monitor = Monitor(growth, progress, checkpoint)
    shards = Shards(survey, engine)
    try:
        shards.route(growth.splits())
        grower = Grower(growth, shards, settings, engine, monitor)
        bundle_rows = min(
            _BUNDLE_BYTES // shards.row_bytes, survey.n_rows // (BUNDLES_A_WORKER * engine.workers)
        )

        def is_small(nodes: Nodes) -> np.ndarray:
            """Whether its rows are fewer bytes than the counts that its descendants would send."""
            descendants = 2.0 ** (np.minimum(rules.max_depth - nodes.depths, 8) - 2)
            traffic = descendants * shards.bytes_a_count / shards.row_bytes
            return nodes.sizes(rules) <= np.minimum(traffic, bundle_rows)

        work = bundles(grower.grow([Frontier(growth.open_nodes())], is_small), rules, bundle_rows)
        while wave := list(islice(work, 4 * engine.workers)):
            for roots, splits in zip(wave, shards.finish(wave, settings), strict=True):
                grower.graft(roots, splits)
        shards.release(engine)
    finally:
        shards.release(SERIAL)
    return growth.to_tree(survey.domain)


class _Call(NamedTuple):
    key: tuple[str, int]  # the fit, and the shard
    fragments: range
    since: int  # how many of the driver's `route` calls the shard is thought to have seen
    until: int
    splits: Splits  # of the calls in between
    request: Any


class Shards:
    """The driver's side: it answers a Grower as `Rows` does."""

    lists: Lists = NO_LISTS

    def __init__(self, survey: Survey, engine: Engine) -> None:
        self._survey, self._engine = survey, engine
        self.layout = Layout.of(survey.domain, math.inf)
        self.row_bytes = self.layout.empty_matrix(1).nbytes
        self._shape = len(survey.domain.classes), self.layout.n_cells
        histogram_bytes = 4 * math.prod(self._shape)
        if histogram_bytes > _MAX_HISTOGRAM_BYTES:
            raise InputError(
                f"With {self._shape[1]:,} values in all columns and {self._shape[0]:,} "
                f"classes, each node's counts would pass the limit of {_MAX_HISTOGRAM_BYTES >> 20} "
                "MiB for shards. Lower --max-bins, or --drop the widest columns."
            )
        per_worker = math.ceil(survey.n_rows * self.row_bytes / _SHARD_BYTES / engine.workers)
        self._fragments = _divided(survey.fragment_rows, engine.workers * max(per_worker, 2))
        self.bytes_a_count = histogram_bytes * len(self._fragments)
        self._fit = secrets.token_hex(8)
        self._log: list[Splits] = []
        self._n_sent = 0

    def route(self, splits: Splits) -> None:
        """The shards hear of it with the next request, which saves a round trip."""
        self._log.append(splits)

    def count(self, nodes: np.ndarray) -> np.ndarray:
        total = np.zeros((len(nodes), *self._shape), np.int32)
        for part in self._ask(_count, nodes):
            total += part
        return total

    def finish(self, wave: list[Nodes], settings: Options) -> list[Splits]:
        """Move each bundle's rows from the shards straight to one worker, and finish it there."""
        shared = self._survey.domain, settings, settings.rules(self._survey.n_rows)
        for _ in range(_ATTEMPTS):
            with suppress(RefLost):
                parts = zip(*self._ask(_extract, [roots.ids for roots in wave]), strict=True)
                return list(self._engine.map(_finish, zip(wave, parts, strict=True), shared=shared))
        raise ClusterError(f"Workers died {_ATTEMPTS} times while they passed rows to each other.")

    def release(self, engine: Engine) -> None:
        keys = [(self._fit, shard) for shard in range(len(self._fragments))]
        list(engine.map(_forget, [self._fit] * len(keys), keys=keys))

    def _ask(self, function: Callable[..., Any], request: Any) -> Iterator[Any]:
        """Each shard's answer, in no fixed order."""
        since, self._n_sent = self._n_sent, len(self._log)
        waiting = list(range(len(self._fragments)))
        while waiting:
            splits = joined(self._log[since:])
            calls = [
                _Call((self._fit, n), self._fragments[n], since, self._n_sent, splits, request)
                for n in waiting
            ]
            answers = self._engine.map(
                _serve, calls, shared=(self._survey, function), keys=[call.key for call in calls]
            )
            waiting, since = [], 0
            for call, answer in zip(calls, answers, strict=True):
                if answer is None:
                    waiting.append(call.key[1])
                else:
                    yield answer


def _divided(fragment_rows: np.ndarray, n_shards: int) -> list[range]:
    middles = np.cumsum(fragment_rows) - fragment_rows / 2
    shard_of_fragment = (middles * n_shards / fragment_rows.sum()).astype(int)
    edges = [0, *(np.flatnonzero(np.diff(shard_of_fragment)) + 1).tolist(), len(fragment_rows)]
    return [range(start, stop) for start, stop in pairwise(edges)]


@dataclass
class _Shard:
    rows: Rows
    n_seen: int = 0


_held: dict[tuple[str, int], _Shard] = {}


def _forget(fit: str, before: float = math.inf) -> None:
    for key, shard in list(_held.items()):
        if key[0] == fit and shard.n_seen < before:
            _held.pop(key, None)


def _serve(survey: Survey, function: Callable[..., Any], call: _Call) -> Any:
    """On a worker. None asks for the call again, with every split."""
    _forget(call.key[0], before=call.since)  # shards that missed a round have moved elsewhere
    shard = _held.pop(call.key, None)
    if shard is None or shard.n_seen not in (call.since, call.until):
        if call.since > 0:
            return None
        del shard
        shard = _load(survey, call.fragments)
    if shard.n_seen < call.until:
        shard.rows.make_room(call.splits)
        shard.rows.route(call.splits)
        shard.n_seen = call.until
    _held[call.key] = shard
    return function(shard, call.request)


def _load(survey: Survey, fragments: range) -> _Shard:
    layout = Layout.of(survey.domain, math.inf)
    n_rows = int(survey.fragment_rows[fragments].sum())
    matrix = layout.empty_matrix(n_rows)
    y = np.empty(n_rows, np.uint16)
    start = 0
    for fragment in fragments:
        dataset = survey.encode(fragment)
        fill_matrix(dataset.codes, matrix[start : start + len(dataset)])
        y[start : start + len(dataset)] = dataset.y
        start += len(dataset)
    lists = NO_LISTS._replace(bounds=np.array([[0, n_rows]], np.int32), y=frozen(y))
    return _Shard(Rows(layout, matrix, lists, len(survey.domain.classes)))


def _count(shard: _Shard, nodes: np.ndarray) -> np.ndarray:
    return shard.rows.count(nodes)


class _Extract(NamedTuple):
    matrix: np.ndarray
    y: np.ndarray
    sizes: np.ndarray  # rows of each of the bundle's nodes


def _extract(shard: _Shard, wave: list[np.ndarray]) -> list[RemoteRef[_Extract]]:
    rows = shard.rows
    return [
        put(_Extract(rows.matrix.take(members, axis=0), rows.lists.y[members], sizes))
        for members, sizes in map(rows.members, wave)
    ]


def _finish(
    domain: Domain,
    settings: Options,
    rules: Rules,
    task: tuple[Nodes, tuple[RemoteRef[_Extract], ...]],
) -> Splits:
    roots, refs = task
    matrices, ys, sizes = zip(*(part.get() for part in refs), strict=True)
    owners = np.concatenate([np.repeat(np.arange(len(part)), part) for part in sizes])
    order = np.argsort(owners, kind="stable")
    codes = list(np.concatenate(matrices).take(order, axis=0).T)
    return finish(
        Dataset(domain, codes, np.concatenate(ys)[order], NO_WEIGHTS), settings, rules, roots
    )
