"""Runs as the command line meets them: on S3, and damaged."""

import pytest

from distdt.runs.folder import Folder

ROWS = b"colour,y\nred,a\nblue,b\nred,a\nblue,b\n"


@pytest.fixture
def rows(tmp_path):
    (tmp_path / "rows.csv").write_bytes(ROWS)
    return tmp_path / "rows.csv"


def test_input_and_run_can_both_be_on_s3(cli, s3):
    Folder(s3("input")).write("rows.csv", ROWS)
    fitted = cli("fit", s3("input/rows.csv"), "--target", "y", "--out", s3("fitted"))
    assert fitted.status == 0
    assert cli("predict", s3("fitted"), s3("input/rows.csv")).out.split() == ["prediction", *"abab"]
    stored = Folder(s3("fitted")).read("run.json").decode()
    assert "test-secret" not in fitted.out + fitted.err + stored


@pytest.mark.parametrize("name", ["tree.parquet", "run.json"])
def test_a_damaged_run_gives_one_message(cli, rows, tmp_path, name):
    run = tmp_path / "run"
    assert cli("fit", rows, "--target", "y", "--out", run).status == 0
    (run / name).write_bytes((run / name).read_bytes()[:-20])
    for command in (["show", run], ["predict", run, rows], ["evaluate", run, rows]):
        status, out, err = cli(*command)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert "damaged" in err


def test_bad_input_leaves_the_earlier_run_as_it_was(cli, rows, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}

    out = ["--out", tmp_path / "run", "--overwrite"]
    assert cli("fit", rows, "--target", "y", *out).status == 0
    before = contents()
    assert cli("fit", rows, "--target", "absent", *out).status == 2
    assert cli("fit", tmp_path / "absent.csv", "--target", "y", *out).status == 2
    assert contents() == before
