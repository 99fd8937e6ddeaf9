"""Evidence for each decision of a QAOA tree: how likely the best split was, and what was found.

A problem's shots depend only on the seed and its count table, so they can be drawn again here,
after the tree has grown, and the solver itself never has to learn the best split.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from distdt.cart import Options, leaves_of
from distdt.cart.criteria import CRITERIA, score_of
from distdt.cart.predict import class_counts
from distdt.cart.split.sampled import QAOA
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import ProblemBatch
from distdt.cart.split.tables import Tables
from distdt.data.encoder import Dataset
from distdt.engine import SERIAL, Engine
from distdt.qaoa.measurement import measure
from distdt.tree import Tree

NEAR_BEST = 0.99  # of the best score
CONFIDENCE = 0.99

_FINDING = np.dtype(
    [
        ("p_best", float),
        ("p_best_uniform", float),
        ("p_near", float),
        ("p_near_uniform", float),
        ("score_found", float),
        ("score_best", float),
        ("found_best", bool),
    ]
)


def findings(
    solver: QAOA, tables: Tables, objective: Objective, seed: int, engine: Engine = SERIAL
) -> np.ndarray:
    """A record for each table. Probabilities are NaN where no split scores above 0."""
    if not len(tables.n_values):
        return np.empty(0, _FINDING)
    return solver.for_each_table(_examine, tables, objective, seed, engine)


def split_evidence(
    dataset: Dataset, tree: Tree, settings: Options, engine: Engine = SERIAL
) -> pa.Table:
    """One row for each circuit behind a tree that was grown on `dataset` with these settings."""
    solver = settings.sampler
    assert isinstance(solver, QAOA)
    nodes, features, tables = searched_tables(dataset, tree, settings)
    objective = Objective(CRITERIA[settings.criterion], settings.min_samples_leaf)
    found = findings(solver, tables, objective, settings.seed, engine)
    columns = {
        "node": nodes,
        "depth": tree.depth[nodes],
        "feature": tree.schema.names.take(features),
        "chosen": tree.feature[nodes] == features,
        "n_rows": tree.n_rows[nodes],
        "qubits": tables.n_values,
        "classes": tables.n_classes,
        **{name: found[name] for name in _FINDING.fields or ()},
        "shots_99": shots_needed(found["p_best"]),
        "shots_99_uniform": shots_needed(found["p_best_uniform"]),
    }
    arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    return pa.table(arrays | {"counts": _as_lists(tables)}).take(np.lexsort((features, nodes)))


def by_width(splits: pa.Table) -> Iterator[tuple[Any, ...]]:
    """For each number of qubits: itself, the circuits, those that found the best, and medians.

    Circuits with no split to find are left out.
    """
    splits = splits.filter(splits["p_best"].is_valid())
    qubits, found = splits["qubits"].to_numpy(), splits["found_best"].to_numpy()
    names = "p_best", "p_best_uniform", "shots_99", "shots_99_uniform"
    columns = [splits[name].to_numpy() for name in names]
    for width in np.unique(qubits).tolist():
        rows = qubits == width
        medians = (float(np.median(column[rows])) for column in columns)
        yield width, int(rows.sum()), int(found[rows].sum()), *medians


def shots_needed(chances: np.ndarray) -> np.ndarray:
    """The fewest shots that hit at least once with CONFIDENCE; floats, as they may be infinite."""
    with np.errstate(divide="ignore"):
        return np.ceil(np.log1p(-CONFIDENCE) / np.log1p(-chances.clip(0, 1))).clip(1)


def searched_tables(
    dataset: Dataset, tree: Tree, settings: Options
) -> tuple[np.ndarray, np.ndarray, Tables]:
    """The node, the column and the count table of each problem that the solver was given."""
    from scipy.sparse import csr_array

    assert settings.sampler is not None
    has_class = class_counts(tree).to_dense() > 0
    fewest_rows = max(settings.min_samples_split, 2 * settings.min_samples_leaf)
    is_searched = (has_class.sum(axis=1) > 1) & (tree.n_rows >= fewest_rows)
    if settings.max_depth is not None:
        is_searched &= tree.depth < settings.max_depth
    above, below = map(np.concatenate, zip(*_ancestors(tree), strict=True))
    holds = csr_array((is_searched[above].astype(int), (above, below)), (len(tree), len(tree)))
    leaves, ones = leaves_of(tree, dataset), np.ones(len(dataset), int)

    parts = [[np.empty(0, np.int64)] * 5]
    for column in dataset.schema.categorical_columns:
        if dataset.domain.n_codes[column] <= settings.sampler.max_values:
            cells = dataset.codes[column].astype(int) * has_class.shape[1] + dataset.y
            at_leaves = csr_array((ones, (leaves, cells)), (len(tree), cells.max() + 1))
            nodes, *table = _compact(holds @ at_leaves, has_class)
            parts.append([nodes, np.full(len(nodes), column), *table])
    nodes, features, cells, n_values, n_classes = map(np.concatenate, zip(*parts, strict=True))
    starts = np.append(0, np.cumsum(n_values * (n_classes + 2)))
    return nodes, features, Tables(cells, starts, n_values, n_classes)


def _ancestors(tree: Tree) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs of a node and a leaf at or below it, one generation at a time."""
    nodes = leaves = np.flatnonzero(tree.is_leaf)
    while len(nodes):
        yield nodes, leaves
        nodes, leaves = tree.parent[nodes[nodes > 0]], leaves[nodes > 0]


