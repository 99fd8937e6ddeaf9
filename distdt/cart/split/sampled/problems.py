"""From many count tables to a few batches of distinct problems.

A *problem* is a table that differs from those before it. Its *stream*, a hash of the seed and the
table, both identifies it and fixes its random numbers. A *batch* is problems of one width as a
dense array `stats[problem, value, :]` (see `criteria`), padded with empty classes, which change
no score.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from distdt.cart.split.tables import Tables
from distdt.compiled import frozen, kernel
from distdt.hashing import GOLDEN, scramble

# Work is counted in outcomes simulated at p = 5, about 25 ns each.
TASK_COST = 1 << 20
BATCH_COST = 1 << 13  # of steering one batch from Python


class ProblemBatch(NamedTuple):
    stats: np.ndarray  # int64 [problem, value, classes + 2]
    streams: np.ndarray  # uint64 [problem]

    @property
    def qubits(self) -> int:
        return self.stats.shape[1]


class Problems:
    """The distinct tables, widest first, so that no worker is left with a long task at the end."""

    def __init__(self, tables: Tables, seed: int) -> None:
        self._tables = Tables(*map(frozen, tables))
        self._streams, self._first_equal = _identified(self._tables, seed)
        firsts = np.flatnonzero(self._first_equal == np.arange(len(self._streams)))
        self.indexes = firsts[np.lexsort((tables.n_classes[firsts], -tables.n_values[firsts]))]
        self.widths = tables.n_values[self.indexes]

    def batch(self, start: int, stop: int) -> ProblemBatch:
        """Problems `start` to `stop`, which must be of one width."""
        indexes, (_, _, n_values, n_classes) = self.indexes[start:stop], self._tables
        shape = len(indexes), n_values[indexes[0]], n_classes[indexes[-1]] + 2
        stats = np.zeros(shape, np.int64)
        _gather(self._tables, indexes, stats)
        return ProblemBatch(stats, self._streams[indexes])

    def deal(self, start: int, costs: np.ndarray, workers: int) -> list[list[tuple[int, int]]]:
        """Cut the problems from `start` on into tasks of equal cost, as many for each worker.

        A task is a list of spans for `batch`.
        """
        stop = start + len(costs)
        # Tables of very different numbers of classes are kept apart, to bound the padding.
        classes = np.frexp(self._tables.n_classes[self.indexes[start:stop]] // 32)[1]
        opens = (np.diff(self.widths[start:stop], prepend=0) | np.diff(classes, prepend=0)) != 0
        costs = costs + BATCH_COST * opens
        n_tasks = workers * math.ceil(costs.sum() / (workers * TASK_COST))
        task_of = ((np.cumsum(costs) - costs / 2) * (n_tasks / costs.sum())).astype(np.int64)
        firsts = np.flatnonzero(opens | (np.diff(task_of, prepend=-1) != 0))
        spans = pairwise([*(start + firsts).tolist(), stop])
        tasks: dict[int, list[tuple[int, int]]] = {}
        for task, span in zip(task_of[firsts].tolist(), spans, strict=True):
            tasks.setdefault(task, []).append(span)
        return list(tasks.values())

    def by_table(self, answers: np.ndarray) -> np.ndarray:
        """An entry for each table, from one for each problem."""
        spread = np.empty((len(self._streams), *answers.shape[1:]), answers.dtype)
        spread[self.indexes] = answers
        return spread[self._first_equal]


def streams_of(tables: Tables, seed: int) -> np.ndarray:
    return _identified(Tables(*map(frozen, tables)), seed)[0]


def _identified(tables: Tables, seed: int) -> tuple[np.ndarray, np.ndarray]:
    n_tables = len(tables.n_values)
    streams, first_equal = np.empty(n_tables, np.uint64), np.empty(n_tables, np.int64)
    slots = np.full(2 << n_tables.bit_length(), -1)
    _identify(tables, np.uint64(seed % 2**64), slots, streams, first_equal)
    return streams, first_equal


@kernel(allocates=False)
def _identify(
    tables: Tables, seed: np.uint64, slots: np.ndarray, streams: np.ndarray, first_equal: np.ndarray
) -> None:
    """Write each table's stream and the first table with that stream; `slots` is a hash table."""
    cells, starts, n_values, n_classes = tables
    for i in range(len(streams)):
        stream = scramble(scramble(seed + GOLDEN) + np.uint64(n_values[i] << 32 | n_classes[i]))
        for cell in range(starts[i], starts[i + 1]):
            stream = scramble(stream + GOLDEN ^ np.uint64(cells[cell]))
        streams[i] = stream
        slot = np.int64(stream) & (len(slots) - 1)
        while slots[slot] >= 0 and streams[slots[slot]] != stream:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = i
        first_equal[i] = slots[slot]


@kernel(allocates=False)
def _gather(tables: Tables, indexes: np.ndarray, stats: np.ndarray) -> None:
    cells, starts, _, n_classes = tables
    for problem in range(len(indexes)):
        m, cell = n_classes[indexes[problem]], starts[indexes[problem]]
        for value in range(stats.shape[1]):
            for column in range(m + 2):
                place = column if column < m else column - m + stats.shape[2] - 2
                stats[problem, value, place] = cells[cell]
                cell += 1
