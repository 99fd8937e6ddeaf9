import signal
import subprocess
import sys

import pytest

import distdt
from distdt.cart.options import Options
from distdt.data.datasets import load_dataset
from distdt.experiments.sweep import classification, read_sweep
from distdt.fit import fit
from distdt.runs import open_run
from scripts.workloads import result_of
from tests.cart.fitting import grow, rows_of
from tests.ray_fixtures import ROOT, wait_until

ROWS = "colour;size;y\n" + "".join(f"c{n % 5};{n % 3},5;k{n % 5 % 2}\n" for n in range(30))
FILE = '{ path = "rows.csv", target = "y", decimal = "," }'


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "rows.csv").write_text(ROWS)
        (tmp_path / "grid.toml").write_text(text)
        return tmp_path / "grid.toml"

    return write


@pytest.fixture
def grown(monkeypatch):
    """The settings of each tree that is grown."""
    calls = []
    monkeypatch.setattr(
        classification,
        "fit",
        lambda data, settings, **more: calls.append(settings) or fit(data, settings, **more),
    )
    return calls


def test_a_grid_does_shared_work_once_and_matches_direct_calls(cli, config, grown, tmp_path):
    grid = """
        [[classification]]
        data = "car"
        height = [3, 5]
        solver = ["exact", "qaoa", "uniform"]
        layers = [1, 5]
        shots = 2
        noise = 0
        seed = [0, 1]
    """
    assert cli("sweep", config(grid), "--out", tmp_path / "run").status == 0
    run = open_run(tmp_path / "run")
    metrics = run.metrics.to_pandas()
    assert metrics["solver"].value_counts().to_dict() == {"exact": 2, "qaoa": 8, "uniform": 4}
    assert len(grown) == 14
    assert sorted(run.tree_names) == list(metrics["tree"])

    car = rows_of(load_dataset("car").table, "class")
    for row in metrics.query("solver == 'qaoa'").itertuples():
        solver = distdt.QAOA(layers=int(row.layers), shots=2)
        tree = grow(car, Options(row.height, solver=solver, seed=row.seed))
        assert distdt.q_tree(run.tree(row.tree), tree) == 1
        assert row.q_tree == distdt.q_tree(grow(car, Options(row.height)), tree)
    assert metrics["q_tree"].min() < 1


