from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier, q_tree
from distdt.cart.grow import callbacks
from distdt.cart.options import Options
from distdt.cart.rows import base, local
from distdt.data.columns import columns_of
from distdt.data.datasets import load_dataset
from distdt.data.reading import read_table
from distdt.engine import open_engine
from distdt.fit import fit, rows_of_table
from distdt.runs import RunWriter
from distdt.tree.table import to_table
from tests.cart import reference
from tests.cart.fitting import grow, rows_of


def assert_same_nodes(tree, expected):
    found = reference.nodes_of(tree)
    assert [node[:-1] for node in found] == [node[:-1] for node in expected]
    assert [node[-1] for node in found] == pytest.approx(
        [float(n[-1]) for n in expected], abs=1e-10
    )


@pytest.mark.parametrize("most_codes", [0, 1000], ids=["listed", "counted"])
@pytest.mark.parametrize("criterion", reference.SCORES)
@pytest.mark.parametrize("most_cells", [0, 10**6], ids=["stepwise", "descending"])
def test_agrees_with_the_reference_node_for_node(criterion, most_codes, most_cells, monkeypatch):
    monkeypatch.setattr(local, "MOST_CELLS", most_cells)
    monkeypatch.setattr(local, "most_codes_to_count", lambda *_: most_codes)
    for seed in range(60):
        rng = np.random.default_rng([seed, 1])
        columns, y = reference.tie_heavy_table(seed)
        options = {
            "criterion": criterion,
            "max_depth": [None, None, 0, 2, 3][seed % 5],
            "branching": rng.choice(["binary", "binary", "multiway"]),
            "min_samples_split": int(rng.choice([2, 2, 7])),
            "min_samples_leaf": int(rng.choice([1, 1, 3])),
        }
        # Large weights take the comparison past what floats and int64 can hold.
        scale = [None, 1, 10_000_019][seed % 3]
        weights = scale and (rng.integers(1, 4, len(y)) * scale).tolist()
        model = TreeClassifier(**options).fit(reference.frame_of(columns), y, weights)
        assert_same_nodes(model.tree_, reference.grow(columns, y, weights, **options))
        assert model.tree_.proven.all()


@pytest.mark.parametrize("seed", range(5))
def test_two_classes_split_as_scikit_learns_gini_does(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3000, 4)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=3000) > 0
    weights = rng.integers(1000, 2000, 3000)  # so that no two splits tie
    ours = TreeClassifier(4, min_samples_leaf=20).fit(X, y, weights).tree_
    theirs = DecisionTreeClassifier(max_depth=4, min_samples_leaf=20).fit(X, y, weights).tree_
    order = [0]
    for node in order:
        if theirs.children_left[node] > 0:
            order += [theirs.children_left[node], theirs.children_right[node]]
    assert ours.feature.tolist() == np.maximum(theirs.feature[order], -1).tolist()
    assert ours.threshold[~ours.is_leaf] == pytest.approx(theirs.threshold[order][~ours.is_leaf])


@pytest.mark.filterwarnings("ignore:.*heuristic")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "gini"},
        {"min_samples_leaf": 9},
        {"branching": "multiway"},
        {"max_bins": 16},
    ],
    ids=str,
)
def test_the_tree_does_not_depend_on_how_it_is_grown(options, monkeypatch):
    X, y = reference.mixed_table(0, 15_000)
    expected = to_table(TreeClassifier(**options).fit(X, y).tree_)

    def assert_same(X, y, **more):
        assert to_table(TreeClassifier(**options, **more).fit(X, y).tree_).equals(expected)

    shuffled = np.random.default_rng(0).permutation(len(y))
    assert_same(X.iloc[shuffled], y[shuffled])
    assert_same(X, y, n_jobs=3)
    with monkeypatch.context() as stepwise:
        stepwise.setattr(local, "MOST_CELLS", 0)
        assert_same(X, y)
    monkeypatch.setattr(base, "_FRONTIER_BYTES", 0)
    for most_codes in (0, 10_000):
        monkeypatch.setattr(local, "most_codes_to_count", lambda *_, most=most_codes: most)
        assert_same(X, y)


def sparse_table(rng, n_rows, n_columns):
    """Negative, tied and missing values among zeros, some of which are stored."""
    shape = n_rows, n_columns
    X = rng.integers(-4, 9, shape) * (rng.random(shape) < rng.uniform(0, 0.35, n_columns)) / 2
    y = (X @ rng.normal(size=(n_columns, 3)) + rng.normal(size=(n_rows, 3))).argmax(axis=1)
    X[rng.random(shape) < 0.03 * rng.integers(0, 2, n_columns)] = np.nan
    rows, columns = np.nonzero((X != 0) | (rng.random(shape) < 0.02))
    halves = np.tile(X[rows, columns] / 2, 2)  # SciPy adds up repeated cells
    return X, sparse.coo_array((halves, (np.tile(rows, 2), np.tile(columns, 2))), shape), y


