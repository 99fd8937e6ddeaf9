"""`show` and `report`, and the options for reading a table."""

import pytest

from distdt.drawing import FORMATS, draw
from distdt.runs import RunWriter
from tests.drawing.trees import awkward, woods


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    assert cli("fit", tmp_path / "t.csv", "--target", "y", "--out", tmp_path / "run").status == 0
    return tmp_path / "run"


@pytest.mark.parametrize("format", FORMATS)
def test_show_prints_the_chosen_tree(cli, tmp_path, format):
    with RunWriter(tmp_path / "run", kind="sweep") as run:
        run.write_tree(woods(), "woods")
        run.write_tree(awkward(), "awkward")
    outcome = cli("show", tmp_path / "run", "--tree", "woods", "--format", format, "--depth", 1)
    assert outcome.out == draw(woods(), format, depth=1) + "\n"
    outcome = cli("show", tmp_path / "run", "--format", format)
    assert (outcome.status, outcome.out) == (2, "")
    assert "--tree" in outcome.err


def test_a_report_goes_beside_its_run_and_replaces_only_a_report(cli, run):
    page = run.with_name("run.html")
    assert cli("report", f"{run}/").out == cli("report", run).out == f"{page}\n"
    page.write_text("mine")
    assert "is not a report" in cli("report", run).err
    assert page.read_text() == "mine"
    assert cli("report", run, "--overwrite").status == 0
    assert "Predicting y" in page.read_text("utf-8")


def test_reading_options_reach_the_reader_and_its_findings_are_printed(cli, tmp_path):
    (tmp_path / "t.txt").write_bytes("é\t1,500\t-\t7\t[b]\né\t2,500\tx\t8\tc\n".encode("cp1252"))
    outcome = cli(
        "fit", tmp_path / "t.txt", "--target", 5, "--no-header", "--encoding", "cp1252",
        "--separator", "\\t", "--decimal", ",", "--missing", "-", "--drop", "column_1",
        "--categorical", "column_4",
    )  # fmt: skip
    assert [" ".join(line.split()) for line in outcome.err.splitlines() if "column_" in line] == [
        "column_1 left out --drop",
        "column_2 number 1.5 to 2.5 (decimal comma)",
        "column_3 category 1 1 value: x",
        "column_4 category 2 values: 7, 8",
        "column_5 target 2 values: [b], c",
    ]
