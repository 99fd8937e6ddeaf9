"""The growing loop (Mannapov's Algorithm 1), the same for every target and every engine.

A *step* takes a frontier of open nodes. The partition chooses their splits, moves their rows and
counts the smaller children, which gives the next frontier. Frontiers wait on a stack and are cut to
a size, so memory is bounded however wide the tree is. Python only steers: a step is a few kernel
calls, whatever the frontier's size.

The partition may set nodes aside, as it does with small ones when it has workers. It deals them
into *bundles*, each of which this same loop grows elsewhere.

Speed is limited by counting at the top of the tree, and by the search at its many small nodes.
"""

import math
from collections.abc import Collection

from distdt.cart.grow.builder import build_tree
from distdt.cart.grow.callbacks import Monitor
from distdt.cart.nodes import Frontier, Nodes
from distdt.cart.options import Options
from distdt.cart.rows.base import Partition, Rows
from distdt.cart.rows.sample import ALL_ROWS, Sample
from distdt.cart.split_log import SplitLog
from distdt.cart.splits import Splits
from distdt.engine import SERIAL
from distdt.interrupts import check_interrupt
from distdt.tree import Tree


def grow(
    rows: Rows,
    options: Options,
    sample: Sample = ALL_ROWS,
    ignored: Collection[int] = (),
    monitor: Monitor | None = None,
) -> Tree:
    """The unpruned tree. It depends on the data and the options alone."""
    log = _grow_log(rows.open(options, sample, ignored), monitor)
    return rows.recounted(build_tree(log, rows.target, options.solver_name), sample)


def _grow_log(partition: Partition, monitor: Monitor | None = None) -> SplitLog:
    log = SplitLog(partition.roots)
    if monitor:
        monitor.resume(log, partition)

    def step(frontier: Frontier) -> Frontier:
        children = partition.split(frontier, log)
        if monitor:
            monitor.advance(frontier.nodes, children.nodes)
        return children

    apart: list[Nodes] = []
    stack: list[Frontier] = []
    frontiers = [Frontier(log.open_nodes())]
    while True:
        check_interrupt()
        for frontier in frontiers:
            is_apart = partition.is_grown_apart(frontier.nodes)
            if is_apart is not None and is_apart.any():
                apart.append(frontier.nodes.take(is_apart))
                frontier = frontier.take(~is_apart)
            stack.extend(_cut(frontier, partition.max_nodes))
        if not stack:
            break
        if partition.threads is SERIAL:
            frontiers = [step(stack.pop())]
        else:
            frontiers, stack = list(partition.threads.map(step, stack)), []

    for roots, splits in partition.finish(_grow_all, Nodes.joined(apart)) if apart else ():
        log.renumber_and_graft(roots.ids, splits)
        if monitor:
            monitor.advance(roots)
    if monitor:
        monitor.finish()
    return log


def _grow_all(partition: Partition) -> Splits:
    return _grow_log(partition).splits()


def _cut(frontier: Frontier, size: int) -> list[Frontier]:
    n_nodes = len(frontier.nodes.ids)
    if n_nodes <= size:
        return [frontier] if n_nodes else []
    size = math.ceil(n_nodes / math.ceil(n_nodes / size))  # equal parts leave no scraps
    return [frontier.take(slice(start, start + size)) for start in range(0, n_nodes, size)]
