"""What a long fit does on the side: report progress, keep a checkpoint, and keep evidence."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from distdt.cart.grow.builder import numbers_in_tree
from distdt.cart.nodes import Nodes
from distdt.cart.rows.base import Partition, Solved
from distdt.cart.split_log import SplitLog
from distdt.cart.splits import Splits

if TYPE_CHECKING:
    from distdt.runs import Checkpoint

Progress = Callable[[float], None]

_NAME = "splits"
_LEAST_SECONDS = 1.0  # between checkpoints
_TIME_SHARE = 0.02  # that saving them may take


class Monitor:
    def __init__(
        self,
        progress: Progress | None,
        checkpoint: "Checkpoint | None",
        solved: list[Solved] | None = None,
    ) -> None:
        """`solved` gets what a sampled solver did on local rows, by the nodes of the grown tree."""
        self._progress, self._checkpoint, self._solved = progress, checkpoint, solved
        self._due = time.monotonic() + _LEAST_SECONDS
        self._lock = threading.Lock()

    def resume(self, log: SplitLog, partition: Partition) -> None:
        """Bring a new log and its partition up to the checkpoint, and watch them from now on."""
        self._log, self._max_depth = log, partition.splitter.rules.max_depth
        partition.solved = self._solved
        if self._checkpoint and (saved := self._checkpoint.load(_NAME)):
            log.renumber_and_add(Splits(**saved))
            partition.apply(log.splits())
        self._total, self._left = max(self._work(log.roots), 1.0), self._work(log.open_nodes())

    def advance(self, searched: Nodes, opened: Nodes | None = None) -> None:
        with self._lock:
            self._left += (self._work(opened) if opened else 0.0) - self._work(searched)
            if self._progress:
                self._progress(1 - self._left / self._total)
            if self._checkpoint and (start := time.monotonic()) >= self._due:
                self._checkpoint.save(_NAME, self._log.splits()._asdict())
                self._due = start + max(_LEAST_SECONDS, (time.monotonic() - start) / _TIME_SHARE)

    def finish(self) -> None:
        if self._solved:
            numbers = numbers_in_tree(self._log)
            self._solved[:] = [it._replace(nodes=numbers[it.nodes]) for it in self._solved]

    def _work(self, nodes: Nodes) -> float:
        """A guess: each row is visited once for each level that is likely to follow."""
        levels = np.minimum(self._max_depth - nodes.depths, np.log2(nodes.n_rows))
        return float(nodes.n_rows @ levels)
