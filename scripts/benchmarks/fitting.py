"""`TreeClassifier.fit`, encoding included, against scikit-learn's tree on ready float32 codes."""

import warnings
from collections.abc import Iterator
from typing import Any

from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, race


def against_scikit_learn(
    work: str, table: tuple[Any, Any], depth: int | None, target: float, **options: Any
) -> Row:
    X, y = table
    codes = tables.as_codes(X)
    model = TreeClassifier(depth, **options)
    peer = DecisionTreeClassifier(max_depth=depth, random_state=0, **options)
    model.fit(X, y)
    ours, theirs = race(lambda: model.fit(X, y), lambda: peer.fit(codes, y))
    height = f"depth {depth}" if depth else "full depth"
    return Row.speedup(f"{work}, {height}", "scikit-learn", ours, theirs, target)


def rows() -> Iterator[Row]:
    for n_rows, n_columns, n_values, n_classes, depth in [
        (10_000, 20, 4, 3, None),
        (100_000, 30, 8, 4, 12),
        (100_000, 10, 50, 2, None),
        (100_000, 10, 1000, 3, 10),
        (1_000_000, 20, 5, 3, 12),
    ]:
        work = f"Categorical, {n_rows:,} x {n_columns}, {n_values:,} values, {n_classes} classes"
        table = tables.categorical(n_rows, n_columns, n_values, n_classes)
        yield against_scikit_learn(work, table, depth, 10)
    table = tables.real(200_000, 20, 5)
    for depth in 10, None:
        yield against_scikit_learn("Real, 200,000 x 20, 5 classes", table, depth, 5)
    yield against_scikit_learn("Connect-4", tables.public("uci/connect-4.csv.gz"), 15, 10)
    yield against_scikit_learn("Nursery", tables.public("uci/nursery.csv.gz"), None, 10)

    warnings.simplefilter("ignore")  # that some splits are heuristic
    for criterion in "gini", "entropy":
        for name in "uci/abalone", "more/adult":
            table, work = (
                tables.public(f"{name}.csv.gz"),
                f"{name.split('/')[1].title()} by {criterion}",
            )
            yield against_scikit_learn(work, table, None, 2, criterion=criterion)
    for n_rows, n_columns, n_stored in (10_000, 3000, 30), (10_000, 50_000, 60), (500, 20_000, 100):
        work = f"Sparse, {n_rows:,} x {n_columns:,}"
        yield against_scikit_learn(work, tables.words(n_rows, n_columns, n_stored), None, 2)