def test_a_sparse_matrix_gives_the_dense_tree():
    for seed in range(90):
        rng = np.random.default_rng(seed)
        X, stored, y = sparse_table(rng, rng.integers(4, 300), rng.integers(1, 9))
        model = TreeClassifier(
            criterion=rng.choice(["twoing", "gini", "entropy"]),
            min_samples_leaf=int(rng.choice([1, 4])),
            max_bins=[None, None, 8][seed % 3],
            categorical_features=[0] if seed % 7 == 0 else None,
            ccp_alpha="cv" if seed % 5 == 0 else 0,
        )
        weights = rng.integers(0, 4, len(y)) + (np.arange(len(y)) < 2) if seed % 2 else None
        expected, leaves = to_table(model.fit(X, y, weights).tree_), model.apply(X)
        assert to_table(model.fit(stored, y, weights).tree_).equals(expected)
        assert model.apply(stored).tolist() == leaves.tolist()


def test_a_sparse_matrix_gives_one_tree_on_threads_and_on_actors(ray_engine):
    X, stored, y = sparse_table(np.random.default_rng(0), 5000, 300)
    model = TreeClassifier().fit(X, y)
    for options in {"n_jobs": 3}, {"engine": ray_engine}:
        assert q_tree(TreeClassifier(**options).fit(stored, y).tree_, model.tree_) == 1
    assert model.apply(stored.tocsc()).tolist() == model.apply(X).tolist()


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupted_fit_resumes_with_less_to_do(workers, tmp_path, monkeypatch):
    monkeypatch.setattr(callbacks, "_LEAST_SECONDS", 0.0)
    monkeypatch.setattr(callbacks, "_TIME_SHARE", np.inf)
    X, y = reference.mixed_table(1, 15_000)
    columns, options = columns_of(X), Options(max_depth=12)

    def attempt(progress):
        with (
            RunWriter(tmp_path / "run", kind="fit") as run,
            open_engine("local", workers) as engine,
        ):
            rows = rows_of_table(columns, y, options, engine)
            return fit(rows, options, progress=progress, run=run).tree

    def stop_halfway(fraction):
        if fraction > 0.6:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        attempt(stop_halfway)
    fractions = []
    assert to_table(attempt(fractions.append)).equals(to_table(TreeClassifier(12).fit(X, y).tree_))
    assert fractions[0] > 0.5
    assert fractions[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "root", "sizes"),
    [
        ("car", "persons", {3: 7, 5: 19, 7: 55}),
        ("nursery", "health", {3: 9, 5: 33, 7: 101, 10: 283}),
        ("abalone", "shell_weight", {3: 15, 5: 63, 7: 243, 10: 1205}),
        ("connect-4", "a1", {3: 15, 5: 63, 7: 253, 10: 1553, 15: 9305}),
    ],
)
def test_node_counts_on_the_papers_data(name, root, sizes, shared):
    if name == "connect-4":
        reading = read_table(shared("uci/connect-4.csv.gz"), target="class")
    else:
        reading = load_dataset(name)
    dataset = rows_of(reading.table, reading.target)
    trees = {height: grow(dataset, Options(height)) for height in sizes}
    assert {height: len(tree) for height, tree in trees.items()} == sizes
    assert dataset.domain.schema.name(trees[3].feature[0]) == root
    assert q_tree(trees[7].cut(trees[7].depth >= 5), trees[5]) == 1


@pytest.mark.parametrize(("name", "target"), [("adult", "marital-status"), ("flights", "carrier")])
def test_every_split_is_proven_on_wide_columns(name, target, shared):
    reading = read_table(shared(f"more/{name}.csv.gz"), target=target)
    tree = grow(rows_of(reading.table, target), Options())
    assert len(tree) > 1000
    assert tree.proven.all()


def test_a_heuristic_split_is_marked_and_announced():
    X, y = reference.mixed_table(2, 2000)
    with pytest.warns(UserWarning, match="heuristic"):
        model = TreeClassifier(3, criterion="gini").fit(X[["wide"]], y)
    assert not model.tree_.proven[0]
    dataset = rows_of_table(columns_of(X[["wide"]]), y, Options())
    assert grow(dataset, Options(3)).proven.all()
    assert not grow(dataset, replace(Options(3), exact_limit=3)).proven[0]


@pytest.mark.parametrize(
    "values",
    [(1e-9, 2e-9), (1_700_000_000, 1_700_000_001), (1.0, np.nextafter(1.0, 2)), (1e308, 1.7e308)],
)
def test_a_threshold_separates_close_values(values):
    model = TreeClassifier().fit(np.array(values)[:, None], [0, 1])
    assert values[0] < model.tree_.threshold[0] <= values[1]
    assert model.predict(np.array(values)[:, None]).tolist() == [0, 1]


def test_a_split_that_changes_no_label_is_still_made():
    X = pd.DataFrame({"v": ["a"] * 10 + ["b"] * 10})
    model = TreeClassifier().fit(X, [1] * 4 + [0] * 16)
    assert model.predict_proba(X.iloc[[0, -1]])[:, 1].tolist() == [0.4, 0.0]


def test_rare_values_are_not_pooled():
    X = pd.DataFrame({"v": [f"v{n:03}" for n in range(45)] * 3})
    y = [n % 3 for n in range(45)] * 3
    model = TreeClassifier().fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (3, 1)
    assert model.tree_.proven.all()
