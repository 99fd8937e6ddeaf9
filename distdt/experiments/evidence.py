"""Evidence for each decision of a sampled solver: what it found, and how likely the best was.

All this is worked out after the tree has grown, so the solver never learns the best split.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from distdt.cart.options import Options
from distdt.cart.rows.base import Solved
from distdt.cart.single import search_table
from distdt.cart.split.sampled import QAOA, Uniform
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import ProblemBatch
from distdt.cart.split.tables import Tables
from distdt.engine import SERIAL, Engine

NEAR_BEST = 0.99  # of the best score
CONFIDENCE = 0.99

_CHANCES = np.dtype([(name, float) for name in ("p_best", "p_near", "p_near_uniform")])


def chances(
    solver: QAOA, tables: Tables, objective: Objective, engine: Engine = SERIAL
) -> np.ndarray:
    """Of one shot, for each table. They are NaN where no split scores above 0."""
    if not len(tables.n_values):
        return np.empty(0, _CHANCES)
    return solver.for_each_table(_chances, tables, objective, 0, engine)


def evidence_of(solved: Sequence[Solved], options: Options, engine: Engine = SERIAL) -> pa.Table:
    """One row for each table that a sampled solver was given. A decomposed one has no chances."""
    solver, rules, parts = options.sampler, options.rules(0), list(zip(*solved, strict=True))
    assert solver is not None
    tables = Tables.joined(parts.pop(2))
    nodes, features, sides, n_runs = map(np.concatenate, parts)
    scores = np.zeros((len(nodes), 3))
    each = zip(tables.each(), np.split(sides, np.cumsum(tables.n_values)), strict=False)
    for row, (stats, right) in zip(scores, each, strict=True):
        # A table has weights, and no rows, so the best is sought among leaves of any size.
        own = rules if (stats[:, -2] == stats[:, -1]).all() else rules._replace(min_leaf=1)
        best, found = search_table(stats[:, :-2], own), search_table(stats[:, :-2], own, right)
        is_best = (found.right == best.right).all() or found.score > best.score
        row[:] = found.score, max(found.score, best.score), is_best

    is_whole, odds = tables.n_values <= solver.max_values, np.full(len(nodes), np.nan, _CHANCES)
    blind = np.where(is_whole & (scores[:, 1] > 0), 0.5 ** (tables.n_values - 1), np.nan)
    if isinstance(solver, QAOA):
        whole = tables.take(np.flatnonzero(is_whole))
        odds[is_whole] = chances(solver, whole, Objective.of(rules), engine)
    elif isinstance(solver, Uniform):
        odds["p_best"] = blind
    columns = {
        "node": nodes,
        "feature": features,
        "values": tables.n_values,
        "classes": tables.n_classes,
        "qubits": tables.n_values.clip(max=solver.max_values),
        "runs": n_runs,
        "p_best": odds["p_best"],
        "p_best_uniform": blind,
        "p_near": odds["p_near"],
        "p_near_uniform": odds["p_near_uniform"],
        "score_found": scores[:, 0],
        "score_best": scores[:, 1],
        "found_best": scores[:, 2] > 0,
        "shots_99": shots_needed(odds["p_best"]),
        "shots_99_uniform": shots_needed(blind),
    }
    arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    return pa.table(arrays | {"counts": _as_lists(tables)}).take(np.lexsort((features, nodes)))


def quality(splits: pa.Table) -> dict[str, float | None]:
    """Means over the tables in which some split scores above 0."""
    splits = splits.filter(splits["score_best"].to_numpy() > 0)
    figures = {
        "approximation_ratio": splits["score_found"].to_numpy() / splits["score_best"].to_numpy(),
        "found_best": splits["found_best"].to_numpy(),
        "p_best": splits["p_best"].drop_null().to_numpy(),
    }
    return {name: float(it.mean()) if len(it) else None for name, it in figures.items()}


def by_width(splits: pa.Table) -> Iterator[tuple[Any, ...]]:
    """For each number of qubits: itself, the circuits, those that found the best, and medians.

    Decomposed tables, and those with no split to find, are left out.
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


def _chances(solver: QAOA, objective: Objective, engine: Engine, batch: ProblemBatch) -> np.ndarray:
    gains = objective.of_all(batch.stats, engine)
    best, best_gains = objective.best_among_all(batch.stats, gains)
    is_near = gains >= NEAR_BEST * best_gains[:, None]
    del gains  # so that this needs hardly more memory than the solver did
    circuits = solver.circuits(solver.hamiltonians(batch.stats, objective, engine))
    probabilities = solver.runner.probabilities(circuits, engine)
    records = np.empty(len(best), _CHANCES)
    records["p_best"] = probabilities[np.arange(len(best)), best // 2]
    records["p_near"] = probabilities.sum(axis=1, where=is_near)
    records["p_near_uniform"] = is_near.mean(axis=1)
    records[best == 0] = np.nan
    return records
