"""Mannapov's four experiments, each beside a control that shows what QAOA adds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np

from distdt.cart import Options, grow
from distdt.cart.split.sampled import QAOA, Uniform
from distdt.cart.storing import metrics_row
from distdt.data.datasets import load_dataset
from distdt.data.encoder import encode
from distdt.engine import Engine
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
        reading = load_dataset(name)
        dataset = encode(reading.table, str(reading.target))
        digest.update(dataset.fingerprint().encode())
        # A node's split does not depend on the height, so a control's lower trees are its tallest
        # one cut short. The two trees that the paper compares are grown afresh for each height.
        tallest = [
            grow(dataset, Options(max(HEIGHTS[name]), solver=control, seed=seed), engine)
            for control in controls
        ]
        for height in HEIGHTS[name]:
            exact = grow(dataset, Options(height), engine)
            settings, start = Options(height, solver=solver, seed=seed), time.perf_counter()
            quantum = grow(dataset, settings, engine)
            row = metrics_row(name, quantum, settings, time.perf_counter() - start)
            row |= {"q_tree": q_tree(exact, quantum), "exact_nodes": len(exact)}
            for control, tree in zip(controls, tallest, strict=True):
                cut = tree.cut(np.asarray(tree.depth >= height))
                row[f"q_tree_{control.name}_{control.shots}"] = q_tree(exact, cut)
            run.write_tree(exact, f"{name}-h{height}-exact")
            run.write_tree(quantum, f"{name}-h{height}-qaoa")
            rows.append(row)
            progress(len(rows) / n_rows)
    run.fingerprint = digest.hexdigest()
    run.write_metrics(rows)
    return rows
