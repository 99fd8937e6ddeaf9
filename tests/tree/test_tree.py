import json

import numpy as np
import pandas as pd
import pytest

from distdt import InputError, TreeClassifier, q_tree
from distdt.tree.parsing import from_table
from distdt.tree.table import to_table
from tests.cart import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*never saw")


def fitted(seed, **options):
    columns, y = reference.tie_heavy_table(seed)
    return TreeClassifier(**options).fit(reference.frame_of(columns), y), columns


@pytest.mark.parametrize("branching", ["binary", "multiway"])
def test_routing_follows_the_documented_rule(branching):
    for seed in range(60):
        model, columns = fitted(seed, branching=branching)
        visits = model.decision_path(reference.frame_of(columns)).toarray().sum(axis=0)
        assert visits.tolist() == model.tree_.n_rows.tolist()

        rng = np.random.default_rng(seed)
        fresh = {}
        for name, cells in columns.items():
            choices = [*cells, None, *(["new"] if name.startswith("c") else [-9.0, 0.125, 9.0])]
            fresh[name] = [choices[place] for place in rng.integers(0, len(choices), 61)]
        rows = [dict(zip(fresh, row, strict=True)) for row in zip(*fresh.values(), strict=True)]
        expected = [reference.walk(model.tree_, row) for row in rows]
        assert model.apply(reference.frame_of(fresh)).tolist() == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_routes_alike_in_any_layout(dtype):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((700, 5)) < 0.1, np.nan, rng.normal(size=(700, 5))).astype(dtype)
    model = TreeClassifier().fit(X[:300], rng.integers(0, 3, 300))
    rows = [{f"x{n}": None if v != v else v for n, v in enumerate(row)} for row in X.tolist()]
    expected = [reference.walk(model.tree_, row) for row in rows]
    for same in X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], pd.DataFrame(X):
        assert model.apply(same).tolist() == expected


def test_routing_at_nodes_that_saw_few_of_many_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.integers(0, 300, 3000), "c": rng.integers(0, 2000, 3000).astype(str)}
    )
    y = np.where(rng.random(3000) < 0.8, X["x"] % 30, rng.integers(0, 30, 3000))
    with pytest.warns(UserWarning, match="heuristic"):
        model = TreeClassifier(exact_limit=6).fit(X, y)
    fresh = pd.concat([X[:100], X.assign(c=X["c"].to_numpy()[::-1])[:100]])
    expected = [reference.walk(model.tree_, row) for row in fresh.to_dict("records")]
    assert model.apply(fresh).tolist() == expected


def by_position(tree):
    """What each path of child numbers holds."""
    rows, paths, held = to_table(tree).to_pylist(), {0: ()}, {}
    for row in rows:
        children = [child for child in rows if child["parent"] == row["node"]]
        paths |= {child["node"]: (*paths[row["node"]], k) for k, child in enumerate(children)}
        branches = [(child["categories"], child["takes_missing"]) for child in children]
        test = row["feature"], row["threshold"], branches
        held[paths[row["node"]]] = test if children else row["label"]
    return held


def test_q_tree_follows_its_definition():
    values = set()
    for seed in range(60):
        first, columns = fitted(seed, max_depth=4)
        y = reference.tie_heavy_table(seed)[1]
        options = {"branching": "multiway"} if seed % 4 == 0 else {"max_depth": 3 + seed % 3}
        second = TreeClassifier(**options).fit(reference.frame_of(columns)[1:], y[1:])
        ours, theirs = by_position(first.tree_), by_position(second.tree_)
        same = [
            path
            for path in ours
            if all(ours[path[:n]] == theirs.get(path[:n]) for n in range(len(path) + 1))
        ]
        expected = len(same) / len(ours.keys() | theirs.keys())
        assert q_tree(first.tree_, second.tree_) == q_tree(second.tree_, first.tree_) == expected
        values.add(expected)
    assert len(values) > 10
    assert {0, 1} <= values


def test_a_tree_survives_its_table():
    for seed in range(20):
        tree = fitted(seed)[0].tree_
        assert to_table(from_table(to_table(tree))).equals(to_table(tree), check_metadata=True)


def test_a_newer_format_is_refused():
    table = to_table(fitted(0)[0].tree_)
    newer = json.loads(table.schema.metadata[b"distdt"]) | {"format_version": 99}
    with pytest.raises(InputError, match="version 99"):
        from_table(table.replace_schema_metadata({"distdt": json.dumps(newer)}))
