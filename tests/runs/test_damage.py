"""A run whose checksums are right can still hold nonsense, and none of it reaches a kernel."""

import hashlib
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import distdt
from distdt.tree.table import to_table
from tests.conftest import ROOT
from tests.drawing.trees import mixed_table
from tests.runs.test_reading import edit_manifest


def rewrite(run, name, change):
    pq.write_table(change(pq.read_table(run / name)), run / name)
    files = json.loads((run / "run.json").read_text())["files"]
    edit_manifest(run, files=files | {name: hashlib.sha256((run / name).read_bytes()).hexdigest()})


def with_cell(name, row, value):
    def change(table):
        cells = table[name].to_pylist()
        cells[row] = value(cells[row]) if callable(value) else value
        return table.set_column(
            table.column_names.index(name), name, pa.array(cells, table[name].type)
        )

    return change


def with_metadata(**changes):
    def change(table):
        metadata = json.loads(table.schema.metadata[b"distdt"]) | changes
        return table.replace_schema_metadata({"distdt": json.dumps(metadata)})

    return change


@pytest.fixture
def run(tmp_path):
    X = pa.table({"c": [*"uuvvww"], "x": [1, 2, 3, 4, 5, 6]})
    distdt.TreeClassifier().fit(X, [*"aabcbb"]).save(tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.parametrize(
    "change",
    [
        *(with_cell("feature_index", 0, value) for value in (2, 10**9, -5, None, 1)),
        *(with_cell("parent", -1, value) for value in (99, None, 0, -3)),
        *(with_cell("label_index", 1, value) for value in (3, None)),
        *(with_cell("category_codes", 1, value) for value in ([3], [-1], [], [None])),
        *(with_cell("class_counts", 1, value) for value in ([3, -1, 0], [2, 0], [9, 0, 0], None)),
        with_cell("threshold", 0, 1.5),
        with_cell("n_rows", 1, -1),
        *(lambda table, n=n: table[:n] for n in (0, 1, 2, 3, 6)),
        lambda table: table.drop_columns("takes_missing"),
        lambda table: table.replace_schema_metadata(),
        with_metadata(classes=["a"]),
        with_metadata(schema=[]),
        with_metadata(schema=None),
        with_metadata(weight_unit=-1),
    ],
)
def test_a_damaged_tree_is_refused(run, change):
    rewrite(run, "tree.parquet", change)
    with pytest.raises(distdt.InputError, match=r"damaged: tree\.parquet"):
        distdt.load(run)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("items.parquet", lambda table: table[:-1]),
        ("items.parquet", with_cell("weight", 0, -1)),
        ("tests.parquet", lambda table: table[:1]),
        ("tree.parquet", with_cell("item_indexes", -1, [10**6])),
    ],
)
@pytest.mark.parametrize("kind", ["identify", "reduce"])
def test_a_damaged_key_is_refused(tmp_path, kind, name, change):
    shutil.copytree(ROOT / "tests/runs/stored/1" / kind, tmp_path / "run")
    rewrite(tmp_path / "run", name, change)
    with pytest.raises(distdt.InputError, match="damaged"):
        distdt.load(tmp_path / "run")


def test_a_tree_with_a_negative_count_is_never_stored(tmp_path):
    model = distdt.TreeClassifier().fit([[0], [1]], [0, 1])
    model.tree_.counts.counts[-1] = -8016
    with pytest.raises(RuntimeError, match="negative count"):
        model.save(tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_weights_and_notations_come_back(tmp_path):
    table, weights = mixed_table(0, 200, 6), np.random.default_rng(0).random(200)
    model = distdt.TreeClassifier(4).fit(table.drop_columns("y"), table["y"], weights)
    model.save(tmp_path / "run")
    loaded = distdt.load(tmp_path / "run")
    assert to_table(loaded.tree_).equals(to_table(model.tree_), check_metadata=True)
    assert np.array_equal(loaded.predict_proba(table), model.predict_proba(table))
