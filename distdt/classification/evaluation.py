"""How well predictions match the truth."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

# Rows for each pair of true and predicted label. Parts of a data set add up.
Confusion = Counter[tuple[str, str]]


class ClassFigures(NamedTuple):
    label: str
    rows: int
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it never occurred
    f1: float | None


def confusion_of(
    true_labels: list[str], truth: np.ndarray, labels: list[str], predicted: np.ndarray
) -> Confusion:
    """`truth` and `predicted` index their lists of labels."""
    pairs, counts = np.unique(truth.astype(np.int64) * len(labels) + predicted, return_counts=True)
    return Counter(
        {
            (true_labels[pair // len(labels)], labels[pair % len(labels)]): count
            for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
        }
    )


@dataclass(frozen=True)
class Evaluation:
    labels: list[str]
    matrix: np.ndarray  # (true, predicted)

    @classmethod
    def of(cls, confusion: Confusion, known: list[str]) -> "Evaluation":
        """Classes that the tree never saw come after the `known` ones."""
        labels = known + sorted({label for label, _ in confusion} - set(known))
        places = {label: place for place, label in enumerate(labels)}
        matrix = np.zeros((len(labels), len(labels)), np.int64)
        for (truth, predicted), count in confusion.items():
            matrix[places[truth], places[predicted]] = count
        return cls(labels, matrix)

    @property
    def n_rows(self) -> int:
        return int(self.matrix.sum())

    @property
    def accuracy(self) -> float:
        return int(self.matrix.trace()) / self.n_rows

    def by_class(self) -> list[ClassFigures]:
        counts = self.matrix.diagonal(), self.matrix.sum(axis=1), self.matrix.sum(axis=0)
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
        truth, predicted = self.matrix.nonzero()
        labels, rows = pa.array(self.labels), self.matrix[truth, predicted]
        return pa.table(
            {"true": labels.take(truth), "predicted": labels.take(predicted), "rows": rows}
        )
