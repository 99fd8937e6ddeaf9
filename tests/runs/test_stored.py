"""Runs that earlier versions wrote, one folder for each format version. Never rewrite them."""

from pathlib import Path

import pandas as pd
import pytest

import distdt
from distdt.runs import open_run
from distdt.runs.manifest import FORMAT_VERSION

STORED = Path(__file__).with_name("stored")
VERSIONS = [STORED / str(version) for version in range(1, FORMAT_VERSION + 1)]
KINDS = ["fit", "compare", "identify", "reduce", "minimize", "tune", "sweep"]

pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@pytest.mark.parametrize("kind", KINDS)
def test_every_file_opens(folder, kind):
    run = open_run(folder / kind)
    assert run.kind == kind
    assert all(map(run.bytes, run.file_names))
    assert run.metrics.num_rows > 0
    for name in [None] * run.has("tree") + run.tree_names:
        assert len(run.tree(name)) >= 3


def test_they_still_answer(folder):
    rows = pd.DataFrame({"colour": ["red", "blue", "red", "green"], "size": [1.5, 2.5, 3.5, None]})
    assert distdt.load(folder / "fit").predict(rows).tolist() == list("abba")
    assert distdt.load(folder / "sweep", "1-rows-qaoa").predict(rows).tolist() == list("abba")
    assert distdt.load(folder / "identify").cost == 8
    assert distdt.load(folder / "reduce", "cascade").cost == 338
    assert distdt.QAOA(angles=folder / "tune").layers == 1
