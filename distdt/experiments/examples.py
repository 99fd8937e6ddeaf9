"""Synthetic count tables, and their best splits, to tune angles on."""

from collections.abc import Sequence

import numpy as np

from distdt.cart.split.sampled import QAOA
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import Problems
from distdt.cart.split.tables import tables_of
from distdt.engine import SERIAL
from distdt.qaoa.tuning import Examples


def synthetic_tables(
    n_values: int, count: int, random: np.random.Generator, n_classes: int | None = None
) -> list[np.ndarray]:
    """Tables like those met anywhere in a tree: a few rows or many, and some values rare."""

    def log_uniform(low: float, high: float) -> int:
        return int(np.exp(random.uniform(np.log(low), np.log(high))))

    tables: list[np.ndarray] = []
    while len(tables) < count:
        width, n_rows = n_classes or log_uniform(2, 17), log_uniform(3 * n_values, 30_000)
        frequencies = random.lognormal(0, random.uniform(0.5, 2.5), n_values)
        sizes = 1 + random.multinomial(n_rows, frequencies / frequencies.sum())
        prior = random.normal(0, random.uniform(0.3, 1.5), width)
        odds = np.exp(prior + random.normal(0, random.uniform(0.3, 2), (n_values, width)))
        table = random.multinomial(sizes, odds / odds.sum(axis=1, keepdims=True))
        if (table * table.sum() != np.outer(sizes, table.sum(axis=0))).any():  # some split scores
            tables.append(table[:, table.any(axis=0)])
    return tables


def solved(
    tables: Sequence[np.ndarray], solver: QAOA, objective: Objective, size: int
) -> list[Examples]:
    """The distinct tables as Hamiltonians with their best splits, `size` to a part."""
    problems = Problems(tables_of(tables), 0)
    parts = []
    for start in range(0, len(problems.indexes), size):
        stats = problems.batch(start, start + size).stats
        answers, _ = objective.best_among_all(stats, objective.of_all(stats, SERIAL))
        parts.append(Examples(solver.hamiltonians(stats, objective), answers))
    return parts
