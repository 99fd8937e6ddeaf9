"""Inputs near the stated limits: whole commands' time and memory, and how soon Ctrl-C acts."""

import gzip
import io
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import distdt
from distdt.hardness import Formula
from scripts.benchmarks.harness import DISTDT, Row, duration, once, process_cost


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for part in _searches, _classes, _outputs, _refusals, _stops:
            yield from part(Path(scratch), np.random.default_rng(0))


def _wide_table(rng: np.random.Generator, n_classes: int) -> pd.DataFrame:
    columns = {name: np.char.add("v", rng.integers(500, size=50_000).astype(str)) for name in "abc"}
    return pd.DataFrame(columns).assign(y=rng.integers(n_classes, size=50_000))


def _fit(folder: Path, table: pd.DataFrame, *options: object) -> list[object]:
    table.to_parquet(folder / "table.parquet")
    stored = "--out", folder / "run", "--overwrite"
    return [*DISTDT, "fit", folder / "table.parquet", "--target", "y", *stored, *options]


def _searches(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    command = _fit(folder, _wide_table(rng, 15), "--workers", 1)
    process_cost(command)
    base, _ = process_cost(command)
    for n_classes in 20, 21:
        taken, _ = process_cost(_fit(folder, _wide_table(rng, n_classes), "--workers", 1))
        work = f"Fit 50,000 rows of noise, 3 columns of 500 values, {n_classes} classes: time"
        yield Row(work, "15 classes", taken / base, None, f"{duration(taken)} / {duration(base)}")
    counts = rng.integers(5, size=(65_535, 40))
    distdt.best_split(counts[:9])
    taken, base = (once(lambda n=n: distdt.best_split(counts[:, :n])) for n in (20, 40))
    work = "One split of 65,535 values and 20 classes: time"
    yield Row(work, "40 classes", taken / base, None, f"{duration(taken)} / {duration(base)}")
    table = _wide_table(rng, 15)
    taken, base = (process_cost(_fit(folder, table, *it))[0] for it in (["--workers", 10_000], []))
    detail = f"{duration(taken)} / {duration(base)}"
    yield Row("Fit with --workers 10000: time", "the default", taken / base, None, detail)


def _classes(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for n_rows, n_classes in (100_000, 1000), (30_000, 10_000):
        X, costs = pd.DataFrame(rng.random((n_rows, 3)), columns=[*"abc"]), []
        X[:1].to_csv(folder / "row.csv", index=False)
        for labels in n_classes, 3:
            fit = _fit(folder, X.assign(y=np.arange(n_rows) % labels), "--categorical", "y")
            predict = [*DISTDT, "predict", folder / "run", folder / "row.csv"]
            costs.append([process_cost(fit), process_cost(predict)])
        for step, (taken, peak), (_, base) in zip(("Fit", "Predict a row of"), *costs, strict=True):
            detail = f"{peak / 1e6:.0f} MB in {duration(taken)} / {base / 1e6:.0f} MB"
            work = f"{step} {n_rows:,} rows and {n_classes:,} classes: peak memory"
            yield Row(work, "3 classes", peak / base, None, detail)


def _outputs(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    for n_values, length in (65_535, 0), (7000, 10_000):
        values = [f"v{n}{'.' * length}" for n in range(n_values)]
        table = pd.DataFrame({"x": values, "y": rng.integers(2, size=n_values)})
        command = map(str, _fit(folder, table, "--categorical", "x"))
        printed = len(subprocess.run(list(command), capture_output=True, check=True).stdout)
        process_cost([*DISTDT, "report", folder / "run"])
        work = f"A split of {n_values:,} values" + " of 10 kB" * bool(length)
        yield Row(f"{work}: the summary", "", printed / 1e3, unit="kB")
        yield Row(f"{work}: the report", "", (folder / "run.html").stat().st_size / 1e6, unit="MB")


def _refusals(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    import openpyxl

    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["Z1048576"] = "y", " "
    workbook.save(content := io.BytesIO())
    files = {
        "a workbook with a space in Z1048576": ("t.xlsx", content.getvalue()),
        "a .gz that unpacks to 16 GiB": ("t.csv.gz", gzip.compress(b"1,a\n" * 2**22) * 1024),
    }
    for work, (name, data) in files.items():
        (folder / name).write_bytes(data)
        taken, peak = process_cost([*DISTDT, "fit", folder / name, "--target", "y"], status=2)
        yield Row(f"Refuse {work}", "", taken, None, f"{peak / 1e6:.0f} MB", "s")


def _stops(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    triples = np.array([rng.choice(600, 3, replace=False) + 1 for _ in range(2600)])
    formula = Formula.of_triples(600, triples * rng.choice([-1, 1], triples.shape))
    (folder / "hard.cnf").write_text(formula.to_dimacs())
    reduce = [*DISTDT, "reduce", folder / "hard.cnf"]
    taken, base = (process_cost([*reduce, *it])[0] for it in (["--time-limit", 2], ["--no-solve"]))
    yield Row(
        "reduce --time-limit 2 on a hard formula", "--no-solve", taken - base, None, "", "s more"
    )

    table = _wide_table(rng, 30)
    narrow = table.assign(**{name: rng.integers(20, size=len(table)) for name in "abc"})
    circuits = "--categorical", "all", "--solver", "qaoa", "--layers", 1000, "--variational"
    for work, command in {
        "an exact search": lambda: _fit(folder, table, "--exact-limit", 40),
        "an exact search on one thread": lambda: _fit(
            folder, table, "--exact-limit", 40, "--workers", 1
        ),
        "variational circuits": lambda: _fit(folder, narrow, *circuits),
        "the SAT solver": lambda: reduce,
        "a large reduction": lambda: [*DISTDT, "reduce", "--planted", 600_000],
    }.items():
        _ctrl_c_seconds(command())  # in which it may still be compiling
        yield Row(f"Ctrl-C in {work}", "", _ctrl_c_seconds(command()), 2, unit="s", at_most=True)


def _ctrl_c_seconds(command: list[object]) -> float:
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
        time.sleep(8)
        process.send_signal(signal.SIGINT)
        taken = once(process.wait)
    assert process.returncode == 130, command
    return taken
