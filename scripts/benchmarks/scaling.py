"""A fit in memory on two threads, and on ten times the rows."""

from collections.abc import Callable, Iterator
from typing import Any

from distdt import TreeClassifier
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, duration, race


def fit(X: Any, y: Any, n_jobs: int = 1) -> Callable[[], object]:
    return lambda: TreeClassifier(20, n_jobs=n_jobs).fit(X, y)


def rows() -> Iterator[Row]:
    for name, (X, y) in {
        "500,000 x 20 real": tables.real(500_000, 20, 5),
        "2,000,000 x 20 categorical": tables.categorical(2_000_000, 20, 6, 4),
    }.items():
        n_rows, work = len(y) // 10, f"Fit {name}, depth 20"
        one, two, tenth = race(fit(X, y), fit(X, y, 2), fit(X[:n_rows], y[:n_rows]), budget=5)
        yield Row.speedup(f"{work}, two threads", "one", two, one, 1.7)
        yield Row(
            work, "a tenth of the rows", one / tenth, detail=f"{duration(one)} / {duration(tenth)}"
        )
