"""A tree in the making: its roots, and the decisions made so far.

Nodes are numbered as they are logged, which depends on threads and workers.
"""

from threading import Lock

import numpy as np

from distdt.cart.nodes import Nodes
from distdt.cart.splits import Splits, open_children


class SplitLog:
    def __init__(self, roots: Nodes) -> None:
        """The roots are numbered from 0."""
        self.roots, self.n_nodes = roots, len(roots.ids)
        self._parts: list[Splits] = []
        self._lock = Lock()

    def renumber_and_add(self, splits: Splits) -> None:
        """Their children get the next free numbers."""
        with self._lock:
            firsts = splits.records["first_child"]
            if shift := self.n_nodes - int(firsts[0]):
                firsts += shift
            self.n_nodes += len(splits.children)
            self._parts.append(splits)

    def renumber_and_graft(self, roots: np.ndarray, splits: Splits) -> None:
        """Add all of another log, whose roots are these nodes of ours."""
        numbers = np.append(roots, self.n_nodes + np.arange(len(splits.children)))
        splits.records["node"] = numbers[splits.records["node"]]
        self.renumber_and_add(splits)

    def splits(self) -> Splits:
        """Everything logged. Parents come before their children."""
        with self._lock:
            return Splits.joined(self._parts)

    def open_nodes(self) -> Nodes:
        """Those that have had no search yet."""
        if not self._parts:
            return self.roots
        splits, n_roots = self.splits(), len(self.roots.ids)
        is_left, children = np.ones(self.n_nodes, bool), splits.children.copy()
        is_left[splits.records["node"]] = False
        children["is_open"] &= is_left[n_roots:]
        below = open_children(splits._replace(children=children), self.roots.stats.shape[1])
        return Nodes.joined([self.roots.take(is_left[:n_roots]), Nodes(*below)])
