"""How often QAOA finds the best split in real tables, on which no schedule was fitted."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from distdt import QAOA
from distdt.cart.criteria import TWOING
from distdt.cart.options import Options
from distdt.cart.rows.local import LocalRows
from distdt.cart.split.sampled import SampledSolver
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.tables import tables_of
from distdt.data.reading import ReadOptions, read_table
from distdt.experiments.evidence import findings
from distdt.fit import fit, rows_of_reading
from distdt.tree import q_tree
from scripts.benchmarks.harness import Row, shared

TARGETS = {"adult": "marital-status", "flights": "carrier", "ames": "MS SubClass"}
ADULT_LEFT_OUT = "age fnlwgt education-num capital-gain capital-loss hours-per-week native-country"


def dataset_of(name: str, drop: Sequence[str] = ()) -> LocalRows:
    options = ReadOptions(drop=tuple(drop))
    reading = read_table(shared(f"more/{name}.csv.gz"), options, target=TARGETS[name])
    return rows_of_reading(reading, Options())


@functools.cache
def adult_categories() -> LocalRows:
    return dataset_of("adult", ADULT_LEFT_OUT.split())


@functools.cache
def column_tables() -> list[np.ndarray]:
    """`counts[value, class]` for each text column of the three data sets."""
    tables = []
    for dataset in (dataset_of(name).dataset for name in TARGETS):
        for column in dataset.domain.schema.categorical_columns:
            shape = dataset.domain.n_codes[column], len(dataset.domain.classes)
            tables.append(np.zeros(shape, int))
            np.add.at(tables[-1], (dataset.codes[column], dataset.y), 1)
    return tables


def real_tables(n_values: int, count: int) -> list[np.ndarray]:
    """Random sets of values, from each column that has enough of them in turn."""
    random = np.random.default_rng(n_values)
    sources = [table for table in column_tables() if len(table) >= n_values]
    turns = (sources[turn % len(sources)] for turn in range(count))
    drawn = (table[np.sort(random.choice(len(table), n_values, replace=False))] for table in turns)
    return [table[:, table.any(axis=0)] for table in drawn]


def median_chances(solver: QAOA, tables: Sequence[np.ndarray]) -> dict[str, float]:
    found = findings(solver, tables_of(tables), Objective(TWOING, 1), 0)
    names = "p_best", "p_best_uniform", "p_near", "p_near_uniform"
    return {name: float(np.nanmedian(found[name])) for name in names}


def adult_q_trees(solver: SampledSolver) -> list[float]:
    """At depth 6, for ten seeds."""
    dataset = adult_categories()
    exact = fit(dataset, Options(6)).tree
    return [q_tree(exact, fit(dataset, Options(6, solver=solver, seed=n)).tree) for n in range(10)]


def rows() -> Iterator[Row]:
    for layers, qubits, target in (5, 10, 0.2), (5, 16, 0.06), (20, 10, 0.45), (20, 16, 0.2):
        chances = median_chances(QAOA(layers=layers), real_tables(qubits, 200))
        work = f"Median P(best split), {qubits} values, p = {layers}"
        against = f"uniform: {chances['p_best_uniform']:.2g}"
        detail = f"within 1%: {chances['p_near']:.3f}, uniform {chances['p_near_uniform']:.2g}"
        yield Row(work, against, chances["p_best"], target, detail, unit="")
    solver = QAOA(shots=64)
    ours, blind = (float(np.mean(adult_q_trees(one))) for one in (solver, solver.control()))
    work = "Mean Q_tree, Adult's categories, depth 6, 64 shots, ten seeds"
    yield Row(work, f"uniform: {blind:.3f}", ours, 0.95, unit="")
