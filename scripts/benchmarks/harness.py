"""What every benchmark area uses. An area is a module here with a `rows()` generator."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared" / "data"
DISTDT = (sys.executable, "-m", "distdt")


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    figure: float  # a ratio, unless `unit` says otherwise
    target: float | None = None
    detail: str = ""  # the measurements behind the figure
    unit: str = "x"
    at_most: bool = False  # the target is a ceiling

    @classmethod
    def speedup(
        cls, work: str, against: str, ours: float, theirs: float, target: float | None = None
    ) -> Self:
        """From two times in seconds."""
        return cls(work, against, theirs / ours, target, f"{duration(ours)} / {duration(theirs)}")

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.figure <= self.target if self.at_most else self.figure >= self.target


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def seconds(work: Callable[[], object], *, budget: float = 1.0) -> float:
    """The best time of repeats that fill about `budget` seconds, after one call to warm up.

    Work that compiles nothing and overruns the budget on its first call is timed by `once`.
    """
    work()
    times = [once(work)]
    while sum(times) < budget and len(times) < 200:
        times.append(once(work))
    return min(times)


def race(*works: Callable[[], object], budget: float = 1.0) -> list[float]:
    """The best time of each. They take turns, so that the machine's slow spells hit all alike."""
    best, end = [once(work) for work in works], time.perf_counter() + budget * len(works)
    while True:
        for place, work in enumerate(works):
            for _ in range(max(1, int(0.02 / best[place]))):
                best[place] = min(best[place], once(work))
        if time.perf_counter() > end:
            return best


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process_cost(command: Sequence[object], status: int = 0) -> tuple[float, int]:
    """The seconds and the peak resident bytes of a command, which must end with `status`."""
    # A small go-between starts it, because a child's peak begins at its parent's size.
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        f"assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode == {status};"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", probe, *map(str, command)], cwd=ROOT, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    elapsed, peak = done.stdout.split()
    return float(elapsed), int(peak) * (1 if sys.platform == "darwin" else 1024)


def shared(name: str) -> Path:
    """A public data file kept beside the checkout. Without it the area is reported as skipped."""
    if not (SHARED / name).exists():
        raise FileNotFoundError(f"../shared/data/{name}")
    return SHARED / name
