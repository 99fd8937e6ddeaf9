"""Evidence for each decision of a QAOA tree: how likely the best split was, and what was found.

A problem's shots depend only on the seed and its count table, so they can be drawn again here,
after the tree has grown, and the solver itself never has to learn the best split.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from distdt.cart.criteria import score_of
from distdt.cart.grow.builder import build_tree, numbers_in_tree
from distdt.cart.grow.grower import grow_log
from distdt.cart.options import Options
from distdt.cart.rows.base import Rows
from distdt.cart.split.sampled import QAOA
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import ProblemBatch
from distdt.cart.split.tables import Tables
from distdt.engine import SERIAL, Engine
from distdt.qaoa.measurement import measure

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


def split_evidence(rows: Rows, options: Options) -> pa.Table:
    """One row for each circuit behind the tree that these options grow."""
    solver, partition = options.sampler, rows.open(options)
    assert isinstance(solver, QAOA)
    partition.problems = []
    log = grow_log(partition)
    logged, tested, parts = zip(*partition.problems, strict=True)
    tree, tables = build_tree(log, rows.target, solver.name), Tables.joined(parts)
    nodes, features = numbers_in_tree(log)[np.concatenate(logged)], np.concatenate(tested)
    objective = Objective.of(partition.splitter.rules)
    found = findings(solver, tables, objective, options.seed, rows.engine)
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
