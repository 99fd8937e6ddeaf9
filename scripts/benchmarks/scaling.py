"""A fit in memory on two threads, and on ten times the rows."""

from collections.abc import Iterator
from typing import Any

from distdt import TreeClassifier
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, duration, seconds


def fit_seconds(X: Any, y: Any, n_jobs: int = 1) -> float:
    return seconds(lambda: TreeClassifier(20, n_jobs=n_jobs).fit(X, y), budget=1.5)


def rows() -> Iterator[Row]:
    for name, (X, y) in {
        "500,000 x 20 real": tables.real(500_000, 20, 5),
        "2,000,000 x 20 categorical": tables.categorical(2_000_000, 20, 6, 4),
    }.items():
        one = fit_seconds(X, y)
        work = f"Fit {name}, depth 20"
        yield Row.speedup(f"{work}, two threads", "one", fit_seconds(X, y, 2), one, 1.7)
        tenth = fit_seconds(X[: len(y) // 10], y[: len(y) // 10])
        yield Row(
            work, "a tenth of the rows", one / tenth, detail=f"{duration(one)} / {duration(tenth)}"
        )
