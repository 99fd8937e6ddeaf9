"""Kill an actor, a node or the driver at seeded moments, and demand the single-process result.

    python -m scripts.faults                      # 30 trials: 5 workloads x 3 victims x 2
    python -m scripts.faults sweep --rounds 5 --seed 7

A moment is counted in CPU seconds that the actors have spent on tasks, so it falls within the work
however busy the machine is.
"""

import argparse
import itertools
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cluster.local import LocalCluster
from scripts.workloads import WORKLOADS, prepare, result_of

ROOT = Path(__file__).resolve().parent.parent
VICTIMS = ("actor", "node", "driver")
RUN_SECONDS = 300


@dataclass(frozen=True)
class Trial:
    moment: float  # of the kill; or all of the actors' time, if the run ended first
    struck: bool
    recovery: str  # as the driver told it
    identical: bool


class Drill:
    """One workload on a cluster whose last node may be killed. It is replaced when it has been."""

    def __init__(self, cluster: LocalCluster, arguments: list[str], folder: Path) -> None:
        self._cluster, self._arguments, self._folder = cluster, arguments, folder
        out = self._fresh_out()
        self._finish(self._start(out, "--workers", "1"))
        self._expected = result_of(out)

    def run(self, victim: str, moment: float) -> Trial:
        out, on_cluster = self._fresh_out(), ("--address", self._cluster.address)
        driver = self._start(out, *on_cluster)
        spent, actors = self._watch(driver, moment)
        if actors and victim == "actor":
            with suppress(psutil.NoSuchProcess):
                actors[0].kill()
        elif actors and victim == "node":
            self._cluster.kill(self._cluster.nodes[-1])
        elif actors:
            driver.kill()
            driver.communicate()
            driver = self._start(out, *on_cluster, "--overwrite")
        log = self._finish(driver)
        if actors and victim == "node":
            self._cluster.add_node()
        told = {"resumed": "Resuming from", "work moved": "A worker died"}
        recovery = next((word for word, sign in told.items() if sign in log), "")
        if not recovery:
            recovery = "began anew" if actors and victim == "driver" else "no work lost"
        return Trial(spent, bool(actors), recovery, result_of(out) == self._expected)

    def strike(self, victim: str, moment: float) -> Trial:
        """A trial in which the kill happens, earlier if the run would end before `moment`."""
        while not (trial := self.run(victim, moment)).struck and trial.identical:
            if not trial.moment:
                raise RuntimeError("The workload gave the actors nothing to do.")
            moment = trial.moment / 2
        return trial

    def _watch(
        self, driver: subprocess.Popen[str], moment: float
    ) -> tuple[float, list[psutil.Process]]:
        """Wait for the moment. Return the actors then at work: none, if the run ended first."""
        began: dict[int, float] = {}
        spent: dict[int, float] = {}
        deadline = time.monotonic() + RUN_SECONDS
        while driver.poll() is None and time.monotonic() < deadline:
            busy = []
            for node in self._cluster.nodes:
                for process in psutil.Process(node.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        if process.cmdline()[:1] == ["ray::_Actor.run"]:
                            seconds = sum(process.cpu_times()[:2])
                            spent[process.pid] = seconds - began.setdefault(process.pid, seconds)
                            busy.append(process)
            if busy and sum(spent.values()) >= moment:
                return sum(spent.values()), busy
            time.sleep(0.05)
        return sum(spent.values()), []

    def _fresh_out(self) -> str:
        return tempfile.mkdtemp(dir=self._folder)

    def _start(self, out: str, *options: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-m", "distdt", *self._arguments, "--out", out, *options],
            env={**os.environ, **self._cluster.environment},
            cwd=ROOT,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def _finish(self, driver: subprocess.Popen[str]) -> str:
        try:
            log = driver.communicate(timeout=RUN_SECONDS)[1]
        finally:
            driver.kill()
        if driver.returncode:
            raise RuntimeError(f"{' '.join(self._arguments)} failed:\n{log}")
        return log


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=2, help="trials for each victim (default: 2)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.workloads).difference(WORKLOADS):
        parser.error(f"no workload is called {unknown.pop()}")

    trials = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(1, jobs=False, environment={"PYTHONPATH": str(ROOT)}) as cluster,
    ):
        cluster.add_node()
        for workload in options.workloads or WORKLOADS:
            drill = Drill(cluster, prepare(workload, Path(scratch)), Path(scratch))
            calm = drill.run("actor", math.inf)
            if not calm.identical:
                sys.exit(f"{workload} differs on the cluster even without a fault.")
            moments = random.Random(f"{options.seed} {workload}")
            for turn, victim in itertools.product(range(options.rounds), VICTIMS):
                share = (turn + moments.random()) / options.rounds  # early and late alike
                trials.append(trial := drill.strike(victim, calm.moment * share))
                print(
                    f"{workload:8}  {victim:6} killed at {trial.moment / calm.moment:4.0%}  "
                    f"{trial.recovery:12}  {'identical' if trial.identical else 'DIFFERENT'}",
                    flush=True,
                )
    n_identical = sum(trial.identical for trial in trials)
    print(f"{n_identical} of {len(trials)} runs gave the single-process result.")
    sys.exit(n_identical < len(trials))


if __name__ == "__main__":
    main()
