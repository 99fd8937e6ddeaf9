"""Saving and loading a tree, beside the usual way to keep one of scikit-learn's."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
from sklearn.tree import DecisionTreeClassifier

import distdt
from scripts.benchmarks.harness import Row, seconds

PEER = "joblib.dump(compress=3) of scikit-learn's tree"


def rows() -> Iterator[Row]:
    for n_rows in (500, 200_000):
        with tempfile.TemporaryDirectory() as scratch:
            yield from _compare(n_rows, Path(scratch))


def _compare(n_rows: int, folder: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    X, y = random.random((n_rows, 4)), random.integers(3, size=n_rows)
    ours, theirs = distdt.TreeClassifier().fit(X, y), DecisionTreeClassifier().fit(X, y)
    run, dump = folder / "run", folder / "tree.joblib"
    size = f"{len(ours.tree_):,} nodes (theirs {theirs.tree_.node_count:,})"
    yield Row.speedup(
        f"Save {size}",
        PEER,
        seconds(lambda: ours.save(run, overwrite=True), budget=0.5),
        seconds(lambda: joblib.dump(theirs, dump, compress=3), budget=0.5),
    )
    yield Row.speedup(
        f"Load {size}, checksums included",
        "joblib.load of that file",
        seconds(lambda: distdt.load(run), budget=0.5),
        seconds(lambda: joblib.load(dump), budget=0.5),
    )
    stored, dumped = sum(file.stat().st_size for file in run.iterdir()), dump.stat().st_size
    yield Row(f"Bytes for {size}", "that file", dumped / stored, None, f"{stored:,} / {dumped:,}")
