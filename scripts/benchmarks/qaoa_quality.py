"""How often QAOA finds the best split in real tables, on which no schedule was fitted."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from distdt import QAOA, best_split
from distdt.cart.criteria import TWOING
from distdt.cart.options import Options
from distdt.cart.rows.local import LocalRows
from distdt.cart.split.sampled import SampledSolver
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.tables import tables_of
from distdt.data.dataset import Dataset
from distdt.data.reading import ReadOptions, read_table
from distdt.experiments import evidence
from distdt.fit import fit, rows_of_reading
from distdt.tree import q_tree
from scripts.benchmarks.harness import Row, once, shared

TARGETS = {"adult": "marital-status", "flights": "carrier", "ames": "MS SubClass"}
WIDE = {"adult": "marital-status", "flights": "carrier", "birdstrikes": "Phase of flight"}
ADULT_LEFT_OUT = "age fnlwgt education-num capital-gain capital-loss hours-per-week native-country"


def dataset_of(name: str, drop: Sequence[str] = ()) -> LocalRows:
    options = ReadOptions(drop=tuple(drop))
    reading = read_table(shared(f"more/{name}.csv.gz"), options, target=(TARGETS | WIDE)[name])
    return rows_of_reading(reading, Options())


@functools.cache
def adult_categories() -> LocalRows:
    return dataset_of("adult", ADULT_LEFT_OUT.split())


@functools.cache
def column_tables() -> list[np.ndarray]:
    """`counts[value, class]` for each text column of the three data sets."""
    datasets = [dataset_of(name).dataset for name in TARGETS]
    return [table_of(it, c) for it in datasets for c in it.domain.schema.categorical_columns]


def table_of(dataset: Dataset, column: int) -> np.ndarray:
    table = np.zeros((dataset.domain.n_codes[column], len(dataset.domain.classes)), int)
    np.add.at(table, (dataset.codes[column], dataset.y), 1)
    return table


def real_tables(n_values: int, count: int) -> list[np.ndarray]:
    """Random sets of values, from each column that has enough of them in turn."""
    random = np.random.default_rng(n_values)
    sources = [table for table in column_tables() if len(table) >= n_values]
    turns = (sources[turn % len(sources)] for turn in range(count))
    drawn = (table[np.sort(random.choice(len(table), n_values, replace=False))] for table in turns)
    return [table[:, table.any(axis=0)] for table in drawn]


def median_chances(solver: QAOA, tables: Sequence[np.ndarray]) -> dict[str, float]:
    found = evidence.chances(solver, tables_of(tables), Objective(TWOING))
    medians = {name: float(np.nanmedian(found[name])) for name in found.dtype.names}
    return medians | {"p_best_uniform": 0.5 ** (len(tables[0]) - 1)}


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
    for shots in 16, 64:
        solver = QAOA(shots=shots)
        ours, *controls = (np.mean(adult_q_trees(one)) for one in (solver, *solver.controls()))
        work = f"Mean Q_tree, Adult's categories, depth 6, {shots} shots, ten seeds"
        yield Row(work, beside(solver, controls), ours, 0.95 if shots == 64 else None, unit="")
    yield from decomposition_rows()
    for name in WIDE:
        seconds = once(functools.partial(fit, dataset_of(name), Options(10, solver="qaoa")))
        work = f"QAOA tree on all columns of {name}, depth 10, default options"
        yield Row(work, "", seconds, 60, unit="s", at_most=True)


def beside(solver: QAOA, figures: Sequence[float]) -> str:
    pairs = zip(solver.controls(), figures, strict=True)
    return ", ".join(f"{control.name}: {figure:.3f}" for control, figure in pairs)


def decomposition_rows() -> Iterator[Row]:
    solver, means = QAOA(max_qubits=14, shots=64), []
    for name in WIDE:
        dataset = dataset_of(name).dataset
        for column in dataset.domain.schema.categorical_columns:
            if len(table := table_of(dataset, column)) > 28:
                scores = [
                    [best_split(table, one, seed=seed).score for seed in range(10)]
                    for one in (solver, *solver.controls())
                ]
                means.append(np.mean(scores, axis=1) / best_split(table).score)
                shape = f"{dataset.domain.schema.name(column)} ({len(table)} x {table.shape[1]})"
                work = f"Decomposed score over the exact one: {name}, {shape}"
                yield Row(work, beside(solver, means[-1][1:]), means[-1][0], 0.98, unit="")
    ours, *controls = np.mean(means, axis=0)
    yield Row("The mean of those", beside(solver, controls), ours, 0.995, unit="")
