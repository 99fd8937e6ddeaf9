"""`distdt sweep`"""

import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean
from typing import Annotated, Any

from typer import Argument, Exit

from distdt.cli.job import Job, takes_job
from distdt.cli.output import note, print_table
from distdt.text import at_least, clipped, visible

_MEASURES = """nodes q_tree exact_splits accuracy cv_accuracy test_accuracy approximation_ratio
found_best p_best evaluations cx cost lower_bound optimal excess ratio seconds"""
_REASONS_SHOWN = 10


@takes_job()
def sweep(
    config: Annotated[str, Argument(metavar="CONFIG.toml", help="The grids to run.")],
    *,
    job: Job,
) -> None:
    """Run a grid of experiments. The same command resumes a sweep that was stopped."""
    from distdt.experiments.sweep import read_sweep, run_sweep

    plan = read_sweep(config)
    with (
        _stopping_at_ctrl_c(),
        job.writer("sweep") as run,
        job.working(f"Running {len(plan.cells):,} cells", run) as (
            pool,
            report,
        ),
    ):
        rows = run_sweep(plan, pool, run, report)

    of_kind, failures = defaultdict(list), []
    for cell, row in zip(plan.cells.values(), rows, strict=True):
        if row["error"] is None:
            of_kind[type(cell)].append((cell.columns, row))
        else:
            failures.append(f"{row['dataset']}: {row['error']}")
    for results in of_kind.values():
        _print_means(results)
    if failures:
        for reason in list(dict.fromkeys(failures))[:_REASONS_SHOWN]:
            note(reason)
        retry = "; with --overwrite, the same command runs only those again" if job.out else ""
        note(f"Error: {len(failures):,} of {len(rows):,} cells failed{retry}.")
        raise Exit(1)


@contextmanager
def _stopping_at_ctrl_c() -> Iterator[None]:
    """A search takes KeyboardInterrupt as its time limit, and that cell would count as done."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        note("Stopping. Ctrl-C again does not wait for the running cells.")
        sys.exit(130)

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _print_means(results: list[tuple[dict[str, Any], dict[str, Any]]]) -> None:
    """One line for each setting, over its seeds. Options that never vary are said once."""
    values: dict[str, set[Any]] = defaultdict(set)
    for columns, _ in results:
        for name, value in columns.items():
            values[name].add(value)
    varying = [name for name in values if name == "dataset" or len(values[name]) > 1]
    settings = [name for name in varying if name != "seed"]
    known = {name for _, row in results for name in row if row[name] is not None}
    measures = [name for name in _MEASURES.split() if name in known]
    groups = defaultdict(list)
    for columns, row in results:
        groups[tuple(_shown(columns, name, values) for name in settings)].append(row)
    lines = [
        [*setting, len(rows), *(_mean(name, rows) for name in measures)]
        for setting, rows in groups.items()
    ]
    print_table([*settings, "cells", *measures], lines)
    fixed = {name: min(it) for name, it in values.items() if name not in varying and it != {None}}
    said = ", ".join(f"{name} {clipped(str(value), 40)}" for name, value in fixed.items())
    print(visible(f"Wherever they apply: {said}.") if said else "", end="\n\n")


def _shown(columns: dict[str, Any], name: str, values: dict[str, set[Any]]) -> Any:
    """Blank only where the setting does not apply. Angles are long, so they are numbered."""
    if name not in columns or columns[name] is None:
        return "none" if name in columns else None
    if name == "angles":
        return f"set {sorted(values[name] - {None}).index(columns[name]) + 1}"
    return columns[name]


def _mean(name: str, rows: list[dict[str, Any]]) -> Any:
    if not (values := [row[name] for row in rows if row.get(name) is not None]):
        return None
    mean = fmean(values) if len(set(values)) > 1 else values[0]
    if name == "lower_bound":
        return int(mean) if mean % 1 == 0 else at_least(mean, 8)
    if name in ("evaluations", "cx"):
        return round(mean)
    return f"{mean:.8f}" if name == "ratio" else mean  # on large instances it is very near 1
