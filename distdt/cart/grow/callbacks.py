"""What a long fit does on the side: report progress, and keep a checkpoint."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from distdt.cart.nodes import Nodes
from distdt.cart.split_log import Growth
from distdt.cart.splits import Splits

if TYPE_CHECKING:
    from distdt.runs import Checkpoint

_NAME = "splits"
_LEAST_SECONDS = 1.0  # between checkpoints
_TIME_SHARE = 0.02  # that saving them may take


class Monitor:
    def __init__(
        self,
        growth: Growth,
        progress: Callable[[float], None] | None,
        checkpoint: "Checkpoint | None",
    ) -> None:
        """Brings `growth` up to the checkpoint, if there is one."""
        self._growth, self._progress, self._checkpoint = growth, progress, checkpoint
        if checkpoint and (saved := checkpoint.load(_NAME)):
            growth.graft(growth.roots.ids, Splits(**saved))
        self._total = max(self._work(growth.roots), 1.0)
        self._left = self._work(growth.open_nodes())
        self._due = time.monotonic() + _LEAST_SECONDS
        self._lock = threading.Lock()

    def advance(self, searched: Nodes, opened: Nodes | None = None) -> None:
        with self._lock:
            self._left += (self._work(opened) if opened else 0.0) - self._work(searched)
            if self._progress:
                self._progress(1 - self._left / self._total)
            if self._checkpoint and (start := time.monotonic()) >= self._due:
                self._checkpoint.save(_NAME, self._growth.splits()._asdict())
                self._due = start + max(_LEAST_SECONDS, (time.monotonic() - start) / _TIME_SHARE)

    def _work(self, nodes: Nodes) -> float:
        """A guess: each row is visited once for each level that is likely to follow."""
        rules = self._growth.rules
        sizes = nodes.sizes(rules)
        return float(sizes @ np.minimum(rules.max_depth - nodes.depths, np.log2(sizes)))
