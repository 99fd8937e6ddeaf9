"""Mannapov's four experiments, each beside controls that show what QAOA adds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np

from distdt.cart.options import Options
from distdt.cart.rows.local import LocalRows
from distdt.cart.split.sampled import QAOA
from distdt.data.datasets import load_dataset
from distdt.engine import Engine
from distdt.fit import fit, rows_of_reading
from distdt.runs import RunWriter
from distdt.tree import Tree, q_tree

HEIGHTS = {
    "car": (3, 5, 7),
    "nursery": (3, 5, 7, 10),
    "abalone": (3, 5, 7, 10),
    "connect-4": (3, 5, 7, 10, 15),
}


def reproduce_paper(
    names: Sequence[str],
    solver: QAOA,
    few_shots: Sequence[int],
    seeds: Sequence[int],
    engine: Engine,
    run: RunWriter,
    progress: Callable[[float], None],
) -> list[dict[str, Any]]:
    """Store the trees, and return a row for each data set and height.

    A row is the metrics of the paper's QAOA tree, with `exact_nodes`, and with the mean Q_tree over
    the seeds in `q_tree_SOLVER_N`, for each solver at each of the few shots.
    """
    few = [replace(solver, shots=shots) for shots in few_shots]
    studied = [one for qaoa in few for one in (qaoa, *qaoa.controls())]
    rows, digest = [], sha256()
    n_rows = sum(len(HEIGHTS[name]) for name in names)
    for name in names:
        data = rows_of_reading(load_dataset(name), Options(), engine)
        digest.update(str(data.fingerprint()).encode())
        exacts = [fit(data, Options(height)) for height in HEIGHTS[name]]
        tallest = exacts[-1].options
        plan = [replace(tallest, solver=one, seed=seed) for one in studied for seed in seeds]
        shared = LocalRows(data.dataset), [model.tree for model in exacts], HEIGHTS[name]
        found = np.array(list(engine.map(_q_trees, plan, shared=shared)))
        means = found.reshape(len(studied), len(seeds), -1).mean(axis=1)
        for height, model, of_height in zip(HEIGHTS[name], exacts, means.T.tolist(), strict=True):
            models = model, fit(data, Options(height, solver=solver, seed=seeds[0]))
            exact, row = models[0].tree, models[1].metrics(name)
            row |= {"q_tree": q_tree(exact, models[1].tree), "exact_nodes": len(exact)}
            row["seeds"] = len(seeds)
            for one, mean in zip(studied, of_height, strict=True):
                row[f"q_tree_{one.name}_{one.shots}"] = mean
            for stored in models:
                label = f"{name}-h{height}-{stored.options.solver_name}"
                run.write_tree(stored.tree, label, stored.description())
            rows.append(row)
            progress(len(rows) / n_rows)
    run.fingerprint = digest.hexdigest()
    run.write_metrics(rows)
    return rows


def _q_trees(
    rows: LocalRows, exacts: list[Tree], heights: Sequence[int], options: Options
) -> list[float]:
    """A node's split does not depend on the height, so lower trees are the tallest cut short."""
    tree = fit(rows, options).tree
    return [q_tree(it, tree.cut(tree.depth >= h)) for it, h in zip(exacts, heights, strict=True)]
