"""Training rows in this process. Threads grow subtrees in place, and actors from a copy."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from itertools import compress
from typing import Any

import numpy as np

from distdt.cart.layout import Layout, fill_matrix, most_codes_to_count
from distdt.cart.nodes import Frontier, Nodes
from distdt.cart.options import Options
from distdt.cart.predict import leaves_of
from distdt.cart.rows.base import BUNDLES_A_WORKER, GrowAll, Orders, Partition, Result, Rows
from distdt.cart.rows.descent import MOST_CELLS, MOST_NODES, descend
from distdt.cart.rows.sample import ALL_ROWS, Sample
from distdt.cart.rows.slices import NodeSlices
from distdt.cart.split.splitter import Splitter
from distdt.cart.split_log import SplitLog
from distdt.cart.splits import Splits
from distdt.cart.target import LeafStats, Target
from distdt.data.dataset import Dataset, Fingerprint
from distdt.data.weights import rescaled
from distdt.engine import SERIAL, Engine
from distdt.tree import Tree

_CELLS_WORTH_THREADS = 50_000

# In units of weight. Below these, rounding matters, and a finer unit would be much finer.
_LIGHT_ROW, _LIGHT_NODE = 64, 2**26


def threads_for(n_rows: int, n_columns: int, engine: Engine) -> Engine:
    """The engine for work on a table in this process: threads, if they pay, or else SERIAL."""
    return engine if engine.shares_memory and n_rows * n_columns >= _CELLS_WORTH_THREADS else SERIAL


class LocalRows(Rows):
    def __init__(self, dataset: Dataset, engine: Engine = SERIAL) -> None:
        super().__init__(dataset.domain, engine)
        self.dataset, self._totals = dataset, np.bincount(dataset.y, None, self.target.n_stats)
        self._last_layout: dict[float, tuple[Layout, np.ndarray]] = {}  # which folds share

    def __len__(self) -> int:
        return len(self.dataset)

    def fingerprint(self) -> Fingerprint:
        return self.domain.fingerprint(self.dataset.checksum())

    def open(
        self, options: Options, sample: Sample = ALL_ROWS, ignored: Collection[int] = ()
    ) -> Partition:
        dataset, order = self.dataset, self._members(sample)
        is_weighted = len(dataset.weights) > 0
        is_all = sample.is_all and not is_weighted
        root = Nodes.root(len(order), self._totals if is_all else self.target.stats(dataset, order))
        rules = options.rules(sum(root.stats[0].tolist()), weighted=is_weighted)
        threads = threads_for(len(dataset), len(dataset.codes), self.engine)
        most_codes = most_codes_to_count(dataset, 1, rules.max_depth)
        layout, matrix = self._last_layout.get(most_codes) or _laid_out(
            dataset, most_codes, threads
        )
        self._last_layout = {most_codes: (layout, matrix)}
        slices = NodeSlices(dataset, layout.ignoring(ignored), matrix, order, root.n_rows, threads)
        splitter = Splitter(rules, slices.layout, self.target.n_stats)
        # A sampled solver spreads its simulations, which outweigh all else, on any engine.
        engine = threads if self.engine.shares_memory and not options.sampler else self.engine
        return LocalPartition(dataset, slices, root, splitter, options, engine)

    def leaf_stats(self, tree: Tree, sample: Sample) -> LeafStats:
        members = self._members(sample)
        return self.target.leaf_stats(self.dataset, members, leaves_of(tree, self.dataset, members))

    def map_samples(
        self, function: Callable[..., Result], samples: Sequence[Sample], *shared: Any
    ) -> Iterator[Result]:
        serial = copy(self)
        serial.engine = SERIAL
        return self.engine.map(function, samples, shared=(serial, *shared))

    def recounted(self, tree: Tree, sample: Sample) -> Tree:
        if not len(self.dataset.unrounded):
            return tree
        members = self._members(sample)
        leaves = leaves_of(tree, self.dataset, members)
        return self.target.recounted(tree, self.dataset, members, leaves)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalRows, (self.dataset,)  # an actor lays them out for itself

    def _members(self, sample: Sample) -> np.ndarray:
        return sample.members(self.dataset.y, self._totals)


def _laid_out(dataset: Dataset, most_codes: float, threads: Engine) -> tuple[Layout, np.ndarray]:
    layout = Layout.of(dataset.domain, most_codes, dataset.sparse)
    matrix, is_counted = layout.empty_matrix(len(dataset)), ~layout.columns["is_presorted"]
    fill_matrix(list(compress(dataset.codes, is_counted.tolist())), matrix, threads)
    return layout, matrix


def grow_bundle(orders: Orders, dataset: Dataset, roots: Nodes) -> Splits:
    """The data set holds the rows of one root after another."""
    grow_all, options, rules, ignored = orders
    n_levels = rules.max_depth - int(roots.depths.min())
    most_codes = most_codes_to_count(dataset, len(roots.ids), n_levels)
    layout, matrix = _laid_out(dataset, most_codes, SERIAL)
    order = np.arange(len(dataset), dtype=np.uint32)
    slices = NodeSlices(dataset, layout.ignoring(ignored), matrix, order, roots.n_rows)
    splitter = Splitter(rules, slices.layout, roots.stats.shape[1])
    return grow_all(LocalPartition(dataset, slices, roots.renumbered(), splitter, options))


class LocalPartition(Partition):
    def __init__(
        self,
        dataset: Dataset,
        slices: NodeSlices,
        roots: Nodes,
        splitter: Splitter,
        options: Options,
        engine: Engine = SERIAL,
    ) -> None:
        super().__init__(roots, splitter, options, engine, is_remote=False)
        self._dataset, self._slices, self.lists = dataset, slices, slices.lists
        n_rows, rules = roots.total_rows, splitter.rules
        is_rough = len(dataset.unrounded) > 0 and dataset.weights.min() < _LIGHT_ROW
        self._is_rough = is_rough and not rules.min_leaf_weight
        self._bundle_rows = 0
        if engine is not SERIAL and not options.sampler:
            self._bundle_rows = n_rows // (BUNDLES_A_WORKER * engine.workers)
            if engine.shares_memory:  # a node each suits the few large nodes at the top
                self.threads, self.max_nodes = engine, 1
        is_plain = engine is SERIAL and not (options.sampler or rules.multiway or self._is_rough)
        self._descends = is_plain and n_rows * len(dataset.codes) <= MOST_CELLS
        if self._descends:
            self.max_nodes = min(self.max_nodes, MOST_NODES)

    def apply(self, splits: Splits) -> None:
        self._slices.apply(splits)

    def count(self, nodes: np.ndarray) -> np.ndarray:
        return self._slices.count(nodes)

    def split(self, frontier: Frontier, log: SplitLog) -> Frontier:
        if not self._descends:
            return super().split(frontier, log)
        space = self.splitter.workspace
        splits, left = descend(self._slices, space, frontier, self.max_nodes, log.n_nodes)
        log.renumber_and_add(splits)
        return left

    def is_grown_apart(self, nodes: Nodes) -> np.ndarray | None:
        if not (self._bundle_rows or self._is_rough):
            return None
        return self._is_light(nodes) | (nodes.n_rows <= 2 * self._bundle_rows)

    def finish(self, grow_all: GrowAll, nodes: Nodes) -> Iterator[tuple[Nodes, Splits]]:
        is_light, orders = self._is_light(nodes), self._orders(grow_all)
        bundles = nodes.take(~is_light).in_bundles(self._bundle_rows)
        if self._engine.shares_memory:
            results = self._engine.map(grow_all, map(self._below, bundles))
        else:
            tasks = ((self._slices.members(roots.ids)[0], roots) for roots in bundles)
            results = self._engine.map(_grow_members, tasks, shared=(orders, self._dataset))
        yield from zip(bundles, results, strict=True)
        if is_light.any():
            roots = nodes.take(is_light)
            members, sizes = self._slices.members(roots.ids)
            dataset = rescaled(self._dataset.take(members), sizes)
            roots = roots._replace(stats=Target(dataset.domain).stats_of_runs(dataset, sizes))
            yield roots, grow_bundle(orders, dataset, roots)

    def _is_light(self, nodes: Nodes) -> np.ndarray:
        """Whether its rows weigh so little that it needs a finer unit of its own."""
        if not self._is_rough:
            return np.zeros(len(nodes.ids), bool)
        return nodes.stats.sum(axis=1) < np.minimum(_LIGHT_ROW * nodes.n_rows, _LIGHT_NODE)

    def _below(self, roots: Nodes) -> Partition:
        slices = self._slices.below(roots.ids, roots.total_rows)
        return LocalPartition(
            self._dataset, slices, roots.renumbered(), self.splitter, self.options
        )


def _grow_members(orders: Orders, dataset: Dataset, task: tuple[np.ndarray, Nodes]) -> Splits:
    return grow_bundle(orders, dataset.take(task[0]), task[1])
