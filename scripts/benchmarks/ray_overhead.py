"""What Ray costs before any work: a private instance, a task, and a job."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cluster.local import LocalCluster
from distdt.engine import open_engine
from scripts.benchmarks.harness import ROOT, Row, duration, once, process_cost, seconds

N_TASKS = 500


class Plain:
    def run(self, number: int) -> int:
        return abs(number)


def rows() -> Iterator[Row]:
    fit = ["jobs/fit.py", "distdt/data/datasets/car.parquet", "--target", "class"]
    os.environ["PYTHONPATH"] = str(ROOT)
    threads = process_cost([sys.executable, *fit])[0]
    private = process_cost([sys.executable, *fit, "--engine", "ray", "--workers", 1])[0]
    yield _extra("`fit` on Car, a private Ray", "the same on threads", private, threads)

    with LocalCluster(head_cpus=1) as cluster, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(cluster.environment)
        yield _round_trips(cluster)

        def job(*entrypoint: str) -> float:
            command = [str(Path(sys.executable).with_name("ray")), "job", "submit", "--address"]
            command += [cluster.jobs_address, "--working-dir", ".", "--", sys.executable]
            return once(
                lambda: subprocess.run(
                    [*command, *entrypoint], cwd=ROOT, capture_output=True, check=True
                )
            )

        ours, empty = job(*fit, "--out", f"{scratch}/run"), job("-c", "pass")
        yield _extra("`fit` on Car by `ray job submit`", "a job that does nothing", ours, empty)


def _round_trips(cluster: LocalCluster) -> Row:
    import ray

    with open_engine("ray", 1, cluster.address) as engine:
        plain = ray.remote(num_cpus=0)(Plain).remote()
        ours = seconds(lambda: list(engine.map(abs, range(N_TASKS))))
        theirs = seconds(lambda: [ray.get(plain.run.remote(n)) for n in range(N_TASKS)])
    return Row.speedup("An empty task", "a bare actor call", ours / N_TASKS, theirs / N_TASKS)


def _extra(work: str, against: str, ours: float, theirs: float) -> Row:
    return Row(
        work, against, ours - theirs, None, f"{duration(ours)} / {duration(theirs)}", "s more"
    )
