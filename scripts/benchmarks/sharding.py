"""A fit on row shards: 50 million generated rows shaped like Connect-4, at depth 15.

It needs about 1 GB of temporary disk and several minutes. DISTDT_BENCHMARK_ROWS changes the size.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from scripts.benchmarks.harness import ROOT, Row, duration

N_ROWS = int(os.environ.get("DISTDT_BENCHMARK_ROWS", 50_000_000))
N_FILES, DEPTH = 100, 15
ROW_BYTES = 43  # encoded: a byte for each cell, and one for the class


def write_boards(path: Path, n_rows: int, seed: int) -> None:
    """Low squares are filled more often; the class follows a noisy sum over the squares."""
    rng, worth = np.random.default_rng(seed), np.random.default_rng(0).normal(size=42)
    columns, lead = {}, rng.normal(size=n_rows).astype(np.float32)
    for square in range(42):
        draws, filled = rng.integers(0, 256, n_rows, np.uint8), int(100 * 0.55 ** (square % 6)) + 1
        codes = (draws < filled).view(np.int8) + (draws < 2 * filled).view(np.int8)
        lead += np.array([0, -1, 1], np.float32)[codes] * worth[square]
        name = f"{'abcdefg'[square // 6]}{square % 6 + 1}"
        columns[name] = pa.DictionaryArray.from_arrays(codes, ["b", "o", "x"])
    outcome = np.digitize(lead, [-2, -1]).astype(np.int8)
    columns["class"] = pa.DictionaryArray.from_arrays(outcome, ["loss", "draw", "win"])
    pq.write_table(pa.table(columns), path, store_schema=False)


def peak_memory(_: object = None) -> tuple[int, int]:
    """This process, and its peak resident bytes. Polling from outside would slow the workers."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return os.getpid(), 1024 * int(status["VmHWM"].split()[0])


def drive(data: str, kind: str, workers: str) -> None:
    """The driver's process: fit, and print what was measured.

    Start-up is left out: the workers load their libraries and kernels on four files first.
    """
    from distdt.cart.options import Options
    from distdt.cart.rows.sharded import ShardedPartition
    from distdt.data.reading import ReadOptions, read_table
    from distdt.engine import open_engine
    from distdt.fit import fit, rows_of_files, rows_of_reading

    count, rounds, options = ShardedPartition.count, [], Options(DEPTH)

    def timed_count(self: ShardedPartition, nodes: np.ndarray) -> np.ndarray:
        start = time.perf_counter()
        total = count(self, nodes)
        rounds.append((time.perf_counter() - start, total.nbytes))
        return total

    with open_engine("ray" if kind == "ray" else "local", int(workers)) as engine:
        with rows_of_files(
            [f"{data}/[0-3].parquet"], "class", ReadOptions(), options, engine
        ) as few:
            fit(few, options)
        ShardedPartition.count = timed_count
        start = time.perf_counter()
        if kind == "whole":
            rows = rows_of_reading(read_table(data, target="class"), options, engine)
            read = load = time.perf_counter() - start
            tree = fit(rows, options).tree
        else:
            with rows_of_files([data], "class", ReadOptions(), options, engine) as rows:
                read = time.perf_counter() - start
                rows.fingerprint()
                load = time.perf_counter() - start - read
                tree = fit(rows, options).tree
        seconds = time.perf_counter() - start
        peaks = dict(engine.map(peak_memory, range(8), keys=range(8)))
    answer = int(tree.n_rows @ np.arange(len(tree)))
    memory = {"peak": peak_memory()[1], "workers_peak": sum(peaks.values())}
    times = {"seconds": seconds, "read": read, "load": load, "rounds": rounds}
    print(json.dumps(times | {"tree": answer} | memory))


def measure(data: Path, kind: str, workers: int) -> dict[str, Any]:
    command = [sys.executable, "-m", __name__, str(data), kind, str(workers)]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder, tenth = Path(name, "all"), Path(name, "tenth")
        folder.mkdir()
        tenth.mkdir()
        for number in range(N_FILES):
            write_boards(folder / f"{number}.parquet", N_ROWS // N_FILES, number + 1)
            if number < N_FILES // 10:
                (tenth / f"{number}.parquet").hardlink_to(folder / f"{number}.parquet")
        small, small_threads = measure(tenth, "ray", 2), measure(tenth, "local", 2)
        two, one = measure(folder, "ray", 2), measure(folder, "ray", 1)
        threads, whole = measure(folder, "local", 2), measure(tenth, "whole", 2)
    assert two["tree"] == one["tree"] == threads["tree"]
    assert small["tree"] == small_threads["tree"] == whole["tree"]

    work, part = (
        f"Shards, {N_ROWS:,} x 42, 2 Ray workers",
        f"Shards, {N_ROWS // 10:,} x 42, 2 Ray workers",
    )
    yield Row.speedup(work, "1 worker", two["seconds"], one["seconds"], 1.7)
    yield Row.speedup(work, "shards on 2 threads", two["seconds"], threads["seconds"])
    yield Row.speedup(part, "shards on 2 threads", small["seconds"], small_threads["seconds"])
    yield Row.speedup(part, "one table on 2 threads", small["seconds"], whole["seconds"])
    times = f"{duration(two['seconds'])} / {duration(small['seconds'])}"
    yield Row(
        work, "a tenth of the rows", two["seconds"] / small["seconds"], 12, times, at_most=True
    )
    yield Row("The driver's peak memory", "", two["peak"] / 1e9, 1, unit="GB", at_most=True)
    encoded, held = N_ROWS * ROW_BYTES, two["workers_peak"]
    sizes = f"{held / 1e9:.2f} GB / {encoded / 1e9:.2f} GB"
    yield Row(
        "The workers' peak memory", "the encoded data", held / encoded, 2, sizes, at_most=True
    )

    load, levels = one["load"], one["rounds"]
    counting = sum(seconds for seconds, _ in levels)
    rest = one["seconds"] - one["read"] - load - counting
    for stage, seconds in {
        "summarise": one["read"],
        "load": load,
        f"partition and count, in {len(levels)} rounds": counting,
        "choose splits, and finish small nodes": rest,
    }.items():
        yield Row(f"1 worker: {stage}", "", seconds, unit="s")
    sent = [n_bytes / 1e6 for _, n_bytes in levels]
    yield Row(
        "Counts that one shard sends",
        "",
        sum(sent),
        detail=f"at most {max(sent):.2f} MB a round",
        unit="MB",
    )


if __name__ == "__main__":
    drive(*sys.argv[1:])
