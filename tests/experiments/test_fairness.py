"""Solvers that are compared get the same problems, and the results say what differed."""

import json
import runpy
import tomllib

import pandas as pd
import pytest

import distdt
from distdt.runs import open_run
from tests.cart.reference import mixed_table
from tests.conftest import ROOT

SETTINGS = "height", "layers", "shots", "wide", "max_qubits"


@pytest.fixture
def sweep(cli, tmp_path):
    def run(grid, *arguments):
        X, y = mixed_table(0, 500)
        X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
        data = "data = { path = 't.csv', target = 'y' }"
        (tmp_path / "grid.toml").write_text(f"[[classification]]\n{data}\n{grid}")
        outcome = cli("sweep", tmp_path / "grid.toml", "--out", tmp_path / "run", *arguments)
        assert outcome.status == 0, outcome.err
        assert cli("report", tmp_path / "run", "--out", tmp_path / "page.html").status == 0
        return outcome.out, pd.read_parquet(tmp_path / "run" / "metrics.parquet")

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted(ROOT.parent.glob("shared/cases/*.toml")), ids=lambda p: p.stem
)
def test_a_sweep_agrees_with_compare_and_flatters_no_solver(path, cli, tmp_path):
    assert cli("sweep", path, "--out", tmp_path / "sweep").status == 0
    (grid,) = tomllib.loads(path.read_text())["classification"]
    rows = pd.read_parquet(tmp_path / "sweep" / "metrics.parquet").query("solver != 'exact'")
    assert rows["max_qubits"].nunique() == 1
    for noise, own in rows.groupby(rows["noise"].fillna("0")):
        first, data = own.iloc[0], grid["data"]
        options = {name.replace("_", "-"): first[name] for name in SETTINGS[1:]}
        options |= {"heights": first["height"], "seeds": len(grid["seed"]), "noise": noise}
        options |= {"qaoa-encoding": first["encoding"], "target": data["target"]}
        arguments = [f"--{name}={str(it).removesuffix('.0')}" for name, it in options.items()]
        arguments += [f"--drop={name}" for name in data["drop"]]
        run = tmp_path / f"compare-{noise}"
        outcome = cli(
            "compare", path.parent / data["path"], *arguments, "--no-evidence", "--out", run
        )
        assert outcome.status == 0, outcome.err
        compared = pd.read_parquet(run / "metrics.parquet").set_index(["solver", "seed"])
        for row in own.itertuples():
            expected = compared.loc[row.solver, row.seed]
            assert (row.q_tree, row.exact_splits) == (expected["q_tree"], expected["exact_splits"])
    ratios = rows.groupby(["solver", rows["noise"].fillna("0")])["approximation_ratio"].mean()
    assert ratios.idxmax() == ("qaoa", "0")


def test_noise_narrows_every_cell_of_its_grid_and_the_summary_shows_what_differs(sweep):
    grid = "height = 1\nsolver = ['qaoa', 'hill']\nnoise = [0, 0.01]\nshots = 2\nlayers = 1"
    out, rows = sweep(f"{grid}\nencoding = 'quadratic'\nwide = 'exact'")
    assert rows["max_qubits"].dropna().tolist() == [10] * 3
    assert all(word in out for word in ("none", "cx=0.01", "max_qubits 10", "exact_splits"))


def test_a_cell_measures_what_a_paper_needs(sweep):
    solvers = "solver = ['qaoa', 'uniform', 'hill', 'anneal']\nshots = 4\nmax_qubits = 6"
    _, rows = sweep(
        f"height = 3\n{solvers}\nprune = 'cv'\nfolds = 2\ntest_size = 0.3\nseed = [1, 2]"
    )
    assert rows["solver"].value_counts().tolist() == [2] * 5  # each seed has its own exact tree
    assert rows[["cv_accuracy", "test_accuracy"]].stack().between(0.2, 1).all()
    sampled = rows.query("solver != 'exact' and seed == 1").set_index("solver")
    assert sampled["approximation_ratio"].between(0.5, 1).all()
    assert sampled["approximation_ratio"].idxmin() == sampled["found_best"].idxmin() == "uniform"
    assert sampled.loc["qaoa", "p_best"] > sampled.loc["uniform", "p_best"] > 0
    a_run = sampled["evaluations"] / sampled["runs"]
    assert a_run.drop("qaoa").to_dict() == {"uniform": 4, "hill": 20, "anneal": 20}
    assert 24 < a_run["qaoa"] <= 24 + 32
    assert sampled.loc["qaoa", ["qubits", "cx"]].tolist() == [6, 5 * 62]


