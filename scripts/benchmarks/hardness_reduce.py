"""`distdt reduce --planted N`: generate, reduce, grow the greedy tree and the cascade, and save."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from distdt.experiments.reductions import HardInstance
from distdt.identification import identify
from distdt.runs import RunWriter
from scripts.benchmarks.harness import DISTDT, Row, duration, once, process_cost


def reduce(n_variables: int) -> None:
    with TemporaryDirectory() as folder, RunWriter(folder, kind="reduce") as run:
        hard = HardInstance.planted(n_variables, 0)
        hard.store(run, identify(hard.instance), hard.cascade())


def rows() -> Iterator[Row]:
    reduce(30)
    work = "`reduce --planted 30000` (480,000 x 1,640,000)"
    with TemporaryDirectory() as folder:
        elapsed, peak = process_cost([*DISTDT, "reduce", "--planted", 30000, "--out", folder])
    yield Row(f"{work}, whole process", "a minute", elapsed, 60, unit="s", at_most=True)
    yield Row(f"{work}, peak memory", "", peak / 1e9, 2, unit="GB", at_most=True)
    small, large = (min(once(lambda n=n: reduce(n)) for _ in range(2)) for n in (3000, 30000))
    detail = f"{duration(large)} / {duration(small)}"
    yield Row(
        f"{work}, start-up aside", "a tenth of the size", large / small, 15, detail, at_most=True
    )