def _compact(counts: Any, has_class: np.ndarray) -> list[np.ndarray]:
    """From sparse `counts[node, value × classes + class]`: nodes, cells, n_values, n_classes."""
    counts.sort_indices()
    entries = counts.tocoo()
    node, (value, label) = entries.row, np.divmod(entries.col, has_class.shape[1])
    opens_stats = (np.diff(node, prepend=-1) != 0) | (np.diff(value, prepend=-1) != 0)
    n_values = np.bincount(node[opens_stats], minlength=len(has_class))
    is_problem = n_values >= 2
    node, label, count, opens_stats = (
        array[is_problem[node]] for array in (node, label, entries.data, opens_stats)
    )
    n_classes = has_class.sum(axis=1)
    lengths = n_classes[node[opens_stats]] + 2
    ends = np.cumsum(lengths)[np.cumsum(opens_stats) - 1]
    cells = np.zeros(lengths.sum(), np.int64)
    cells[ends - n_classes[node] - 3 + has_class.cumsum(axis=1)[node, label]] = count
    np.add.at(cells, ends - 2, count)
    np.add.at(cells, ends - 1, count)
    return [np.flatnonzero(is_problem), cells, n_values[is_problem], n_classes[is_problem]]


def _as_lists(tables: Tables) -> pa.Array:
    """Each table as `counts[value][class]`."""
    lengths = np.repeat(tables.n_classes, tables.n_values)
    ends = np.cumsum(lengths + 2)
    counts = np.delete(tables.cells, np.concatenate([ends - 2, ends - 1]))
    values = pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), counts)
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(tables.n_values)), values)


def _examine(solver: QAOA, objective: Objective, engine: Engine, batch: ProblemBatch) -> np.ndarray:
    stats, streams = batch
    gains = objective.of_all(stats, engine)
    best, best_gains = objective.best_among_all(stats, gains)
    is_near = gains >= NEAR_BEST * best_gains[:, None]
    del gains  # so that this needs hardly more memory than the solver did
    circuits = solver.circuits(solver.hamiltonians(stats, objective, engine))
    probabilities = solver.runner.probabilities(circuits, engine)
    if solver.backend == "native":  # which need not simulate again
        samples = measure(probabilities, solver.shots, streams)
    else:
        samples = solver.runner.sample(circuits, solver.shots, streams, engine)
    z, found_gains = objective.best_of(stats, samples.z)

    records = np.empty(len(stats), _FINDING)
    chances = {
        "p_best": probabilities[np.arange(len(best)), best // 2],
        "p_best_uniform": 1 / probabilities.shape[1],
        "p_near": probabilities.sum(axis=1, where=is_near),
        "p_near_uniform": is_near.mean(axis=1),
    }
    for name, chance in chances.items():
        records[name] = np.where(best > 0, chance, np.nan)
    totals = stats[:, :, -2].sum(axis=1).tolist()
    units = np.array([score_of(objective.criterion, 1.0, total) for total in totals])
    records["score_found"], records["score_best"] = found_gains * units, best_gains * units
    records["found_best"] = z == best
    return records
