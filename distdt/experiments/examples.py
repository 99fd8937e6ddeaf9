"""Count tables of a given width, to tune angles on and to test them with."""

from collections.abc import Sequence

import numpy as np

from distdt.classification.sampling import QAOA
from distdt.classification.sampling.objective import Objective
from distdt.classification.sampling.problems import Problems
from distdt.classification.tables import tables_of
from distdt.data.encoding import Dataset
from distdt.engine import SERIAL
from distdt.errors import InputError
from distdt.qaoa.tuning import Examples

_TRIES = 100  # for each table wanted


def synthetic_tables(n_values: int, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """Tables like those met anywhere in a tree: a few rows or many, and some values rare."""

    def log_uniform(low: float, high: float) -> int:
        return int(np.exp(random.uniform(np.log(low), np.log(high))))

    tables: list[np.ndarray] = []
    while len(tables) < count:
        n_classes, n_rows = log_uniform(2, 17), log_uniform(3 * n_values, 30_000)
        frequencies = random.lognormal(0, random.uniform(0.5, 2.5), n_values)
        sizes = 1 + random.multinomial(n_rows, frequencies / frequencies.sum())
        prior = random.normal(0, random.uniform(0.3, 1.5), n_classes)
        odds = np.exp(prior + random.normal(0, random.uniform(0.3, 2), (n_values, n_classes)))
        tables += _usable(random.multinomial(sizes, odds / odds.sum(axis=1, keepdims=True)))
    return tables


def column_tables(dataset: Dataset) -> list[np.ndarray]:
    """`counts[value, class]` for each categorical column, over all rows."""
    tables = []
    for column, levels in enumerate(dataset.domain.levels):
        if levels is None:
            counts = np.zeros((dataset.domain.n_codes[column], len(dataset.domain.classes)), int)
            np.add.at(counts, (dataset.codes[column], dataset.y), 1)
            tables.append(counts)
    return tables


def drawn_tables(
    sources: Sequence[np.ndarray], n_values: int, count: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Random sets of `n_values` values, from each table that has enough of them in turn."""
    sources = [source for source in sources if len(source) >= n_values]
    if not sources:
        raise InputError(f"No categorical column has {n_values} values to draw tables from.")
    tables: list[np.ndarray] = []
    for turn in range(_TRIES * count):
        source = sources[turn % len(sources)]
        tables += _usable(source[np.sort(random.choice(len(source), n_values, replace=False))])
        if len(tables) == count:
            return tables
    raise InputError(f"Too few sets of {n_values} values tell the classes apart.")


def solved(
    tables: Sequence[np.ndarray], solver: QAOA, objective: Objective, size: int
) -> list[Examples]:
    """The distinct tables as Hamiltonians with their best splits, `size` to a part."""
    problems = Problems(tables_of(tables), 0)
    parts = []
    for start in range(0, len(problems.indexes), size):
        tallies = problems.batch(start, start + size).tallies
        answers, _ = objective.best_among_all(tallies, objective.of_all(tallies, SERIAL))
        parts.append(Examples(solver.hamiltonians(tallies, objective), answers))
    return parts


def _usable(table: np.ndarray) -> list[np.ndarray]:
    """The table without its empty classes, unless every split of it scores 0."""
    table = table[:, table.any(axis=0)]
    is_telling = (table * table.sum() != np.outer(table.sum(axis=1), table.sum(axis=0))).any()
    return [table] if is_telling else []
