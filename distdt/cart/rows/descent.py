"""Many steps of the growing loop in one call, for small tables.

Steering a step from Python takes about 20 µs, which is most of the fit of a small table. This calls
the kernels of `Grower._step`, in its order, and decides nothing itself.
"""

import numpy as np

from distdt.cart.layout import Lists
from distdt.cart.nodes import Frontier, Nodes, fill_derived, plan_children
from distdt.cart.rows.histogram import count
from distdt.cart.rows.partitioner import Scratch, partition
from distdt.cart.rows.slices import Rows
from distdt.cart.split.best import Contest
from distdt.cart.split.finder import NO_SAMPLES, fill_splits
from distdt.cart.splits import SplitBuffer, Splits
from distdt.compiled import kernel

MOST_CELLS = 2**19  # of a small table. Ctrl-C has to wait for a call
MOST_NODES = 1024  # searched in one call


def descend(
    contest: Contest,
    rows: Rows,
    batch: Frontier,
    batch_size: int,
    first_child: int,
) -> tuple[Splits, Frontier]:
    """Split in two, level by level, while the nodes fit a batch. Also returns those left open.

    New nodes are numbered from `first_child`, though in the splits they count from 0, as
    `Growth.record` takes them. So no other thread may be adding any.
    """
    n_rows, layout = len(rows.lists.y), rows.layout
    n_nodes = min(n_rows, MOST_NODES)
    log = SplitBuffer.sized(n_nodes, 2 * n_nodes, batch.nodes.counts.shape[1], n_nodes + 4 * n_rows)
    histograms = rows.count(batch.nodes.ids) if batch.histograms is None else batch.histograms
    sizes, nodes, histograms = _descend(
        contest,
        (layout.columns, layout.offsets, rows.matrix, rows.order, rows.vector_space()),
        rows.lists,
        rows.scratch(),
        tuple(batch.nodes),
        histograms,
        NO_SAMPLES,
        batch_size,
        first_child,
        log,
    )
    return log.written(*sizes), Frontier(Nodes(*nodes), histograms)


@kernel
def _descend(
    contest: Contest,
    arrays: tuple[np.ndarray, ...],
    lists: Lists,
    scratch: Scratch,
    start: tuple[np.ndarray, ...],
    histograms: np.ndarray,
    no_samples: np.ndarray,
    batch_size: int,
    first_child: int,
    log: SplitBuffer,
) -> tuple[tuple[int, int, int], tuple[np.ndarray, ...], np.ndarray]:
    """Writes `log`, and returns how many of its records, children and codes."""
    (columns, offsets, matrix, order, space), (ids, depths, counts) = arrays, start
    (_, bounds, y, weights, _, _), (_, n_classes, n_cells) = lists, histograms.shape
    n_records = n_children = n_codes = 0
    while 0 < len(ids) <= batch_size:
        if n_records + len(ids) > len(log.records) or n_codes + len(y) > len(log.codes):
            break
        records, children = log.records[n_records : n_records + len(ids)], log.counts[n_children:]
        splits = SplitBuffer(records, children, log.n_codes[n_children:], log.codes[n_codes:])
        born, listed = fill_splits(
            contest, columns, lists, Nodes(ids, depths, counts), histograms, no_samples, splits
        )
        for split in records:
            split["first_child"] += first_child + n_children
        table, counts = np.empty((6, born), np.int64), np.empty((born, n_classes), np.int32)
        n_open, n_wanted = plan_children(contest.rules, records, children, table, counts)
        ids, depths, counts = table[0, :n_open], table[1, :n_open], counts[:n_open]
        partition(columns, matrix, records, splits.n_codes, splits.codes, order, lists, scratch)
        counted = np.zeros((n_wanted, n_classes, n_cells), np.int32)
        count(matrix, offsets, y, weights, order, bounds, table[2, :n_wanted], space, counted)
        parents, histograms = histograms, np.empty((n_open, n_classes, n_cells), np.int32)
        fill_derived(table[3:], parents, counted, histograms)
        for split in records:
            split["first_child"] -= first_child
        n_records += len(records)
        n_children += born
        n_codes += listed
    return (n_records, n_children, n_codes), (ids, depths, counts), histograms
