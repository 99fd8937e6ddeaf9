"""The entry points in jobs/, under a real `ray job submit`."""

import json
import runpy
import shutil

import pytest

from distdt.runs import open_run
from scripts.workloads import result_of
from tests.ray_fixtures import ROOT, submit

# A job costs seconds before it starts, so one job runs them all, going on after a refusal.
RUN_ALL = """
import json, runpy, sys
for command, *arguments in json.load(open("commands.json")):
    sys.argv = [f"jobs/{command}.py", *arguments]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        print("Status", stop.code, flush=True)
print("Imported", sys.modules["distdt"].__file__)
"""


@pytest.fixture
def checkout(tmp_path):
    for folder in ("distdt", "jobs"):
        shutil.copytree(ROOT / folder, tmp_path / "checkout" / folder)
    return tmp_path / "checkout"


def test_a_job_gives_the_local_result_and_loses_nothing(ray_cluster, workloads, checkout, tmp_path):
    (checkout / ".gitignore").write_text("ignored.csv\n")
    (checkout / "ignored.csv").write_text("x,y\n1,a\n2,b\n")
    commands = [
        *([*work.arguments, "--out", str(tmp_path / name)] for name, work in workloads.items()),
        [*workloads["fit"].arguments, "--out", "relative"],
        ["fit", "ignored.csv", "--target", "y"],
    ]
    (checkout / "commands.json").write_text(json.dumps(commands))
    (checkout / "all.py").write_text(RUN_ALL)

    job = submit(ray_cluster, "all.py", working_dir=checkout)
    assert job.returncode == 0, job.stdout
    statuses = [line[-1] for line in job.stdout.splitlines() if line.startswith("Status")]
    assert statuses == ["0"] * len(workloads) + ["2", "2"], job.stdout
    assert f"Imported {ray_cluster.folder}" in job.stdout  # the uploaded copy
    assert "Compiling" not in job.stdout
    for name, work in workloads.items():
        assert result_of(tmp_path / name) == work.expected
        assert "ray" in open_run(tmp_path / name).versions
    assert "relative would be written to Ray's temporary copy" in job.stdout
    assert "ignored.csv does not exist. `ray job submit` uploads only" in job.stdout


@pytest.mark.parametrize("path", sorted((ROOT / "jobs").glob("*.py")), ids=lambda path: path.name)
def test_each_entry_point_runs_its_command(path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [str(path), "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(path), run_name="__main__")
    assert "Usage:" in capsys.readouterr().out


def test_a_private_ray_gives_the_local_result(workloads, cli, tmp_path):
    arguments, expected = workloads["qaoa"]
    assert cli(*arguments, "--engine", "ray", "--workers", 2, "--out", tmp_path).status == 0
    assert result_of(tmp_path) == expected
