"""Many levels of a small table's tree in one call.

Steering a level from Python takes about 20 µs, which is most of the fit of a small table. This
calls the kernels of `Partition.split`, in its order, and decides nothing itself.
"""

import numpy as np

from distdt.cart.layout import Lists, Matrix
from distdt.cart.nodes import Frontier, Nodes
from distdt.cart.rows.histogram import count, plan_subtraction, subtract_siblings
from distdt.cart.rows.partitioner import PartitionScratch, partition
from distdt.cart.rows.slices import NodeSlices
from distdt.cart.split.finder import Sampled
from distdt.cart.split.splitter import NO_SAMPLES, Sizes, write_splits
from distdt.cart.split.workspace import Workspace
from distdt.cart.splits import Splits, open_children
from distdt.compiled import kernel

MOST_CELLS = 2**19  # of a small table. Ctrl-C has to wait for a call
MOST_NODES = 1024  # searched in one call


def descend(
    slices: NodeSlices, space: Workspace, frontier: Frontier, max_nodes: int, first_child: int
) -> tuple[Splits, Frontier]:
    """Split in two while a level has at most `max_nodes`. Also returns the nodes left open."""
    nodes, n_rows = frontier.nodes, frontier.nodes.total_rows
    histograms = slices.count(nodes.ids) if frontier.histograms is None else frontier.histograms
    n_nodes = min(n_rows, MOST_NODES)
    room = Splits.with_room(n_nodes, 2 * n_nodes, 8 * n_rows, 8 * n_rows)
    scratch = space, slices.scratch(), slices.vector_space(), NO_SAMPLES
    numbers = n_rows, max_nodes, first_child
    sizes, left, histograms = _descend(
        tuple(nodes), histograms, slices.matrix, slices.lists, scratch, numbers, room
    )
    return room.written(*sizes), Frontier(Nodes(*left), histograms)


@kernel
def _descend(
    start: tuple[np.ndarray, ...],
    histograms: np.ndarray,
    matrix: Matrix,
    lists: Lists,
    scratch: tuple[Workspace, PartitionScratch, np.ndarray, Sampled],
    numbers: tuple[int, int, int],
    room: Splits,
) -> tuple[Sizes, tuple[np.ndarray, ...], np.ndarray]:
    columns, (space, spare, vectors, no_samples) = matrix.columns, scratch
    (n_rows, max_nodes, first_child), (_, n_planes, n_cells) = numbers, histograms.shape
    sizes = 0, 0, 0, 0
    while 0 < len(start[0]) <= max_nodes:
        nodes, before = Nodes(*start), sizes
        has_room = max(sizes[2], sizes[3]) + n_rows <= len(room.codes)
        if not has_room or sizes[0] + len(nodes.ids) > len(room.records):
            break
        sizes = write_splits(nodes, columns, histograms, lists, no_samples, space, room, before)
        records, children = room.records[before[0] : sizes[0]], room.children[before[1] : sizes[1]]
        places, stats = room.places[before[3] :], room.stats[before[3] :]
        splits = Splits(records, children, room.codes[before[2] :], places, stats)
        for split in records:
            split["first_child"] += first_child
        partition(splits, matrix, lists, spare)
        start = open_children(splits, nodes.stats.shape[1])
        wanted, sources = plan_subtraction(splits)
        counted = np.zeros((len(wanted), n_planes, n_cells), np.int32)
        count(matrix, lists, wanted, vectors, counted)
        parents, histograms = histograms, np.empty((len(sources), n_planes, n_cells), np.int32)
        subtract_siblings(sources, parents, counted, histograms)
    return sizes, start, histograms
