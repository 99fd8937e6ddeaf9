"""Tables to time on."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from scripts.benchmarks.harness import shared


def public(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Text columns as categories, and the last column as class numbers."""
    frame = pd.read_csv(shared(name))
    text = frame.select_dtypes("str").columns
    frame = frame.astype(dict.fromkeys(text, "category"))
    return frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1], sort=True)[0]


def categorical(
    n_rows: int, n_columns: int, n_values: int, n_classes: int, seed: int = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """Every column moves the class a little, the first ones most."""
    rng = np.random.default_rng(seed)
    names = [f"v{value:04}" for value in range(n_values)]
    codes = rng.integers(0, n_values, (n_columns, n_rows))
    pull = rng.normal(size=(n_rows, n_classes)) / 2
    for rank, column in enumerate(codes[:12], 1):
        pull += rng.normal(size=(n_values, n_classes))[column] / rank
    columns = {f"c{n}": pd.Categorical.from_codes(column, names) for n, column in enumerate(codes)}
    return pd.DataFrame(columns), pull.argmax(axis=1)


def real(
    n_rows: int, n_columns: int, n_classes: int, missing: float = 0.0, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)).astype(np.float32)
    pull = X[:, :10] @ rng.normal(size=(min(n_columns, 10), n_classes))
    y = (pull + rng.normal(size=pull.shape)).argmax(axis=1)
    X[rng.random(X.shape) < missing] = np.nan
    return X, y


def words(n_rows: int, n_columns: int, n_stored: int) -> tuple[sparse.csc_array, np.ndarray]:
    """Like weighted word counts: a few columns are common, and most are rare."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), n_stored)
    columns = (rng.zipf(1.2, len(rows)) % n_columns).astype(np.int32)
    X = sparse.csc_array((rng.random(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
    return X, (X @ rng.normal(size=(n_columns, 4))).argmax(axis=1)


def as_codes(X: Any) -> Any:
    """scikit-learn's fastest input: float32, by column, with each category as its code."""
    if isinstance(X, pd.DataFrame):
        X = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    return X if sparse.issparse(X) else np.asfortranarray(X, np.float32)
