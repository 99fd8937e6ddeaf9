import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import distdt
from distdt import InputError, TreeClassifier, q_tree
from tests.cart.reference import mixed_table


@parametrize_with_checks([TreeClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_works_inside_scikit_learns_tools():
    X, y = load_iris(return_X_y=True)
    assert make_pipeline(StandardScaler(), TreeClassifier(3)).fit(X, y).score(X, y) > 0.95
    assert BaggingClassifier(TreeClassifier(), random_state=0).fit(X, y).score(X, y) > 0.95
    X, y = mixed_table(0, 3000)
    search = GridSearchCV(TreeClassifier(), {"max_depth": [1, 6]}, cv=3).fit(X, y)
    assert search.best_params_ == {"max_depth": 6}


def test_every_kind_of_table_gives_one_tree():
    X, y = mixed_table(0, 400)
    expected = TreeClassifier().fit(X, y)
    table = pa.Table.from_pandas(X)
    shuffled_categories = pd.CategoricalDtype(["unused", *X["wide"].dropna().unique()])
    for other, target in [
        (
            X.astype({"narrow": "category", "wide": shuffled_categories}),
            pd.Series(y, dtype="category"),
        ),
        (X.astype(object), list(y)),
        (X.convert_dtypes(), pd.Series(y)),
        (pa.concat_tables([table[:100], table[100:]]), pa.array(y)),
        (pl.from_arrow(table), pl.Series(y)),
        (pl.from_arrow(table).cast({"wide": pl.Categorical}), pl.Series(y, dtype=pl.Categorical)),
    ]:
        model = TreeClassifier().fit(other, target)
        assert q_tree(model.tree_, expected.tree_) == 1
        assert model.predict(other).tolist() == expected.predict(X).tolist()
    by_position = TreeClassifier().fit(X.to_numpy(), y)
    assert by_position.apply(X.to_numpy()).tolist() == expected.apply(X).tolist()


def test_sparse_input_equals_dense():
    X = sparse.random(200, 6, density=0.3, format="csr", rng=0)
    y = np.arange(200) % 3
    assert q_tree(TreeClassifier().fit(X, y).tree_, TreeClassifier().fit(X.toarray(), y).tree_) == 1


def test_dates_are_ordered_whatever_their_unit():
    days = pd.Series(pd.date_range("2024-01-01", periods=10))
    model = TreeClassifier().fit(pd.DataFrame({"day": days}), days > "2024-01-04")
    assert len(model.tree_) == 3
    for same in (days.dt.date, days.dt.as_unit("ns"), days.dt.tz_localize("UTC")):
        assert model.predict(pd.DataFrame({"day": same})).tolist() == [False] * 4 + [True] * 6


@pytest.mark.parametrize("named", [["zip"], [0], "all", [True]])
def test_numbers_can_be_categories_sorted_by_value(named):
    X = pd.DataFrame({"zip": [10, 9, 100, 2]})
    model = TreeClassifier(categorical_features=named).fit(X, [0, 1, 1, 0])
    assert model.tree_.to_frame()["categories"].map(list).tolist() == [
        [],
        ["2", "10"],
        ["9", "100"],
    ]
    assert model.predict(X.astype(float)).tolist() == [0, 1, 1, 0]
    assert model.predict(X.astype(str)).tolist() == [0, 1, 1, 0]


def test_an_unseen_category_follows_the_largest_child_and_is_reported_once():
    model = TreeClassifier().fit(pd.DataFrame({"c": ["red", "red", "blue"]}), ["r", "r", "b"])
    with pytest.warns(UserWarning, match="2 rows hold a category") as caught:
        predicted = model.predict(pd.DataFrame({"c": ["blue", "teal", None]}))
    assert (predicted.tolist(), len(caught)) == (["b", "r", "r"], 1)


def test_columns_go_by_name():
    X, y = mixed_table(0, 300)
    model = TreeClassifier().fit(X.assign(unused=1), y)
    assert model.predict(X[X.columns[::-1]].assign(extra="?")).tolist() == model.predict(X).tolist()
    with pytest.raises(InputError, match="'wide'"):
        model.predict(X.drop(columns="wide"))


def test_paths_and_importances():
    X, y = load_iris(return_X_y=True)
    X = X + np.random.default_rng(0).normal(0, 0.3, X.shape)
    model = TreeClassifier(2, criterion="gini").fit(X, y)
    peer = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    assert model.feature_importances_ == pytest.approx(peer.feature_importances_)
    paths = model.decision_path(X).toarray()
    assert paths.sum(axis=0).tolist() == model.tree_.n_rows.tolist()
    assert paths[np.arange(150), model.apply(X)].all()


def test_weights_are_exact_and_free_of_row_order():
    X, y = mixed_table(3, 2000)
    weights = np.random.default_rng(0).random(2000)
    model = TreeClassifier(6).fit(X, y, weights)
    assert model.tree_.weight[0] * model.tree_.weight_unit == pytest.approx(weights.sum())
    for same in (
        TreeClassifier(6).fit(X[::-1], y[::-1], weights[::-1]),
        TreeClassifier(6).fit(X, y, weights * 2.0**80),
    ):
        assert np.array_equal(same.tree_.class_counts, model.tree_.class_counts)
    balanced = TreeClassifier(0, class_weight="balanced").fit(X, y)
    assert balanced.predict_proba(X[:1])[0] == pytest.approx([0.25] * 4, abs=1e-5)


@pytest.mark.parametrize(
    "y", [[3, 10, 3], [True, False, True], ["020", "20", "020"], [1.0, 2.0, 1.0]]
)
def test_a_saved_model_keeps_its_labels_types_and_options(y, tmp_path):
    X = pd.DataFrame({"c": ["a", "b", "a"]})
    model = TreeClassifier(4, solver=distdt.QAOA(shots=99), random_state=5).fit(X, y)
    model.save(tmp_path / "run")
    for copy in (distdt.load(tmp_path / "run"), pickle.loads(pickle.dumps(model))):
        assert [(type(label), label) for label in copy.predict(X).tolist()] == [
            (type(v), v) for v in y
        ]
        assert copy.get_params() == model.get_params()
    with pytest.raises(InputError, match="overwrite"):
        model.save(tmp_path / "run")


def test_a_chain_2999_deep(tmp_path):
    X, y = np.arange(3000)[:, None], np.arange(3000) % 2
    TreeClassifier().fit(X, y).save(tmp_path / "run")
    model = distdt.load(tmp_path / "run")
    assert (model.get_depth(), model.score(X, y)) == (2999, 1)
    assert len(distdt.draw(model.tree_).splitlines()) >= 5998


def test_a_notebook_draws_the_fitted_tree():
    model = TreeClassifier(2)
    assert "image/svg+xml" not in model._repr_mimebundle_()
    assert model.fit(*mixed_table(0, 99))._repr_mimebundle_()["image/svg+xml"].startswith("<svg")


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, [[1], [2]], [0.5, 1.5], "continuous"),
        ({}, [[1], [2]], ["a", None], "missing"),
        ({}, [[1], [np.inf]], [0, 1], "'x0' holds infinity"),
        ({}, [[1], [2]], [0], "2 rows, but y has 1"),
        ({}, np.zeros((10_001, 1)), range(10_001), "10,001 classes"),
        ({"categorical_features": "all"}, np.arange(70_000)[:, None], np.zeros(70_000), "65,535"),
        ({}, pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], "Two columns are named 'a'"),
        ({}, pa.table({"a": [[1], [2]]}), [0, 1], "'a' cannot be used"),
        ({"categorical_features": ["b"]}, [[1]], [0], "'b', which is not a column"),
        ({"solver": "quantum"}, [[1]], [0], "solver must be one of"),
        ({"max_depth": -1}, [[1]], [0], "max_depth"),
        ({"max_bins": 1}, [[1]], [0], "max_bins"),
        ({"ccp_alpha": "auto"}, [[1]], [0], "ccp_alpha"),
    ],
)
def test_bad_input_is_refused_by_name(options, X, y, message):
    with warnings.catch_warnings(action="error"), pytest.raises(InputError, match=message):
        TreeClassifier(**options).fit(X, y)


