"""The exact search of one count table, against the same class groupings in NumPy."""

from collections.abc import Iterator

import numpy as np

from distdt import best_split
from scripts.benchmarks.harness import Row, seconds


def numpy_best_score(counts: np.ndarray) -> float:
    sizes, total, n_classes = counts.sum(axis=1).astype(float), counts.sum(), counts.shape[1]
    best = 0.0
    for start in range(1, 2 ** (n_classes - 1), 1024):
        numbers = np.arange(start, min(start + 1024, 2 ** (n_classes - 1)))
        grouped = (numbers[:, None] >> np.arange(n_classes) & 1).astype(float) @ counts.T
        order = np.argsort(grouped / sizes, axis=1)
        left = sizes[order].cumsum(axis=1)[:, :-1]
        in_group = np.take_along_axis(grouped, order, axis=1).cumsum(axis=1)
        excess = total * in_group[:, :-1] - left * in_group[:, -1:]
        best = max(best, (excess**2 / (left * (total - left))).max())
    return best / total**2


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for n_values, n_classes in (100, 16), (1000, 8):
        shares = rng.dirichlet(np.full(n_classes, 0.5), n_values)
        for kind, counts in {
            "skewed": rng.multinomial(1 + rng.geometric(0.005, n_values), shares),
            "pure noise": rng.integers(1, 50, (n_values, n_classes)),
        }.items():
            assert np.isclose(best_split(counts).score, numpy_best_score(counts))
            ours = seconds(lambda counts=counts: best_split(counts), budget=0.3)
            theirs = seconds(lambda counts=counts: numpy_best_score(counts), budget=0.3)
            work = f"Exact search, {n_values:,} values x {n_classes} classes, {kind}"
            yield Row.speedup(work, "vectorised NumPy", ours, theirs, 10)
