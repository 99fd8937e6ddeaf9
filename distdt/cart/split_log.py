"""A tree in the making: its roots, and a log of the decisions made so far.

Nodes are numbered as they are logged, which depends on threads and workers.
"""

from threading import Lock

import numpy as np

from distdt.cart.grow.builder import assemble
from distdt.cart.nodes import Nodes, is_open
from distdt.cart.split.best import Rules
from distdt.cart.splits import Splits, joined
from distdt.data.encoder import Domain
from distdt.tree import Tree

_DENSE_CELLS = 2**22


class Growth:
    def __init__(self, rules: Rules, depths: np.ndarray, counts: np.ndarray) -> None:
        """Start from roots with these depths and class counts, numbered from 0."""
        self.rules = rules
        self.roots = Nodes(np.arange(len(depths)), depths, counts)
        self.n_nodes = len(depths)
        self._log: list[Splits] = []
        self._lock = Lock()

    def record(self, splits: Splits) -> None:
        """Log splits whose children are numbered from 0, and give those children their numbers."""
        with self._lock:
            splits.records["first_child"] += self.n_nodes
            self.n_nodes += splits.n_children
            self._log.append(splits)

    def graft(self, roots: np.ndarray, splits: Splits) -> None:
        """Log all the splits of another Growth, whose roots are these nodes of ours."""
        numbers = np.append(roots, self.n_nodes + np.arange(splits.n_children))
        splits.records["node"] = numbers[splits.records["node"]]
        splits.records["first_child"] -= len(roots)
        self.record(splits)

    def splits(self) -> Splits:
        """Everything logged. Parents come before their children."""
        with self._lock:
            return joined(self._log)

    def open_nodes(self) -> Nodes:
        """Those that need a search and have had none."""
        if not self._log:
            return self._open_among(self.roots)
        splits, n_roots = self.splits(), len(self.roots.ids)
        counts = splits.child_counts(self.roots.counts.shape[1])
        parents = np.repeat(splits.records, splits.records["n_children"])
        is_searched = np.zeros(self.n_nodes, bool)
        is_searched[splits.records["node"]] = True
        children = np.flatnonzero(parents["has_open_child"] & ~is_searched[n_roots:])
        found = [self._open_among(self.roots.take(~is_searched[:n_roots]))]
        for part in np.array_split(children, 1 + len(children) * counts.n_classes // _DENSE_CELLS):
            depths = parents["depth"][part].astype(np.int64) + 1
            found.append(
                self._open_among(Nodes(n_roots + part, depths, counts.take(part).to_dense()))
            )
        return Nodes.joined(found)

    def _open_among(self, nodes: Nodes) -> Nodes:
        are_open = [
            is_open(self.rules, *node) for node in zip(nodes.depths, nodes.counts, strict=True)
        ]
        return nodes if all(are_open) else nodes.take(np.array(are_open))

    def to_tree(self, domain: Domain) -> Tree:
        return assemble(domain, self.roots.counts, self.splits())
