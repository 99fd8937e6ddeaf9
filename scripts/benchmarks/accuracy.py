"""Accuracy and leaves of pruned trees, beside scikit-learn on one-hot columns and R's rpart.

All are tested on the same five folds. Within a fold each picks its own pruning price, by ten-fold
cross-validation and the one-standard-error rule.
"""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier
from distdt.data.reading import ReadOptions, read_table
from scripts.benchmarks.harness import Row, shared

DATA = {
    "Car": ("uci/car.csv.gz", "class"),
    "Nursery": ("uci/nursery.csv.gz", "class"),
    "Abalone": ("uci/abalone.csv.gz", "rings"),
    "Connect-4": ("uci/connect-4.csv.gz", "class"),
    "Adult, income": ("more/adult.csv.gz", "income"),
    "Adult, marital status": ("more/adult.csv.gz", "marital-status"),
    "Ames": ("more/ames.csv.gz", "MS SubClass"),
    "Flights": ("more/flights.csv.gz", "carrier"),
    "Soybean": ("more/soybean.csv.gz", "class"),
    "Penguins": ("more/penguins.csv", "species"),
}
# Subset search can fit a column of many values by chance, so some tasks get one that is pure noise.
NOISE_VALUES = {"Car": 30, "Adult, income": 300, "Flights": 300}
MAX_ROWS, FOLDS, INNER_FOLDS = 4000, 5, 10
_ALPHAS = np.geomspace(3e-5, 0.1, 25)
_RPART_MAX_VALUES = 20  # with three classes or more, it tries every subset

_RPART = """
library(rpart)
set.seed(0)
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
for (k in unique(rows$fold)) {
  full <- rpart(y ~ . - fold, rows[rows$fold != k, ], cp = 0, minsplit = 2, xval = 10)
  path <- full$cptable
  best <- which.min(path[, "xerror"])
  within <- path[, "xerror"] <= path[best, "xerror"] + path[best, "xstd"]
  tree <- prune(full, cp = path[which(within)[1], "CP"] + 1e-12)
  test <- rows[rows$fold == k, ]
  cat(mean(predict(tree, test, type = "class") == test$y), sum(tree$frame$var == "<leaf>"), "\n")
}
"""

Folds = list[tuple[np.ndarray, np.ndarray]]


def rows() -> Iterator[Row]:
    for name, n_values in [*((name, 0) for name in DATA), *NOISE_VALUES.items()]:
        X, y, folds = sample(name)
        work = f"{name}, {len(y):,} rows"
        if n_values:
            X["noise"] = pd.Categorical(np.random.default_rng(0).integers(n_values, size=len(y)))
            work += f", and a noise column of {n_values} values"
        accuracy, leaves = with_distdt(X, y, folds)
        peers = {"scikit-learn": with_scikit_learn(X, y, folds), "rpart": with_rpart(X, y, folds)}
        for peer, result in peers.items():
            if result is not None:
                detail = "{:.1%}, {:.0f} leaves / {:.1%}, {:.0f}".format(accuracy, leaves, *result)
                yield Row(work, peer, 100 * (accuracy - result[0]), detail=detail, unit="points")


def sample(name: str, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray, Folds]:
    file, target = DATA[name]
    frame = read_table(shared(file), ReadOptions(), target=target).table.to_pandas()
    frame = frame.sample(min(len(frame), MAX_ROWS), random_state=seed, ignore_index=True)
    y = frame.pop(target).cat.codes.to_numpy()
    return frame, y, list(KFold(FOLDS).split(y))


def with_distdt(X: pd.DataFrame, y: np.ndarray, folds: Folds) -> np.ndarray:
    """Mean accuracy and mean leaves, as the next two return them too."""
    results = []
    for train, test in folds:
        model = TreeClassifier(ccp_alpha="cv").fit(X.iloc[train], y[train])
        with warnings.catch_warnings(action="ignore"):  # about unseen values
            results.append((model.score(X.iloc[test], y[test]), model.tree_.n_leaves))
    return np.mean(results, axis=0)


def with_scikit_learn(frame: pd.DataFrame, y: np.ndarray, folds: Folds) -> np.ndarray:
    X = pd.get_dummies(frame, dummy_na=True).to_numpy(np.float32)
    results = []
    for train, test in folds:
        wrong = np.zeros(len(_ALPHAS))
        for inner, held_out in KFold(INNER_FOLDS).split(train):
            model = DecisionTreeClassifier(random_state=0).fit(X[train[inner]], y[train[inner]])
            X_held, y_held = X[train[held_out]], y[train[held_out]]
            for place, alpha in enumerate(_ALPHAS):
                # The public way grows the tree again for each price, to the same result.
                model.ccp_alpha = alpha
                model._prune_tree()
                wrong[place] += np.sum(model.predict(X_held, check_input=False) != y_held)
        least = wrong.min()
        alpha = _ALPHAS[wrong <= least + np.sqrt(least * (1 - least / len(train)))][-1]
        model = DecisionTreeClassifier(random_state=0, ccp_alpha=alpha).fit(X[train], y[train])
        results.append((model.score(X[test], y[test]), model.get_n_leaves()))
    return np.mean(results, axis=0)


def with_rpart(X: pd.DataFrame, y: np.ndarray, folds: Folds) -> np.ndarray | None:
    """None without R, or where rpart's search is out of reach."""
    categorical = X.select_dtypes("category")
    is_wide = len(set(y)) > 2 and categorical.nunique().max() > _RPART_MAX_VALUES
    if is_wide or not shutil.which("Rscript"):
        return None
    # Codes as words, so that R reads them as factors; a missing category is a value, as for us.
    frame = X.assign(**{name: "v" + X[name].cat.codes.astype(str) for name in categorical})
    fold = np.concatenate([np.full(len(test), k) for k, (_, test) in enumerate(folds)])
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "rpart.R"), Path(folder, "rows.csv")
        script.write_text(_RPART)
        frame.assign(y=[f"c{label}" for label in y], fold=fold).to_csv(data, index=False)
        output = subprocess.check_output(["Rscript", script, data], text=True)
    return np.loadtxt(output.splitlines()).mean(axis=0)