def test_one_sweep_holds_every_kind_of_grid(cli, config, tmp_path):
    (tmp_path / "items.csv").write_text("item,a,b,c\nw,1,1,0\nx,1,0,1\ny,0,0,1\nz,0,0,0\n")
    (tmp_path / "small.cnf").write_text("p cnf 3 2\n1 2 3 0\n-1 2 -3 0\n")
    grids = f"""
        [[classification]]
        data = {FILE}
        solver = "qaoa"
        noise = 0.01
        height = 1

        [[identification]]
        table = "items.csv"
        method = ["greedy", "optimal"]
        time_limit = [10, 20]

        [[reduction]]
        planted = 3
        seed = [0, 1]

        [[reduction]]
        formula = "small.cnf"
    """
    assert cli("sweep", config(grids), "--out", tmp_path / "run").status == 0
    metrics = open_run(tmp_path / "run").metrics.to_pydict()
    assert metrics["dataset"] == ["rows"] * 2 + ["items"] * 3 + ["planted-3"] * 2 + ["small"]
    assert metrics["backend"][:2] == [None, "aer"]
    assert metrics["cost"][:5] == [None, None, 8, 8, 8]
    assert metrics["cascade_cost"][5:7] == [338, 338]
    assert metrics["satisfiable"][7] is True


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[classification]]\ndata = "car"\nhieght = 3', "Did you mean 'height'?"),
        ('[[clasification]]\ndata = "car"', "Did you mean 'classification'?"),
        ('[[classification]]\ndata = { path = "rows.csv", traget = "y" }', "mean 'target'?"),
        ('[[classification]]\ndata = { path = "rows.csv" }', "'target' is missing"),
        ('[[classification]]\ndata = { path = "absent.csv", target = "y" }', "does not exist"),
        ('[[classification]]\ndata = "rows.csv"', "path = "),
        ("[[classification]]\nheight = 3", "'data' is missing"),
        ('[[classification]]\ndata = "car"\nheight = []', "empty list"),
        ('[[classification]]\ndata = "car"\nheight = "3"', "must be a whole number"),
        ('[[classification]]\ndata = "car"\nheight = true', "must be a whole number"),
        ('[[classification]]\ndata = "car"\nsolver = "quantum"', "solver must be"),
        ('[[classification]]\ndata = "car"\nsolver = "qaoa"\nshots = 0', "shots must be"),
        ('[[classification]]\ndata = "car"\nshots = 8', "shots is for"),
        ('[[identification]]\ntable = "rows.csv"\nmethod = "best"', "method must be"),
        (f"[[classification]]\ndata = [{FILE}, {FILE.replace('y', 'size')}]", "Two inputs"),
        (f"[classification]\nseed = {[0] * 400}\nheight = {[0] * 400}", "limit of 100,000"),
        ("[[reduction]]\nplanted = 4", "multiple of 3"),
        ("[[reduction]]\nplanted = 3\nunsatisfiable = 9", "exactly one"),
        ("classification = 3", "not a table"),
        ("[[classification]", "Cannot read"),
        ("", "has no cells"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_is_refused_before_any_work(cli, config, grown, tmp_path, text, message):
    status, out, err = cli("sweep", config(text), "--out", tmp_path / "run")
    assert (status, out, grown) == (2, "", [])
    assert message in err
    assert not (tmp_path / "run").exists()


def test_a_failed_cell_is_recorded_and_alone_is_tried_again(cli, config, grown, tmp_path):
    solver = 'solver = "qaoa"\nwide = "refuse"\nmax_qubits = [3, 5]'
    grid = config(f"[[classification]]\ndata = {FILE}\n{solver}")
    status, _, err = cli("sweep", grid, "--out", tmp_path / "run")
    assert status == 1
    assert "1 of 3 cells failed" in err
    exact, failed, passed = open_run(tmp_path / "run").metrics.to_pylist()
    assert "'colour' has 5 values" in failed["error"]
    assert (exact["error"], passed["error"], passed["q_tree"]) == (None, None, 1)

    grown.clear()
    assert cli("sweep", grid, "--out", tmp_path / "run", "--overwrite").status == 1
    assert [settings.solver.max_qubits for settings in grown] == [3]

    grown.clear()
    (tmp_path / "rows.csv").write_text(ROWS + "c0;0,5;k1\n")
    assert "other input" in cli("sweep", grid, "--out", tmp_path / "run", "--overwrite").err
    assert len(grown) == 3


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_sweep_is_unfinished_and_resumes(cli, config, grown, tmp_path, stop, status):
    grid = (
        f'[[classification]]\ndata = "nursery"\nsolver = "qaoa"\nshots = 2\nseed = {[*range(50)]}'
    )
    arguments = ["sweep", config(grid), "--workers", "1", "--out"]
    assert cli(*arguments, tmp_path / "whole").status == 0
    n_cells, out = len(grown), tmp_path / "killed"
    with subprocess.Popen([sys.executable, "-m", "distdt", *arguments, out], cwd=ROOT) as driver:
        wait_until(lambda: len(list(out.glob("_distdt/checkpoints/*/*"))) >= 10)
        driver.send_signal(stop)
    assert driver.returncode == status
    assert not (out / "run.json").exists()
    assert "unfinished" in cli("show", out).err

    grown.clear()
    assert cli(*arguments, out).status == 0
    assert 10 <= open_run(out).details["resumed"] == n_cells - len(grown)
    assert result_of(out) == result_of(tmp_path / "whole")


def test_a_search_cut_short_by_ctrl_c_is_no_result(cli, config, tmp_path, monkeypatch):
    def interrupted(*_):
        signal.raise_signal(signal.SIGINT)
        yield 0.0

    monkeypatch.setattr("distdt.identification.refine._passes", interrupted)
    table = ROOT / "tests/identification/data/greedy_trap_12.csv"
    grid = config(f'[[identification]]\ntable = "{table}"\nmethod = "optimal"')
    assert cli("sweep", grid, "--workers", 1, "--out", tmp_path / "run").status == 130
    assert not (tmp_path / "run" / "run.json").exists()


@pytest.mark.parametrize("path", sorted((ROOT / "jobs").glob("*.toml")), ids=lambda path: path.name)
def test_the_shipped_sweeps_are_valid(path):
    assert len(read_sweep(path).cells) > 1
