import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import distdt
from distdt.data.datasets import load_dataset
from tests.cart.reference import mixed_table


@pytest.fixture
def data(tmp_path):
    X, y = mixed_table(0, 1500)
    X.assign(kind=y).to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.fixture
def run(cli, data, tmp_path):
    assert (
        cli("fit", data, "--target", "kind", "--max-depth", 5, "--out", tmp_path / "run").status
        == 0
    )
    return tmp_path / "run"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_line_and_the_estimator_agree(cli, data, run):
    frame = pd.read_csv(data)
    model = distdt.TreeClassifier(5).fit(frame.drop(columns="kind"), frame["kind"])
    assert distdt.q_tree(model.tree_, distdt.load(run).tree_) == 1
    assert cli("predict", run, data).out.split() == ["prediction", *model.predict(frame)]
    accuracy = model.score(frame, frame["kind"])
    assert f"Accuracy: {accuracy:.4f} on 1,500 rows" in cli("evaluate", run, data).out
    assert pd.read_parquet(run / "metrics.parquet")["accuracy"].tolist() == [accuracy]

    assert (
        cli("predict", run, data, "--probabilities", "--out", run.parent / "p.parquet").status == 0
    )
    written = pd.read_parquet(run.parent / "p.parquet")
    assert written.iloc[:, 1:].to_numpy() == pytest.approx(model.predict_proba(frame))


def test_pruning_and_testing_are_stored(cli, data, tmp_path):
    options = "--prune", "cv", "--test-size", 0.2, "--out", tmp_path / "run"
    result = cli("fit", data, "--target", "KIND", *options)
    metrics, path, confusion = (
        pd.read_parquet(tmp_path / "run" / f"{name}.parquet")
        for name in ("metrics", "pruning", "confusion")
    )
    assert path["leaves"][path["chosen"]].tolist() == metrics["leaves"].tolist()
    right = confusion["rows"][confusion["true"] == confusion["predicted"]].sum()
    assert metrics["test_accuracy"].tolist() == [right / 300]
    assert f"Test accuracy: {right / 300:.4f} on 300 rows" in result.out


def test_a_data_set_streams_in_order(cli, data, run, tmp_path):
    frame = pd.read_csv(data)
    (tmp_path / "parts").mkdir()
    for number in range(12):
        part = frame[125 * number : 125 * (number + 1)]
        part.to_parquet(tmp_path / "parts" / f"part-{number}.parquet", index=False)
    for command in "predict", "evaluate":
        assert cli(command, run, tmp_path / "parts").out == cli(command, run, data).out
    options = "--target", "kind", "--max-depth", 5
    assert cli("fit", tmp_path / "parts", *options).out == cli("fit", data, *options).out


