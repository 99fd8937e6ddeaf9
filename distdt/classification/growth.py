"""A tree in the making: its roots, and a log of the decisions made so far.

Nodes are numbered as they are logged, which depends on threads and workers.
"""

from threading import Lock

import numpy as np

from distdt.classification.assembly import assemble
from distdt.classification.batches import Nodes, is_open, open_children
from distdt.classification.contest import Rules
from distdt.classification.splits import Splits, joined, no_splits
from distdt.data.encoding import Domain
from distdt.tree import Tree


class Growth:
    def __init__(self, rules: Rules, depths: np.ndarray, counts: np.ndarray) -> None:
        """Start from roots with these depths and class counts, numbered from 0."""
        self.rules = rules
        self.roots = Nodes(np.arange(len(depths)), depths, counts)
        self.n_nodes = len(depths)
        self._log = [no_splits(counts.shape[1])]
        self._lock = Lock()

    def record(self, splits: Splits) -> None:
        """Log splits whose children are numbered from 0, and give those children their numbers."""
        with self._lock:
            splits.records["first_child"] += self.n_nodes
            self.n_nodes += len(splits.counts)
            self._log.append(splits)

    def graft(self, roots: np.ndarray, splits: Splits) -> None:
        """Log all the splits of another Growth, whose roots are these nodes of ours."""
        numbers = np.append(roots, self.n_nodes + np.arange(len(splits.counts)))
        splits.records["node"] = numbers[splits.records["node"]]
        splits.records["first_child"] -= len(roots)
        self.record(splits)

    def splits(self) -> Splits:
        """Everything logged. Parents come before their children."""
        with self._lock:
            return joined(self._log)

    def open_nodes(self) -> Nodes:
        """Those that need a search and have had none."""
        nodes = self.roots
        are_open = [
            is_open(self.rules, nodes.depths[n], nodes.counts[n]) for n in nodes.ids.tolist()
        ]
        if not all(are_open):
            nodes = nodes.take(np.array(are_open))
        if len(self._log) == 1:
            return nodes
        splits = self.splits()
        children, _, _ = open_children(self.rules, splits)
        nodes = Nodes(*map(np.concatenate, zip(nodes, children, strict=True)))
        return nodes.take(~np.isin(nodes.ids, splits.records["node"]))

    def to_tree(self, domain: Domain) -> Tree:
        return assemble(domain, self.roots.counts, self.splits())
