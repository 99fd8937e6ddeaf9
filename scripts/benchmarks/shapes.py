"""Fits of other shapes at full depth, each against whichever peer is fastest on it.

Every peer gets its data ready: scikit-learn and LightGBM as float32 codes, YDF as a DataFrame,
and rpart as a data frame inside R. LightGBM grows one tree for each class, so it does the same
job only with two classes.
"""

import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_iris
from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, once, seconds

RPART = """
library(rpart)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
table$y <- factor(table$y)
control <- rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = 0, maxcompete = 0,
                         maxsurrogate = 0)
times <- c()
while (length(times) < 20 && sum(times) < 0.3) {
  start <- Sys.time()
  rpart(y ~ ., table, control = control)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
"""
RPART_SECONDS = 4  # with many classes it enumerates subsets, and may never end


def best_seconds(work: Callable[[], object]) -> float:
    first = once(work)
    return first if first > 0.3 else seconds(work, budget=0.2)


def scikit_learn(X: Any, y: np.ndarray) -> float:
    codes = tables.as_codes(X)
    return best_seconds(lambda: DecisionTreeClassifier().fit(codes, y))


def lightgbm(X: Any, y: np.ndarray) -> float:
    import lightgbm

    if y.max() > 1:
        return np.inf
    codes = tables.as_codes(X)
    text = [n for n, kind in enumerate(pd.DataFrame(X).dtypes) if kind == "category"]
    options = {"objective": "binary", "num_leaves": len(y) // 2, "min_data_in_leaf": 1}
    options |= {"min_data_in_bin": 1, "min_data_per_group": 1, "num_threads": 1, "verbose": -1}
    return best_seconds(
        lambda: lightgbm.train(options, lightgbm.Dataset(codes, y, categorical_feature=text), 1)
    )


def named(X: Any, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).set_axis([f"x{n}" for n in range(X.shape[1])], axis=1).assign(y=y)


def ydf(X: Any, y: np.ndarray) -> float:
    import ydf

    frame = named(X, y)
    text = frame.select_dtypes("category").columns
    frame[text] = frame[text].astype(object).fillna("")
    learner = ydf.CartLearner(
        "y",
        max_depth=-1,
        min_examples=1,
        validation_ratio=0.0,
        min_vocab_frequency=1,
        num_threads=1,
    )
    return best_seconds(lambda: learner.train(frame, verbose=0))


def rpart(X: Any, y: np.ndarray) -> float:
    with TemporaryDirectory() as folder:
        named(X, y).to_csv(Path(folder, "table.csv"), index=False, na_rep="NA")
        command = ["Rscript", "-e", RPART, str(Path(folder, "table.csv"))]
        try:
            return float(subprocess.check_output(command, timeout=RPART_SECONDS))
        except subprocess.TimeoutExpired:
            return np.inf


def shapes() -> Iterator[tuple[str, tuple[Any, np.ndarray]]]:
    yield "Iris", load_iris(return_X_y=True)
    yield "Digits", load_digits(return_X_y=True)
    yield "Two classes", tables.real(20_000, 10, 2)
    yield "200 classes", tables.real(10_000, 10, 200)
    yield "Wide", tables.real(200, 2000, 3)
    yield "80% missing", tables.real(10_000, 20, 5, missing=0.8)
    yield "A chain", (np.arange(3000.0)[:, None], np.arange(3000) % 2)
    for name in "uci/car.csv.gz", "uci/abalone.csv.gz", "more/penguins.csv":
        yield Path(name).name.partition(".")[0].title(), tables.public(name)
    for name in "soybean", "ames", "adult", "flights":
        yield name.title(), tables.public(f"more/{name}.csv.gz")


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")
    peers = {"scikit-learn": scikit_learn, "LightGBM": lightgbm, "YDF": ydf}
    if shutil.which("Rscript"):
        peers["rpart"] = rpart
    for name, (X, y) in shapes():
        ours = seconds(lambda X=X, y=y: TreeClassifier().fit(X, y), budget=0.3)
        # rpart stops at depth 30, so on a chain it does not do the job.
        able = [peer for peer in peers if not (peer == "rpart" and name == "A chain")]
        theirs, fastest = min((peers[peer](X, y), peer) for peer in able)
        work = f"{name}, {X.shape[0]:,} x {X.shape[1]:,}, {y.max() + 1} classes"
        yield Row.speedup(work, fastest, ours, theirs, 2)
