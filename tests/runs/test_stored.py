"""Runs that earlier versions wrote, one folder for each format version. Never rewrite them.

Those in `studies` have options that take some finding, and were grown on its rows.csv.
"""

import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

import distdt
from distdt.runs import open_run
from distdt.runs.manifest import FORMAT_VERSION
from tests.runs.answering import answers

HERE = Path(__file__).parent
VERSIONS = [f"stored/{version}" for version in range(1, FORMAT_VERSION + 1)]
KINDS = ["fit", "compare", "identify", "reduce", "minimize", "tune", "sweep"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("folder", VERSIONS)
def test_every_file_opens(folder, kind, cli, tmp_path):
    run = open_run(HERE / folder / kind)
    assert run.kind == kind
    assert all(map(run.bytes, run.file_names))
    assert run.metrics.num_rows > 0
    assert cli("report", HERE / folder / kind, "--out", tmp_path / "page.html").status == 0
    if kind == "tune":
        assert distdt.QAOA(angles=HERE / folder / kind).layers == 1


@pytest.mark.parametrize("folder", [*VERSIONS, "studies/1"])
def test_they_answer_exactly_as_they_did(folder):
    expected = (HERE / "answers" / f"{folder.replace('/', '-')}.json").read_text()
    assert answers(HERE / folder) == json.loads(expected)


@pytest.mark.parametrize("kind", ["compare", "sweep"])
def test_a_tree_of_a_study_in_version_1_has_the_parameters_that_grew_it(kind):
    rows, run = pd.read_csv(HERE / "studies/rows.csv"), open_run(HERE / "studies/1" / kind)
    for row in run.metrics.to_pylist():
        loaded = distdt.load(run.location, row["tree"])
        if row.get("angles"):
            with pytest.raises(distdt.InputError, match="does not store its angles"):
                clone(loaded).fit(rows.drop(columns="y"), rows["y"])
        else:
            again = clone(loaded).fit(rows.drop(columns="y"), rows["y"])
            assert distdt.q_tree(again.tree_, loaded.tree_) == 1


def test_a_model_of_version_1_keeps_all_when_it_is_saved_again(tmp_path):
    loaded = distdt.load(HERE / "studies/1/python")
    assert (loaded.class_weight, loaded.categorical_features) == ({0: 1, 1: 2.5}, [0])
    distdt.load(HERE / "studies/1/fit").save(tmp_path / "run")
    before, after = open_run(HERE / "studies/1/fit"), open_run(tmp_path / "run")
    assert before.details.items() <= after.details.items()
    for name in "pruning", "confusion":
        assert after.table(name) == before.table(name)
