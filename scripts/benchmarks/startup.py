"""Whole processes, warm and cold."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.benchmarks.harness import DISTDT, SHARED, Row, process_cost, shared

SAME_JOB = """
import sys, pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
frame = pd.read_csv(sys.argv[1])
X, y = pd.get_dummies(frame.drop(columns="class")), frame["class"]
model = DecisionTreeClassifier().fit(X, y)
print(export_text(model, feature_names=list(X), max_depth=4), model.score(X, y))
"""


def best(command: Sequence[object]) -> float:
    return min(process_cost(command)[0] for _ in range(5))


def rows() -> Iterator[Row]:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    theirs = best([sys.executable, "-c", "import pandas"])
    yield Row.speedup("`distdt --help`", "`import pandas`", best([*DISTDT, "--help"]), theirs, 1)
    car = shared("uci/car.csv.gz")
    ours = best([*DISTDT, "fit", car, "--target", "class"])
    theirs = best([sys.executable, "-c", SAME_JOB, car])
    yield Row.speedup("`distdt fit` on Car", "a pandas and scikit-learn script", ours, theirs, 1)

    os.environ["DISTDT_DATA"] = str(SHARED / "uci")
    with TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        command = [*DISTDT, "reproduce", "--overwrite", "--out", Path(folder, "run")]
        (cold, peak), (warm, _) = process_cost(command), process_cost(command)
    yield Row("`distdt reproduce`, compiling", "", cold, 60, unit="s", at_most=True)
    yield Row("`distdt reproduce`, peak memory", "", peak / 1e9, 1, unit="GB", at_most=True)
    yield Row("`distdt reproduce`, again", "", warm, unit="s")