def test_predicting_from_files_unlike_the_training_file(cli, tmp_path):
    def written(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    rows = "2,1,020\n3,1,=1+1\n5more,1,20\n"
    cli("fit", written("doors,unused,y\n" + rows * 3), "--target", "y", "--out", tmp_path / "run")
    result = cli("predict", tmp_path / "run", written("extra,doors\nx,3\nx,2\nx,7\n"))
    assert result.out.split()[:3] == ["prediction", "'=1+1", "020"]
    assert result.err.count("1 row holds a category that training never saw") == 1
    result = cli("predict", tmp_path / "run", written("unused,y\n1,20\n"))
    assert (result.status, "'doors'" in result.err) == (2, True)
    result = cli("evaluate", tmp_path / "run", written("doors,y\n2,020\n2,other\n3,\n"))
    assert "Accuracy: 0.5000 on 2 rows" in result.out
    assert "lack of a target: 1" in result.err


@pytest.mark.parametrize(
    ("option", "key", "cells"),
    [
        ("--missing=-999", "missing = [-999]", ["1", "2", "-999"]),
        ("--decimal=,", 'decimal = ","', ["1", "2", "1.500"]),
        ("--date-format=%d/%m/%Y", 'date_format = "%d/%m/%Y"', ["01/03/2024"] * 2 + ["02/01/2024"]),
    ],
)
@pytest.mark.parametrize("command", ["fit", "compare", "sweep"])
def test_cells_mean_at_prediction_what_they_did_in_training(
    cli, option, key, cells, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": cells, "y": list("aab")}).to_csv("t.csv", index=False)
    Path("grid.toml").write_text(
        f'[[classification]]\ndata = {{ path = "t.csv", target = "y", {key} }}'
    )
    arguments = ["grid.toml"] if command == "sweep" else ["t.csv", "--target", "y", option]
    assert cli(command, *arguments, "--out", "run").status == 0
    tree = ["--tree", "h3-exact"] if command == "compare" else []
    assert cli("predict", "run", "t.csv", *tree).out.split() == ["prediction", *"aab"]
    assert "Accuracy: 1.0000" in cli("evaluate", "run", "t.csv", "--target", "y", *tree).out


def test_predict_copies_columns_and_says_what_it_skipped(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("x,z,y\n1,1,a\n2,1,b\n2,2,c\n")
    cli("fit", "t.csv", "--target", "y", "--out", "run")
    Path("new.csv").write_text("Title\nid,x,z,prediction\n007,2.0,1,\n=A1,1,1,\n")
    result = cli("predict", "run", "new.csv", "--keep", "X,id")
    assert result.out.split() == ["id,x,prediction", "007,2.0,b", "'=A1,1,a"]
    assert "Skipped 1 row above the header" in result.err
    for name in "absent", "prediction":
        result = cli("predict", "run", "new.csv", "--keep", name)
        assert (result.status, result.out, repr(name) in result.err) == (2, "", True)
    Path("new.csv").write_text("id,other\n1,2\n")
    assert "tests: 'x', 'z'." in cli("predict", "run", "new.csv").err


def test_results_are_utf8_whatever_the_locale(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,雪\n2,雨\n", "utf-8")
    command = [sys.executable, "-m", "distdt", "fit", tmp_path / "t.csv", "--target", "y"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert (done.returncode, "雪" in done.stdout.decode()) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit absent.csv --target kind --out run --overwrite", "absent.csv does not exist"),
        ("fit data.csv --target colour --out run --overwrite", "colour"),
        ("fit empty.csv --target kind --out run --overwrite", "no data rows"),
        ("fit data.csv --target fine --out run --overwrite", "continuous"),
        ("fit data.csv --target kind --out run", "--overwrite"),
        ("fit data.csv --target kind --max-depth -1 --out run --overwrite", "--max-depth"),
        ("fit data.csv --target kind --prune much --out run --overwrite", "--prune"),
        ("fit data.csv --target kind --test-size 7 --out run --overwrite", "--test-size"),
        ("fit data.csv --target kind --solver qaoa --wide refuse --out run --overwrite", "'wide'"),
        ("predict absent data.csv", "absent does not exist"),
        ("predict run empty.csv", "no data rows"),
        ("predict run data.csv --out empty.csv", "--overwrite"),
        ("predict run data.csv --out ./data.csv --overwrite", "is an input"),
        ("predict run *.csv --out data.csv --overwrite", "is an input"),
        ("predict run data.csv --out run/tree.parquet --overwrite", "is an input"),
        ("report run --out run/run.json --overwrite", "is an input"),
        ("identify data.csv --paths data.csv --overwrite", "is an input"),
        ("identify data.csv --paths paths.xlsx --out key", "end its name in"),
        ("evaluate run data.csv --target colour", "colour"),
    ],
)
def test_bad_input_gives_one_message_and_changes_nothing(cli, run, arguments, cause, monkeypatch):
    monkeypatch.chdir(run.parent)
    (run.parent / "empty.csv").write_text("narrow,wide,fine,coarse,kind\n")
    before = contents(run.parent)
    result = cli(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert result.err.count("Error") == 1
    assert contents(run.parent) == before


def test_a_damaged_run_gives_one_message(cli, data, run):
    (run / "tree.parquet").write_bytes((run / "tree.parquet").read_bytes()[:-9])
    result = cli("predict", run, data)
    assert (result.status, "damaged" in result.err) == (2, True)


def test_reproduce_gives_the_papers_tables(cli, shared, tmp_path, monkeypatch):
    monkeypatch.setenv("DISTDT_DATA", str(shared("uci")))
    monkeypatch.chdir(tmp_path)
    assert cli("reproduce").status == 0
    metrics = pd.read_parquet("runs/reproduce/metrics.parquet")
    assert metrics["q_tree"].tolist() == [1.0] * 16
    sizes = [7, 19, 55, 9, 33, 101, 283, 15, 63, 243, 1205, 15, 63, 253, 1553, 9305]
    assert metrics["nodes"].tolist() == metrics["exact_nodes"].tolist() == sizes
    assert metrics["q_tree_uniform_4"].mean() < metrics["q_tree_qaoa_4"].mean()
    car = load_dataset("car").table.to_pandas()
    models = (
        distdt.TreeClassifier(7, solver=distdt.Uniform(shots=4), random_state=n) for n in range(10)
    )
    trees = (model.fit(car.drop(columns="class"), car["class"]).tree_ for model in models)
    exact = distdt.load("runs/reproduce", "car-h7-exact").tree_
    mean = sum(distdt.q_tree(exact, tree) for tree in trees) / 10
    assert (metrics["seeds"][2], metrics["q_tree_uniform_4"][2]) == (10, pytest.approx(mean))
    assert len(distdt.load("runs/reproduce", "car-h7-qaoa").tree_) == 55


def test_reproduce_without_connect4_says_how_to_add_it(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("DISTDT_DATA", raising=False)
    monkeypatch.setattr("distdt.data.datasets.connect4.find", lambda: None)
    monkeypatch.chdir(tmp_path)
    for folder in "reproduce", "reproduce-2":
        assert "--download" in cli("reproduce").err
        assert (
            json.loads((tmp_path / "runs" / folder / "run.json").read_text())["kind"] == "reproduce"
        )
    assert len(pd.read_parquet("runs/reproduce-2/metrics.parquet")) == 11


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [("--help", "numpy"), ("fit data.csv --target kind", "ray qiskit sklearn")],
)
def test_heavy_libraries_load_only_when_used(arguments, absent, data):
    command = [sys.executable, "-X", "importtime", "-m", "distdt", *arguments.split()]
    done = subprocess.run(command, cwd=data.parent, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & set(absent.split())
