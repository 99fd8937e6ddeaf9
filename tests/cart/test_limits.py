"""Work and memory stay in proportion. The benchmark area `limits` times the same cases."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from distdt import TreeClassifier, best_split, load
from distdt.cart.options import Options
from distdt.cart.rows import local
from distdt.data.reading import read_table
from distdt.tree import table as tree_table
from distdt.tree.table import to_table
from tests.cart.fitting import grow, rows_of


def test_the_exact_search_counts_values_too():
    counts = np.random.default_rng(0).integers(2, size=(3000, 20))
    assert not best_split(counts).proven
    assert best_split(counts[:20]).proven
    assert best_split(counts[:, :10]).proven


def test_a_higher_limit_allows_more_work():
    counts = np.random.default_rng(0).integers(2, size=(60, 20))
    limited, unlimited = best_split(counts), best_split(counts, exact_limit=30)
    assert (limited.proven, unlimited.proven) == (False, True)
    assert 0.95 * unlimited.score < limited.score <= unlimited.score


def test_where_the_search_gives_up_does_not_depend_on_the_layout(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"c{n}": rng.integers(n, size=1500).astype(str) for n in (9, 18, 40, 90)})
    dataset = rows_of(pa.table(frame.assign(y=rng.integers(19, size=1500))), "y")
    trees = []
    for most_codes in 0, 2**16:
        monkeypatch.setattr(local, "most_codes_to_count", lambda *_, most=most_codes: most)
        trees.append(to_table(grow(dataset, Options(max_depth=4))))
    assert trees[0].equals(trees[1])
    assert False in trees[0]["proven"].to_pylist()


def test_flights_stays_proven(shared):
    table = read_table(shared("more/flights.csv.gz"), target="carrier").table
    assert grow(rows_of(table, "carrier"), Options()).proven.all()


def test_memory_follows_the_counts_that_are_not_zero(tmp_path, monkeypatch):
    monkeypatch.setattr(tree_table, "DENSE_CELLS", 2**18)
    monkeypatch.setattr("distdt.runs.files.DENSE_CELLS", 2**18)
    rng = np.random.default_rng(0)
    X, y = rng.random((6000, 2)), (np.arange(6000) % 2000).astype(str)
    TreeClassifier().fit(X[:99], y[:99]).predict_proba(X[:1])  # so that no compiling is traced
    tracemalloc.start()
    try:
        TreeClassifier().fit(X, y).save(tmp_path / "run")
        model = load(tmp_path / "run")
        assert model.predict_proba(X[:1]).argmax() == 0
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 * len(model.tree_) * 2000 / 3
    stored = pq.read_table(tmp_path / "run/tree.parquet")["class_counts"]
    assert np.array_equal(stored.combine_chunks().flatten(), model.tree_.class_counts.ravel())