def test_angles_may_be_given_in_the_file_and_are_stored_themselves(sweep, tmp_path):
    (tmp_path / "angles.json").write_text('{"gammas": [0.5], "betas": [0.25]}')
    angles = "angles = ['angles.json', { gammas = [0.75], betas = [0.5] }]"
    out, rows = sweep(f"height = 1\nsolver = 'qaoa'\nmax_qubits = 4\n{angles}")
    assert [json.loads(it)[0]["gammas"] for it in rows["angles"].dropna()] == [[0.5], [0.75]]
    assert ("set 1" in out, "set 2" in out) == (True, True)


OWN = """
from dataclasses import dataclass
import distdt

@dataclass(frozen=True, kw_only=True)
class Few(distdt.SampledSolver):
    name = "few"
    tries: int = 1

    def candidates(self, counts, random):
        return random.integers(2 ** len(counts), size=self.tries)
"""


@pytest.mark.parametrize("engine", ["local", pytest.param("ray", marks=pytest.mark.slow)])
def test_a_users_solver_works_in_a_sweep_and_its_trees_load(sweep, engine, tmp_path, request):
    (tmp_path / "mine.py").write_text(OWN)
    is_ray = engine == "ray"
    where = ["--address", request.getfixturevalue("ray_cluster").address] if is_ray else []
    solvers = "solver = ['mine.py:Few', { class = 'mine.py:Few', tries = 50 }]"
    out, rows = sweep(f"height = 3\n{solvers}", *where)
    assert rows["solver"].tolist() == ["exact", "few", "few"]
    assert rows["approximation_ratio"][1] < rows["approximation_ratio"][2]
    assert '"tries": 50' in out
    (tmp_path / "mine.py").unlink()
    X, y = mixed_table(0, 500)
    loaded = distdt.load(tmp_path / "run", rows["tree"][2])
    assert loaded.score(X, y) == pytest.approx(rows["accuracy"][2])
    with pytest.raises(distdt.InputError, match="does not store its few solver"):
        loaded.fit(X, y)


def test_identification_takes_test_costs(cli, tmp_path):
    (tmp_path / "items.csv").write_text("item,a,b\nx,1,1\ny,0,0\n")
    (tmp_path / "costs.csv").write_text("test,cost\na,7\nb,3\n")
    table = "{ path = 'items.csv', test_costs = 'costs.csv' }"
    (tmp_path / "grid.toml").write_text(f"[[identification]]\ntable = {table}")
    assert cli("sweep", tmp_path / "grid.toml", "--out", tmp_path / "run").status == 0
    assert open_run(tmp_path / "run").metrics["cost"].to_pylist() == [6]


def test_the_papers_sweep_runs_the_papers_circuit():
    grids = tomllib.loads((ROOT / "jobs" / "paper.toml").read_text())["classification"]
    assert {grid["mixer"] for grid in grids} == {"plain"}


def test_time_to_solution_finds_the_known_growth_of_guessing(tmp_path, monkeypatch):
    arguments = "--values", "6,8,10", "--layers", "5", "--tables", "10", "--out", tmp_path / "run"
    monkeypatch.setattr("sys.argv", ["job", *map(str, arguments)])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "jobs" / "time_to_solution.py"), run_name="__main__")
    fits = open_run(tmp_path / "run").metrics.to_pandas().set_index("method")
    assert fits.loc["uniform", ["base", "at_widest"]].tolist() == pytest.approx([2, 512])
    assert (fits["low"] <= fits["high"]).all()
    assert 1 < fits["base"]["QAOA, p = 5, minimum finding"] < fits["base"]["QAOA, p = 5"] < 2
    assert 10 < fits["at_widest"]["exact"] < 1024
