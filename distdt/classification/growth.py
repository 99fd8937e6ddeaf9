"""A tree in the making: its roots, and a log of the decisions made so far.

Nodes are numbered as they are logged, which depends on threads and workers. `to_tree` renumbers
them breadth first, so nothing of that order survives.
"""

from threading import Lock

import numpy as np
import pyarrow as pa

from distdt.classification.batches import Nodes, is_open, open_children
from distdt.classification.contest import Rules
from distdt.classification.splits import SPLIT, Splits, joined, no_splits
from distdt.data.encoding import Domain
from distdt.tree import Ragged, Tree, breadth_first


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
        nodes = self.roots.take(
            np.array([is_open(self.rules, *root) for root in zip(*self.roots[1:], strict=True)])
        )
        if len(self._log) == 1:
            return nodes
        splits = self.splits()
        children, _, _ = open_children(self.rules, splits)
        nodes = Nodes(*map(np.concatenate, zip(nodes, children, strict=True)))
        return nodes.take(~np.isin(nodes.ids, splits.records["node"]))

    def to_tree(self, domain: Domain) -> Tree:
        records, child_counts, n_codes, codes = self.splits()
        by_node = np.zeros(self.n_nodes, SPLIT)
        by_node["feature"], by_node["missing_child"], by_node["proven"] = -1, -1, True
        whole_records = np.dtype((np.void, SPLIT.itemsize))
        by_node.view(whole_records)[records["node"]] = records.view(whole_records)
        order = breadth_first(by_node["first_child"], by_node["n_children"])
        nodes = by_node.take(order)
        n_children = nodes["n_children"].copy()

        takes_missing = np.zeros(self.n_nodes, bool)
        has_missing = records["missing_child"] >= 0
        takes_missing[(records["first_child"] + records["missing_child"])[has_missing]] = True
        counts = np.concatenate((self.roots.counts, child_counts)).take(order, axis=0)
        class_counts = np.ascontiguousarray(counts[:, : len(domain.classes)])
        return Tree(
            schema=domain.schema,
            labels=pa.array(domain.labels, pa.string()),
            feature=nodes["feature"].copy(),
            n_children=n_children,
            threshold=_thresholds(domain, nodes),
            takes_missing=takes_missing[order],
            categories=Ragged.from_lengths(np.append(0, n_codes), codes).take(order),
            n_rows=Nodes(order, order, counts).sizes(self.rules),
            label=class_counts.argmax(axis=1).astype(np.int32),
            score=np.where(n_children > 0, nodes["score"], np.nan),
            proven=nodes["proven"].copy(),
            class_counts=class_counts,
            weight_unit=domain.weight_unit,
        )


def _thresholds(domain: Domain, nodes: np.ndarray) -> np.ndarray:
    """Midpoints, with lower < threshold <= upper. Missing values lie at infinity."""
    thresholds = np.full(len(nodes), np.nan)
    at = np.flatnonzero(nodes["high"])
    if len(at):
        reals = [levels for levels in domain.levels if levels]
        lows = np.concatenate([part for levels in reals for part in (levels.lows, [np.inf])])
        highs = np.concatenate([part for levels in reals for part in (levels.highs, [np.inf])])
        sizes = np.array([len(levels.lows) + 1 if levels else 0 for levels in domain.levels])
        starts = (sizes.cumsum() - sizes)[nodes["feature"][at]]
        lower, upper = highs[starts + nodes["low"][at]], lows[starts + nodes["high"][at]]
        middle = lower / 2 + upper / 2
        thresholds[at] = np.where(middle > lower, middle, upper)
    return thresholds
