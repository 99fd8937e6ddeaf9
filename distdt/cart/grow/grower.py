"""The growing loop (Mannapov's Algorithm 1), the same for every engine.

A *step* takes a batch of open nodes with their histograms. It chooses their splits, routes their
rows, and counts the smaller children, which gives the next batch. Batches wait on a stack and are
cut to a size, so memory is bounded however wide the tree is. Python only steers: a step is a few
kernel calls, whatever the batch's size.

The rows may be in this process or in shards on workers. Either way the loop can set small nodes
aside, to be bundled and finished elsewhere by another Grower.

Speed is limited by counting at the top of the tree, and by the search at its many small nodes.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

import numpy as np

from distdt.cart.grow.callbacks import Monitor
from distdt.cart.layout import Layout, Lists
from distdt.cart.nodes import Frontier, Nodes, derive, open_children
from distdt.cart.options import Options
from distdt.cart.rows.descent import MOST_CELLS, MOST_NODES, descend
from distdt.cart.rows.slices import Rows
from distdt.cart.split.best import Contest, Rules, new_contest
from distdt.cart.split.contingency import categorical_tables
from distdt.cart.split.finder import NO_SAMPLES, UNSAMPLED, choose
from distdt.cart.split_log import Growth
from distdt.cart.splits import Splits
from distdt.data.encoder import Dataset
from distdt.data.weights import rescaled
from distdt.engine import SERIAL, Engine
from distdt.interrupts import check_interrupt

# A batch's histograms fit the cache, unless each step is a round trip to workers.
_BATCH_BYTES = 2**19
_ROUND_TRIP_BATCH_BYTES = 2**24

# In units of weight. Below these, rounding matters, and a finer unit would be much finer.
_LIGHT_ROW, _LIGHT_NODE = 64, 2**26


class RowSource(Protocol):
    layout: Layout
    lists: Lists

    def route(self, splits: Splits) -> None: ...
    def count(self, nodes: np.ndarray) -> np.ndarray: ...


class Grower:
    def __init__(
        self,
        growth: Growth,
        rows: RowSource,
        settings: Options,
        engine: Engine = SERIAL,
        monitor: Monitor | None = None,
        dataset: Dataset | None = None,
    ) -> None:
        """`engine` runs the sampled solver's simulations. `dataset` is what `rows` lays out."""
        # Rounding to a unit has distorted some weights: see `finish_light`.
        is_rough = dataset and len(dataset.unrounded) and dataset.weights.min() < _LIGHT_ROW
        self._rough = dataset if is_rough and not growth.rules.min_leaf_weight else None
        self._light: list[Nodes] = []
        self.growth, self.rows, self._monitor = growth, rows, monitor
        self._settings, self._engine = settings, engine
        self._n_classes = growth.roots.counts.shape[1]
        self._of_thread = threading.local()
        node_bytes = 4 * self._n_classes * (rows.layout.n_cells + 1)
        if settings.sampler:
            widths = np.minimum(rows.layout.columns["n_codes"], settings.sampler.max_values)
            node_bytes += 2 * self._n_classes * int(widths.sum())
        is_remote = settings.sampler or not isinstance(rows, Rows)
        budget = _ROUND_TRIP_BATCH_BYTES if is_remote else _BATCH_BYTES
        self._batch_size = max(8, budget // node_bytes)

    def grow(
        self,
        batches: Iterable[Frontier],
        is_small: Callable[[Nodes], np.ndarray] | None = None,
        threads: Engine = SERIAL,
        *,
        is_alone: bool = False,
    ) -> list[Nodes]:
        """Split these nodes and their descendants. Return the small ones, which are left open.

        `threads` take a node each, which suits the few large nodes at the top of a tree.
        `is_alone` promises that no other thread is growing this tree, and sets nothing aside.
        """
        aside: list[Nodes] = []
        stack: list[Frontier] = []
        step, size = self._step, self._batch_size if threads is SERIAL else 1
        if is_alone and self._can_descend:
            step, size = self._descend, min(size, MOST_NODES)
        while True:
            check_interrupt()
            for batch in batches:
                if self._rough and (light := _is_light(batch.nodes)).any():
                    self._light.append(batch.nodes.take(light))
                    batch = batch.take(~light)
                if is_small and (small := is_small(batch.nodes)).any():
                    aside.append(batch.nodes.take(small))
                    batch = batch.take(~small)
                stack.extend(_pieces(batch, size))
            if not stack:
                return aside
            if threads is SERIAL:
                batches = [step(stack.pop())]
            else:
                batches, stack = list(threads.map(step, stack)), []

    def finish_light(self) -> None:
        """Grow the nodes whose rows weigh next to nothing, each with a finer unit of its own."""
        if not self._light:
            return
        assert self._rough
        assert isinstance(self.rows, Rows)
        nodes = Nodes.joined(self._light)
        members, sizes = self.rows.members(nodes.ids)
        dataset = rescaled(self._rough.take(members), sizes)
        counts = np.zeros_like(nodes.counts)
        np.add.at(counts, (np.repeat(np.arange(len(sizes)), sizes), dataset.y), dataset.weights)
        counts[:, -1] = sizes
        roots = nodes._replace(counts=counts)
        self.graft(nodes, finish(dataset, self._settings, self.growth.rules, roots))

    def graft(self, roots: Nodes, splits: Splits) -> None:
        """Take in the result of `finish` for nodes that were set aside."""
        self.growth.graft(roots.ids, splits)
        if self._monitor:
            self._monitor.advance(roots)

    def _step(self, batch: Frontier) -> Frontier:
        (nodes, histograms), rows = batch, self.rows
        if histograms is None:
            histograms = rows.count(nodes.ids)
        samples = self._sample(nodes, histograms)
        splits, counts = choose(
            self._contest, rows.layout.columns, rows.lists, nodes, histograms, samples
        )
        self.growth.record(splits)
        children, wanted, recipes = open_children(self.growth.rules, splits.records, counts)
        if self._monitor:
            self._monitor.advance(nodes, children)
        rows.route(splits)
        if not len(children.ids):
            return Frontier(children)
        counted = rows.count(wanted)
        return Frontier(children, derive(len(children.ids), recipes, histograms, counted))

    @property
    def _can_descend(self) -> bool:
        rows = self.rows
        if self._settings.sampler or self.growth.rules.multiway or not isinstance(rows, Rows):
            return False
        return not self._rough and len(rows.lists.y) * len(rows.layout.columns) <= MOST_CELLS

    def _descend(self, batch: Frontier) -> Frontier:
        """Several steps at once."""
        assert isinstance(self.rows, Rows)
        splits, left = descend(
            self._contest, self.rows, batch, self._batch_size, self.growth.n_nodes
        )
        self.growth.record(splits)
        if self._monitor:
            self._monitor.advance(batch.nodes, left.nodes)
        return left

    def _sample(self, nodes: Nodes, histograms: np.ndarray) -> np.ndarray:
        sampler, rows, rules = self._settings.sampler, self.rows, self.growth.rules
        if sampler is None:
            return NO_SAMPLES
        tables, has_table = categorical_tables(
            self._contest, rows.layout.columns, rows.lists, nodes, histograms, sampler.max_values
        )
        samples = np.full(has_table.shape, UNSAMPLED, np.int64)
        if len(tables.n_values):
            seed = int(self._settings.seed)
            found = sampler.solve(tables, rules.criterion, rules.min_leaf, seed, self._engine)
            samples[has_table] = found
        return samples

    @property
    def _contest(self) -> Contest:
        if not hasattr(self._of_thread, "contest"):
            self._of_thread.contest = new_contest(
                self.growth.rules, self.rows.layout, self._n_classes
            )
        return self._of_thread.contest


def _is_light(nodes: Nodes) -> np.ndarray:
    weights = nodes.counts[:, :-1].sum(axis=1)
    return weights < np.minimum(_LIGHT_ROW * nodes.counts[:, -1].astype(np.int64), _LIGHT_NODE)


def _pieces(batch: Frontier, size: int) -> list[Frontier]:
    n_nodes = len(batch.nodes.ids)
    if n_nodes <= size:
        return [batch] if n_nodes else []
    size = math.ceil(n_nodes / math.ceil(n_nodes / size))  # equal pieces leave no scraps
    return [batch.take(slice(start, start + size)) for start in range(0, n_nodes, size)]


def bundles(parts: list[Nodes], rules: Rules, rows: int) -> Iterator[Nodes]:
    """Nodes in bundles of about `rows` rows, the largest first so that no worker ends late."""
    if not parts:
        return
    nodes = Nodes.joined(parts)
    order = np.argsort(-nodes.sizes(rules), kind="stable")
    sizes = nodes.sizes(rules)[order]
    bundle_numbers = (np.cumsum(sizes) - sizes) // max(rows, 1)
    for members in np.split(order, np.flatnonzero(np.diff(bundle_numbers)) + 1):
        yield nodes.take(members)


def finish(dataset: Dataset, settings: Options, rules: Rules, roots: Nodes) -> Splits:
    """Grow whole subtrees from a data set that holds the rows of one root after another."""
    growth = Growth(rules, roots.depths, roots.counts)
    rows = Rows.of(dataset, roots.sizes(rules), rules.max_depth - int(roots.depths.min()))
    grower = Grower(growth, rows, settings, dataset=dataset)
    grower.grow([Frontier(growth.roots)], is_alone=True)
    grower.finish_light()
    return growth.splits()