def test_columns_named_by_numbers_go_by_name():
    X = pd.DataFrame({2023: [1, 2, 3, 4], 2024: [4, 3, 2, 1]})
    assert TreeClassifier().fit(X, list("aabb")).predict(X[[2024, 2023]]).tolist() == list("aabb")


@pytest.mark.parametrize(
    "cells", [pd.period_range("2024-01", periods=4, freq="M"), pd.arrays.SparseArray([0, 0, 1, 2])]
)
def test_periods_and_sparse_columns_are_ordered(cells):
    model = TreeClassifier().fit(pd.DataFrame({"x": cells}), list("aabb"))
    assert (len(model.tree_), np.isfinite(model.tree_.threshold[0])) == (3, True)


@pytest.mark.parametrize("class_weight", ["balanced", {1: 5}])
def test_a_loaded_model_refits_to_the_same_tree(class_weight, tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(6, size=(200, 3)), (rng.random(200) < 0.2).astype(int)
    model = TreeClassifier(3, class_weight=class_weight, categorical_features=[1], cv=4).fit(X, y)
    model.save(tmp_path / "run")
    loaded = distdt.load(tmp_path / "run")
    assert (q_tree(loaded.fit(X, y).tree_, model.tree_), loaded.cv) == (1, 4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_infinity_is_refused_by_column(form):
    X = np.zeros((20, 4))
    X[3, 0], X[0, 2] = 1, -np.inf
    with pytest.raises(InputError, match="'x2' holds infinity"):
        TreeClassifier().fit(form(X), np.arange(20) % 2)
