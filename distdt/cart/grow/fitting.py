"""Grow a whole tree from a data set in memory, on any engine."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from distdt.cart.grow.callbacks import Monitor
from distdt.cart.grow.grower import Grower, bundles, finish
from distdt.cart.nodes import Frontier, Nodes
from distdt.cart.options import Options
from distdt.cart.rows.recounting import recounted
from distdt.cart.rows.slices import Rows
from distdt.cart.split.best import Rules
from distdt.cart.split_log import Growth
from distdt.cart.splits import Splits
from distdt.data.encoder import Dataset, Domain
from distdt.engine import SERIAL, Engine
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.runs import Checkpoint

BUNDLES_A_WORKER = 8
_CELLS_WORTH_THREADS = 50_000


def grow(
    dataset: Dataset,
    settings: Options,
    engine: Engine = SERIAL,
    *,
    progress: Callable[[float], None] | None = None,
    checkpoint: "Checkpoint | None" = None,
) -> Tree:
    """The tree depends on the data and the settings alone."""
    wide_columns(dataset.domain, settings)
    counts = np.bincount(dataset.y, minlength=len(dataset.domain.classes))
    rules = settings.rules(len(dataset))
    if len(dataset.weights):
        rules = settings.rules(int(dataset.weights.sum()), weighted=True)
        counts = np.append(np.bincount(dataset.y, dataset.weights, len(counts)), len(dataset))
    growth = Growth(rules, np.zeros(1, np.int64), counts.astype(np.int32)[None])
    monitor = Monitor(growth, progress, checkpoint) if progress or checkpoint else None

    threads = threads_for(len(dataset), len(dataset.codes), engine)
    rows = Rows.of(dataset, np.array([len(dataset)]), rules.max_depth, threads)
    if growth.n_nodes > 1:
        rows.route(growth.splits())
    grower = Grower(growth, rows, settings, engine, monitor, dataset)
    start = [Frontier(growth.open_nodes())]

    # A sampled solver's simulations outweigh all else, and it spreads those itself.
    if settings.sampler or (engine.shares_memory and threads is SERIAL):
        grower.grow(start, is_alone=True)
    else:
        share = len(dataset) // (BUNDLES_A_WORKER * engine.workers)
        small = grower.grow(start, lambda nodes: nodes.sizes(rules) <= 2 * share, threads)
        work = list(bundles(small, rules, share))
        if engine.shares_memory:
            list(engine.map(grower.grow, ([Frontier(nodes)] for nodes in work)))
        else:
            tasks = ((rows.members(nodes.ids)[0], nodes) for nodes in work)
            results = engine.map(_finish_rows, tasks, shared=(dataset, settings, rules))
            for nodes, splits in zip(work, results, strict=True):
                grower.graft(nodes, splits)
    grower.finish_light()
    tree = growth.to_tree(dataset.domain)
    return recounted(tree, dataset) if len(dataset.unrounded) else tree


def threads_for(n_rows: int, n_columns: int, engine: Engine) -> Engine:
    """The engine for work on a table in this process: threads, if they pay, or else SERIAL."""
    return engine if engine.shares_memory and n_rows * n_columns >= _CELLS_WORTH_THREADS else SERIAL


def _finish_rows(
    dataset: Dataset, settings: Options, rules: Rules, task: tuple[np.ndarray, Nodes]
) -> Splits:
    members, roots = task
    return finish(dataset.take(members), settings, rules, roots)


def wide_columns(domain: Domain, settings: Options) -> list[str]:
    """The columns too wide for the sampled solver, which refuses them unless told otherwise."""
    names = []
    if sampler := settings.sampler:
        for column in domain.schema.categorical_columns:
            if domain.n_codes[column] > sampler.max_values:
                names.append(domain.schema.name(column))
                sampler.check_width(names[-1], int(domain.n_codes[column]))
    return names
