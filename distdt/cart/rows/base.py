"""What the grower may ask of training rows, wherever they live."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from distdt.cart.layout import Lists
from distdt.cart.nodes import Frontier, Nodes
from distdt.cart.options import Options
from distdt.cart.rows.histogram import plan_subtraction, subtract_siblings
from distdt.cart.rows.sample import ALL_ROWS, Sample
from distdt.cart.rules import Rules
from distdt.cart.split.finder import UNSAMPLED, Sampled
from distdt.cart.split.splitter import NO_SAMPLES, Splitter
from distdt.cart.split.tables import Tables, categorical_tables
from distdt.cart.split_log import SplitLog
from distdt.cart.splits import Splits, open_children
from distdt.cart.target import LeafStats, Target
from distdt.data.dataset import Domain, Fingerprint
from distdt.engine import SERIAL, Engine
from distdt.tree import Tree

Result = TypeVar("Result")
GrowAll = Callable[["Partition"], Splits]

BUNDLES_A_WORKER = 8

# A frontier's histograms fit the cache, unless each step is a round trip to workers.
_FRONTIER_BYTES = 2**19
_ROUND_TRIP_FRONTIER_BYTES = 2**24


class Orders(NamedTuple):
    """What a worker needs, beside its rows, to grow a bundle."""

    grow_all: GrowAll
    options: Options
    rules: Rules
    ignored: list[int]


class Solved(NamedTuple):
    """Tables that a sampled solver was given, with the fields of its `Answers`."""

    nodes: np.ndarray
    features: np.ndarray
    tables: Tables
    sides: np.ndarray
    n_runs: np.ndarray


class Rows(ABC):
    """A data set that is encoded once and never changes, with the engine that works on it."""

    def __init__(self, domain: Domain, engine: Engine) -> None:
        self.domain, self.target, self.engine = domain, Target(domain), engine

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def fingerprint(self) -> Fingerprint:
        """The same for the same rows, however they are divided into files."""

    @abstractmethod
    def open(
        self, options: Options, sample: Sample = ALL_ROWS, ignored: Collection[int] = ()
    ) -> "Partition":
        """Start a tree that splits on none of the `ignored` columns."""

    @abstractmethod
    def leaf_stats(self, tree: Tree, sample: Sample) -> LeafStats:
        """Send the sample's rows down a tree."""

    @abstractmethod
    def map_samples(
        self, function: Callable[..., Result], samples: Sequence[Sample], *shared: Any
    ) -> Iterator[Result]:
        """`function(rows, *shared, sample)` for each, side by side if that pays."""

    def recounted(self, tree: Tree, sample: Sample) -> Tree:
        """The tree with its rows' weights as they were given, if rounding changed any."""
        return tree


class Partition(ABC):
    """One tree's state: the rows at each open node. Where histograms are summed is its business."""

    lists: Lists
    threads: Engine = SERIAL  # that may each split a frontier at the same time

    def __init__(
        self, roots: Nodes, splitter: Splitter, options: Options, engine: Engine, *, is_remote: bool
    ) -> None:
        """`engine` runs a sampled solver's simulations."""
        self.roots, self.splitter, self.options, self._engine = roots, splitter, options, engine
        self.solved: list[Solved] | None = None  # if a list, it is added to
        cells, n_planes = (
            splitter.layout.n_cells + 1,
            roots.stats.shape[1] + splitter.rules.weighted,
        )
        if sampler := options.sampler:
            widths = splitter.layout.columns["n_codes"][~splitter.layout.columns["is_real"]]
            cells += int(widths.sum(dtype=np.int64)) // 2
        budget = _ROUND_TRIP_FRONTIER_BYTES if is_remote or sampler else _FRONTIER_BYTES
        self.max_nodes = max(8, budget // (4 * n_planes * cells))  # of a frontier

    @abstractmethod
    def apply(self, splits: Splits) -> None:
        """Move rows to the children."""

    @abstractmethod
    def count(self, nodes: np.ndarray) -> np.ndarray:
        """Their histograms."""

    @abstractmethod
    def is_grown_apart(self, nodes: Nodes) -> np.ndarray | None:
        """Which of them to leave for `finish`; None if none ever is."""

    @abstractmethod
    def finish(self, grow_all: GrowAll, nodes: Nodes) -> Iterator[tuple[Nodes, Splits]]:
        """Give bundles of these nodes a partition each, wherever suits, and grow them there."""

    def split(self, frontier: Frontier, log: SplitLog) -> Frontier:
        """Log the best splits, and return the open nodes that they leave."""
        nodes, parents = frontier
        parents = self.count(nodes.ids) if parents is None else parents
        splits = self.splitter.best_splits(nodes, parents, self.lists, self._sample(nodes, parents))
        log.renumber_and_add(splits)
        self.apply(splits)
        children = Nodes(*open_children(splits, nodes.stats.shape[1]))
        histograms = np.empty((len(children.ids), *parents.shape[1:]), np.int32)
        if len(histograms):
            wanted, sources = plan_subtraction(splits)
            subtract_siblings(sources, parents, self.count(wanted), histograms)
        return Frontier(children, histograms)

    def _orders(self, grow_all: GrowAll) -> Orders:
        ignored = np.flatnonzero(self.splitter.layout.columns["is_ignored"]).tolist()
        return Orders(grow_all, self.options, self.splitter.rules, ignored)

    def _sample(self, nodes: Nodes, histograms: np.ndarray) -> Sampled:
        sampler, splitter = self.options.sampler, self.splitter
        if sampler is None:
            return NO_SAMPLES
        tables, has_table = categorical_tables(
            splitter, nodes, histograms, self.lists, sampler.widest_taken
        )
        sides, n_runs = sampler.answers(tables, splitter.rules, self.options.seed, self._engine)
        if self.solved is not None:
            places, features = np.nonzero(has_table)
            self.solved.append(Solved(nodes.ids[places], features, tables, sides, n_runs))
        starts = np.full(has_table.shape, UNSAMPLED, np.int64)
        starts[has_table] = np.cumsum(tables.n_values) - tables.n_values
        return Sampled(starts, sides)
