"""Fits of other shapes at full depth, each against whichever peer is fastest on it.

Every peer gets its data ready: scikit-learn and LightGBM as float32 codes, YDF as a DataFrame,
and rpart as a data frame inside R. LightGBM grows one tree for each class, so it does the same
job only with two classes. Nor does a peer whose tree stops well short of fitting the rows; if it
is faster, it gets a row of its own.
"""

import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_iris
from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, once, race, seconds

RPART = """
library(rpart)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
table$y <- factor(table$y)
control <- rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = 0, maxcompete = 0,
                         maxsurrogate = 0)
times <- c()
while (length(times) < 20 && sum(times) < 0.3) {
  start <- Sys.time()
  tree <- rpart(y ~ ., table, control = control)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times), mean(predict(tree, table, type = "class") == table$y))
"""
RPART_SECONDS = 4  # with many classes it enumerates subsets, and may never end
SHORTFALL = 0.05  # of training accuracy, beyond which a peer has not done the job

Result = tuple[float, float]  # seconds, and training accuracy
UNABLE = np.inf, 0.0


def best_seconds(work: Callable[[], object]) -> float:
    first = once(work)
    return first if first > 0.3 else seconds(work, budget=0.3)


def lightgbm(X: Any, y: np.ndarray) -> Result:
    import lightgbm

    if y.max() > 1:
        return UNABLE
    codes = tables.as_codes(X)
    text = [n for n, kind in enumerate(pd.DataFrame(X).dtypes) if kind == "category"]
    options = {"objective": "binary", "num_leaves": len(y) // 2, "min_data_in_leaf": 1}
    options |= {"min_data_in_bin": 1, "min_data_per_group": 1, "num_threads": 1, "verbose": -1}
    options["boost_from_average"] = False

    def train() -> Any:
        return lightgbm.train(options, lightgbm.Dataset(codes, y, categorical_feature=text), 1)

    return best_seconds(train), np.mean((train().predict(codes) > 0.5) == y)


def named(X: Any, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).set_axis([f"x{n}" for n in range(X.shape[1])], axis=1).assign(y=y)


def ydf(X: Any, y: np.ndarray) -> Result:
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
    accuracy = learner.train(frame, verbose=0).evaluate(frame).accuracy
    return best_seconds(lambda: learner.train(frame, verbose=0)), accuracy


def rpart(X: Any, y: np.ndarray) -> Result:
    with TemporaryDirectory() as folder:
        named(X, y).to_csv(Path(folder, "table.csv"), index=False, na_rep="NA")
        command = ["Rscript", "-e", RPART, str(Path(folder, "table.csv"))]
        try:
            time, accuracy = subprocess.check_output(command, timeout=RPART_SECONDS).split()
        except subprocess.TimeoutExpired:
            return UNABLE
    return float(time), float(accuracy)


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
    peers = {"LightGBM": lightgbm, "YDF": ydf} | (
        {"rpart": rpart} if shutil.which("Rscript") else {}
    )
    for name, (X, y) in shapes():
        work = f"{name}, {X.shape[0]:,} x {X.shape[1]:,}, {y.max() + 1} classes"
        model, peer, codes = TreeClassifier(), DecisionTreeClassifier(), tables.as_codes(X)
        ours, theirs = race(partial(model.fit, X, y), partial(peer.fit, codes, y))
        results = {"scikit-learn": (theirs, peer.score(codes, y))}
        results |= {name: measure(X, y) for name, measure in peers.items()}
        reached = model.score(X, y)
        for name, (time, accuracy) in sorted(results.items(), key=lambda item: item[1]):
            if accuracy >= reached - SHORTFALL:
                yield Row.speedup(work, name, ours, time, 2)
                break
            if time < ours:
                short = f"{name}, which fits {accuracy:.0%} of the rows to our {reached:.0%}"
                yield Row.speedup(work, short, ours, time)
