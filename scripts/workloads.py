"""One command of each kind on generated data, for checks that a result never varies."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from distdt.runs import open_run

WORKLOADS = ("fit", "shards", "qaoa", "identify", "sweep")
N_SHARDS = 4


def misleading_shard(shard: int, n_rows: int) -> pa.Table:
    """Alone, a shard is explained by `decoy`, whose sense flips from one shard to the next.

    Each also has a range of `level`, a category and a class that the others lack.
    """
    random = np.random.default_rng(shard)
    noise = {f"noise{number}": random.integers(3, size=n_rows) for number in range(8)}
    signal, level = random.integers(6, size=n_rows), random.integers(40, size=n_rows)
    y = (signal % 2 + (random.random(n_rows) < 0.15 + level / 200)) % 2
    decoy = np.where(random.random(n_rows) < 0.9, (y + shard) % 2, random.integers(2, size=n_rows))
    classes = np.where(random.random(n_rows) < 0.02, 2, y)
    return pa.table(
        {
            "decoy": pa.array(["no", "yes"]).take(decoy),
            "signal": pa.array([*"abcde", f"only{shard}"]).take(signal),
            "level": pa.array(level + shard / 4, mask=random.random(n_rows) < 0.03),
            **{name: pa.array(list("uvw")).take(codes) for name, codes in noise.items()},
            "y": pa.array(["even", "odd", f"rare{shard}"]).take(classes),
        }
    )


def prepare(workload: str, folder: Path, scale: float = 1.0) -> list[str]:
    """Write the input, and return the arguments. At scale 1 the work takes a few seconds."""
    folder = folder / workload
    folder.mkdir()
    random = np.random.default_rng(0)
    if workload in ("fit", "shards"):
        shards = [misleading_shard(shard, int(1_200_000 * scale)) for shard in range(N_SHARDS)]
        for number, shard in enumerate(shards):
            pq.write_table(shard, folder / f"part{number}.parquet")
        mode = "--shard" if workload == "shards" else "--no-shard"
        return ["fit", str(folder), "--target", "y", "--max-depth", "17", mode]
    if workload == "qaoa":
        n_rows, values = int(40_000 * scale) + 500, pa.array(list("abcdefghijklmnop"))
        columns = {name: values.take(random.integers(16, size=n_rows)) for name in "ABCDEFGHIJ"}
        columns["y"] = values.take(random.integers(4, size=n_rows))
        pq.write_table(pa.table(columns), folder / "wide.parquet")
        options = ["--solver", "qaoa", "--shots", "16", "--max-depth", "12"]
        return ["fit", str(folder / "wide.parquet"), "--target", "y", *options]
    if workload == "identify":
        n_items = int(1_500 * scale) + 100
        tests = {f"t{number}": (random.random(n_items) < 0.12) * 1 for number in range(64)}
        items = pa.table({"item": [f"i{number}" for number in range(n_items)], **tests})
        pyarrow.csv.write_csv(items, folder / "items.csv")
        return ["identify", str(folder / "items.csv"), "--method", "refine"]
    (folder / "items.csv").write_text("item,a,b,c\nw,1,1,0\nx,1,0,1\ny,0,0,1\nz,0,0,0\n")
    (folder / "grid.toml").write_text(
        '[[classification]]\ndata = ["car", "nursery"]\nheight = [4, 8]\n'
        f'solver = ["qaoa", "uniform"]\nshots = [2, 8]\nseed = {list(range(int(24 * scale) + 1))}\n'
        '[[identification]]\ntable = "items.csv"\n[[reduction]]\nplanted = [9, 30]\n'
    )
    return ["sweep", str(folder / "grid.toml")]


def result_of(location: Path | str) -> tuple[dict[str, bytes], list[dict[str, object]]]:
    """The bytes of every tree, and the metrics but for the time."""
    run = open_run(location)
    trees = {name: run.bytes(name) for name in run.file_names if name.startswith("tree")}
    return trees, run.metrics.drop_columns("seconds").to_pylist()
