"""Mannapov's four experiments, each beside a control that shows what QAOA adds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np

from distdt.cart.options import Options
from distdt.cart.split.sampled import QAOA, Uniform
from distdt.data.datasets import load_dataset
from distdt.engine import Engine
from distdt.fit import fit, rows_of_reading
from distdt.runs import RunWriter
from distdt.tree import q_tree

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
    seed: int,
    engine: Engine,
    run: RunWriter,
    progress: Callable[[float], None],
) -> list[dict[str, Any]]:
    """Store the trees, and return a row for each data set and height.

    A row is the metrics of the paper's QAOA tree, with `exact_nodes`, and with Q_tree for each of
    the few shots in `q_tree_qaoa_N` and `q_tree_uniform_N`.
    """
    controls = [
        control
        for shots in few_shots
        for control in (replace(solver, shots=shots), Uniform(shots=shots))
    ]
    rows, digest = [], sha256()
    n_rows = sum(len(HEIGHTS[name]) for name in names)
    for name in names:
        data = rows_of_reading(load_dataset(name), Options(), engine)
        digest.update(str(data.fingerprint()).encode())
        # A node's split does not depend on the height, so a control's lower trees are its tallest
        # one cut short. The two trees that the paper compares are grown afresh for each height.
        tallest = [
            fit(data, Options(max(HEIGHTS[name]), solver=control, seed=seed)).tree
            for control in controls
        ]
        for height in HEIGHTS[name]:
            models = [
                fit(data, Options(height)),
                fit(data, Options(height, solver=solver, seed=seed)),
            ]
            exact, row = models[0].tree, models[1].metrics(name)
            row |= {"q_tree": q_tree(exact, models[1].tree), "exact_nodes": len(exact)}
            for control, tree in zip(controls, tallest, strict=True):
                cut = tree.cut(np.asarray(tree.depth >= height))
                row[f"q_tree_{control.name}_{control.shots}"] = q_tree(exact, cut)
            for model in models:
                label = f"{name}-h{height}-{model.options.solver_name}"
                run.write_tree(model.tree, label, model.description())
            rows.append(row)
            progress(len(rows) / n_rows)
    run.fingerprint = digest.hexdigest()
    run.write_metrics(rows)
    return rows
