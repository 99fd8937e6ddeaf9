import numpy as np
import pytest

from distdt import InputError, TreeClassifier, load
from distdt.engine import open_engine
from distdt.tree.table import to_table


@pytest.mark.parametrize("scale", [1, 1e-320, 1e297])
def test_light_rows_keep_their_proportions_beside_a_heavy_one(scale, tmp_path):
    X, weights = [[0], [0], [0], [1]], np.array([5, 1, 1, 1e10]) * scale
    TreeClassifier().fit(X, [*"abbb"], weights).save(tmp_path / "run")
    model = load(tmp_path / "run")
    assert model.predict([[0]]) == ["a"]
    assert model.predict_proba([[0]])[0] == pytest.approx([5 / 7, 2 / 7], rel=1e-12)


def test_the_greatest_weights_do_not_overflow():
    model = TreeClassifier().fit([[0]] * 3, [*"abb"], [1e308] * 3)
    assert model.predict_proba([[0]])[0] == pytest.approx([1 / 3, 2 / 3])
    with pytest.raises(InputError, match="too wide a range"):
        TreeClassifier().fit([[0]] * 2, [*"ab"], [1e308, 1e-320])


@pytest.mark.parametrize("seed", range(4))
def test_a_subtree_of_light_rows_is_the_tree_of_those_rows(seed):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.random((300, 3)), rng.integers(3, size=300), rng.integers(1, 30, 300)
    alone = TreeClassifier(max_depth=4).fit(X, y, weights)
    heavy = np.array([[9.0, 0.5, 0.5], [5.0, 0.5, 0.5]])
    together = TreeClassifier(max_depth=6).fit(
        np.r_[heavy, X], np.r_[3, 4, y], np.r_[1e30, 1e15, weights]
    )
    assert together.predict_proba(X)[:, :3] == pytest.approx(alone.predict_proba(X), rel=1e-12)


def test_wild_weights_give_one_tree_in_any_order_and_on_threads():
    rng = np.random.default_rng(0)
    X, y, weights = (
        rng.random((20_000, 3)),
        rng.integers(3, size=20_000),
        rng.lognormal(0, 9, 20_000),
    )
    model, order = TreeClassifier(max_depth=12).fit(X, y, weights), rng.permutation(20_000)
    with open_engine("local", 2) as engine:
        other = TreeClassifier(max_depth=12, engine=engine).fit(X[order], y[order], weights[order])
    assert to_table(other.tree_).equals(to_table(model.tree_))
    sums = np.zeros((len(model.tree_), 3))
    np.add.at(sums, (leaves := model.apply(X), y), weights)
    assert model.predict_proba(X) == pytest.approx(sums[leaves] / sums[leaves].sum(1)[:, None])
