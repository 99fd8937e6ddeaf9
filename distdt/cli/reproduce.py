"""`distdt reproduce`"""

from itertools import count, groupby
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note, print_table

_FEW_SHOTS, _SEEDS = (4, 16), 10
_SOLVERS = "QAOA", "uniform", "hill", "anneal"


@takes_job()
def reproduce(
    download: Annotated[
        bool, Option("--download", help="Fetch Connect-4 from UCI, once, if it is not at hand.")
    ] = False,
    backend: Annotated[
        Literal["native", "aer"], Option("--backend", help="What simulates the circuits.")
    ] = "native",
    seed: options.Seed = 0,
    *,
    job: Job,
) -> None:
    """Print the four tables of Mannapov's paper: Q_tree of the QAOA tree and the exact one."""
    from distdt.cart.split.sampled import QAOA
    from distdt.data.datasets import DATASETS, download_connect4, is_available
    from distdt.experiments.reproduction import reproduce_paper
    from distdt.locations import shown
    from distdt.runs import RunWriter

    solver, out = QAOA(mixer="plain", backend=backend), job.out or _default_out(job.overwrite)
    seeds = range(seed, seed + _SEEDS)
    described = {"solver": solver.describe(), "few_shots": list(_FEW_SHOTS), "seed": seed}
    with RunWriter(out, kind="reproduce", options=described, overwrite=job.overwrite) as run:
        if download and not is_available("connect-4"):
            note(f"Connect-4 is now at {download_connect4()}.")
        names = list(filter(is_available, DATASETS))
        with job.working("Growing trees", run) as (pool, report):
            rows = reproduce_paper(names, solver, _FEW_SHOTS, seeds, pool, run, report)

    header = "h", "nodes", "Q_tree", "exact splits", "shots", *_SOLVERS
    for name, of_dataset in groupby(rows, lambda row: row["dataset"]):
        lines = []
        for row in of_dataset:
            paper = [row[key] for key in ("height", "exact_nodes", "q_tree", "exact_splits")]
            for shots in _FEW_SHOTS:
                means = (row[f"q_tree_{it.lower()}_{shots}"] for it in _SOLVERS)
                lines.append([*paper, shots, *means])
                paper = [None] * len(paper)
        print_table(header, lines, title=name.capitalize())
        print()
    print(
        f"Q_tree is for QAOA with p = {solver.layers} and {solver.shots:,} shots. Its exact splits "
        f"are those on real columns.\nThe last four columns are means over {_SEEDS} seeds. hill "
        "and anneal score shots × p splits."
    )
    note(f"Stored in {shown(out)}.")
    if "connect-4" not in names:
        note("To add Connect-4, pass --download, or set DISTDT_DATA to a folder that holds it.")


def _default_out(overwrite: bool) -> str:
    """The first of runs/reproduce, runs/reproduce-2, ... that loses no earlier result."""
    folders = (Path("runs", f"reproduce-{n}" if n > 1 else "reproduce") for n in count(1))
    return str(next(one for one in folders if overwrite or not (one / "run.json").exists()))
