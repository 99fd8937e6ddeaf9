"""How well predictions match the truth."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distdt.cart.predict import class_counts
from distdt.tree import Tree

# Rows for each pair of true and predicted label. Parts of a data set add up.
Confusion = Counter[tuple[str, str]]


class ClassFigures(NamedTuple):
    label: str
    rows: int
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it never occurred
    f1: float | None


def rightly_labelled(tree: Tree) -> np.ndarray:
    """The weight of each node's own class."""
    counts = class_counts(tree)
    return counts.pick(counts.counts, tree.label)


def accuracy(tree: Tree) -> float:
    """On the training rows, by their weight."""
    return float(rightly_labelled(tree)[tree.is_leaf].sum() / tree.weight[0])


def confusion_of(
    true_labels: list[str],
    truth: np.ndarray,
    labels: list[str],
    predicted: np.ndarray,
    n_rows: np.ndarray | None = None,
) -> Confusion:
    """`truth` and `predicted` index their lists of labels. Each pair stands for so many rows."""
    pairs, places = np.unique(truth.astype(np.int64) * len(labels) + predicted, return_inverse=True)
    counts = np.bincount(places, n_rows).astype(np.int64)
    return Counter(
        {
            (true_labels[pair // len(labels)], labels[pair % len(labels)]): count
            for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
        }
    )


@dataclass(frozen=True)
class Evaluation:
    labels: list[str]
    pairs: np.ndarray  # for each pair that occurs, in order: true label, predicted label, and rows

    @classmethod
    def of(cls, confusion: Confusion, known: list[str]) -> "Evaluation":
        """Classes that the tree never saw come after the `known` ones."""
        labels = known + sorted({label for label, _ in confusion} - set(known))
        places = {label: place for place, label in enumerate(labels)}
        pairs = ((places[true], places[given], rows) for (true, given), rows in confusion.items())
        return cls(labels, np.array(sorted(pairs), np.int64))

    @classmethod
    def from_table(cls, table: pa.Table, known: list[str]) -> "Evaluation":
        rows = table.to_pylist()
        return cls.of(Counter({(it["true"], it["predicted"]): it["rows"] for it in rows}), known)

    @property
    def n_rows(self) -> int:
        return int(self.pairs[:, 2].sum())

    @property
    def accuracy(self) -> float:
        truth, predicted, rows = self.pairs.T
        return int(rows[truth == predicted].sum()) / self.n_rows

    def matrix(self) -> np.ndarray:
        """Rows by (true, predicted) label."""
        matrix = np.zeros((len(self.labels), len(self.labels)), np.int64)
        matrix[self.pairs[:, 0], self.pairs[:, 1]] = self.pairs[:, 2]
        return matrix

    def by_class(self) -> list[ClassFigures]:
        truth, given, n_rows = self.pairs.T
        counts = [
            np.bincount(labels, weights, len(self.labels)).astype(np.int64)
            for labels, weights in (
                (truth, n_rows * (truth == given)),
                (truth, n_rows),
                (given, n_rows),
            )
        ]
        return [
            ClassFigures(
                label,
                rows,
                right / predicted if predicted else None,
                right / rows if rows else None,
                2 * right / (rows + predicted) if rows + predicted else None,
            )
            for label, (right, rows, predicted) in zip(
                self.labels, np.transpose(counts).tolist(), strict=True
            )
        ]

    def to_table(self) -> pa.Table:
        """A row for each pair of true and predicted label that occurs."""
        labels, (truth, predicted, rows) = pa.array(self.labels), self.pairs.T.copy()
        return pa.table(
            {"true": labels.take(truth), "predicted": labels.take(predicted), "rows": rows}
        )
