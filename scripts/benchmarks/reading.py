"""Reading users' files, checks and inference included, against pandas. Both use every core."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from distdt.data.reading import read_table
from distdt.data.writing import write_table
from scripts.benchmarks.harness import Row, seconds

_ROWS = 100_000


def rows() -> Iterator[Row]:
    pa.set_cpu_count(os.cpu_count())  # pandas parses on every core, and has no switch for it
    with tempfile.TemporaryDirectory() as folder:
        yield from _rows(Path(folder))


def _rows(folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    words = np.array([f"value {n}" for n in range(30)])
    target = {"y": rng.choice(words[:5], _ROWS)}
    numbers = pd.DataFrame({f"x{n}": rng.normal(size=_ROWS).round(6) for n in range(20)} | target)
    text = pd.DataFrame({f"c{n}": rng.choice(words, _ROWS) for n in range(20)} | target)
    wide = pd.DataFrame(rng.normal(size=(200, 2000)).round(3)).add_prefix("x").assign(y="a")
    path = folder / "table.csv"

    def compare(work: str, frame: pd.DataFrame, path: Path, **style: str) -> Row:
        write_table([pa.Table.from_pandas(frame)], path)
        if style:
            path.write_text(path.read_text().translate(str.maketrans(",.", ";,")))
        theirs = pd.read_csv if path.suffix == ".csv" else pd.read_parquet
        return Row.speedup(
            f"Read {work}",
            f"pandas.{theirs.__name__}",
            seconds(partial(read_table, path, target="y"), budget=0.5),
            seconds(partial(theirs, path, **style), budget=0.5),
        )

    yield compare("CSV, 100,000 x 20 numbers", numbers, path)
    yield compare("CSV, the same with decimal commas", numbers, path, sep=";", decimal=",")
    yield compare("CSV, 100,000 x 20 words", text, path)
    yield compare("CSV, 200 x 2,000 numbers", wide, path)
    yield compare("Parquet, 100,000 x 20 words", text, folder / "table.parquet")

    predictions = pd.concat([numbers[["y", "x0", "x1"]], numbers[["y", "x0", "x1"]]])
    table = pa.Table.from_pandas(predictions, preserve_index=False)
    yield Row.speedup(
        "Write CSV, 200,000 labels with two probabilities",
        "DataFrame.to_csv",
        seconds(partial(write_table, [table], path), budget=0.5),
        seconds(partial(predictions.to_csv, path, index=False), budget=0.5),
    )
