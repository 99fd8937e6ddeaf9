"""How the work to find the best split grows with the number of values T, as a Ray job.

ray job submit --working-dir . -- python jobs/time_to_solution.py --out URI

The tables have T values and T classes, and no schedule was fitted on them. Work is the expected
number of score evaluations until the best split is seen. docs/qaoa.md explains each method's count.
"""

import math
from typing import Annotated

import numpy as np
import pyarrow as pa
from typer import Option

from distdt import QAOA, Anneal, HillClimb
from distdt.cart.criteria import TWOING
from distdt.cart.single import subset_evaluations
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import ProblemBatch
from distdt.cart.split.tables import tables_of
from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.main import main
from distdt.cli.output import print_table
from distdt.cli.solver_options import whole_numbers
from distdt.engine import SERIAL
from distdt.errors import InputError
from distdt.experiments.examples import synthetic_tables

BUDGETS = [2**power for power in range(4, 13)]  # of one run of a local search
RUNS, RESAMPLES = 100, 2000
OBJECTIVE = Objective(TWOING)


def measure(depths: list[int], task: tuple[int, int, int]) -> list[dict]:
    """A row for each method on one table; for a local search, one for each budget."""
    seed, width, number = task
    random = np.random.default_rng([seed, width, number, 1])
    (counts,) = synthetic_tables(width, 1, random, n_classes=width)
    stats = tables_of([counts]).each()[0][None]
    gains = OBJECTIVE.of_all(stats, SERIAL)
    is_best = gains[0] >= gains.max() * (1 - 1e-11)
    work = [("exact", 0, subset_evaluations(counts)), ("uniform", 0, 1 / is_best.mean())]
    hamiltonians = QAOA().hamiltonians(stats, OBJECTIVE)
    for p in depths:
        solver = QAOA(layers=p)
        probabilities = solver.runner.probabilities(solver.circuits(hamiltonians), SERIAL)
        chance = float(probabilities[0, is_best].sum())
        work.append((f"QAOA, p = {p}", 0, (p + 1) / chance))
        work.append((f"QAOA, p = {p}, minimum finding", 0, (2 * p + 1) / math.sqrt(chance)))
    work.append(("setting QAOA's angles", 0, QAOA().evaluations_for_angles(width)))
    runs = ProblemBatch(stats.repeat(RUNS, axis=0), random.integers(2**63, size=RUNS, dtype="u8"))
    for search in HillClimb, Anneal:
        for budget in BUDGETS:
            found = search(evaluations=budget).draw(runs, OBJECTIVE, SERIAL).z
            chance = is_best[found // 2].mean()
            work.append((search.name, budget, budget / chance if chance else math.inf))
    names = "method", "budget", "evaluations"
    return [{"values": width, "table": number} | dict(zip(names, it, strict=True)) for it in work]


def fitted(rows: list[dict], seed: int) -> list[dict]:
    """For each method, b such that the median work grows as b^T, with a bootstrap interval."""
    frame, random, fits = pa.Table.from_pylist(rows).to_pandas(), np.random.default_rng(seed), []
    for method, own in frame.groupby("method", sort=False):
        by_table = own.pivot(index=["values", "budget"], columns="table", values="evaluations")
        widths = by_table.index.unique("values").to_numpy()
        work = by_table.to_numpy().reshape(len(widths), -1, by_table.shape[1])
        draws = random.integers(work.shape[2], size=(RESAMPLES, len(widths), 1, work.shape[2]))
        # Each width gets the one budget that suits its median table.
        medians = np.median([work, *np.take_along_axis(work[None], draws, 3)], axis=3).min(axis=2)
        bases = np.exp(np.polyfit(widths, np.log(medians).T, 1)[0])
        low, high = np.quantile(bases[1:], [0.025, 0.975]).tolist()
        fit = {"method": method, "base": float(bases[0]), "low": low, "high": high}
        fits.append(fit | {"at_widest": float(medians[0, -1])})
    return fits


@takes_job()
def time_to_solution(
    values: Annotated[str, Option(metavar="T,...", help="Widths.")] = "10,12,14,16,18,20,22,24",
    layers: Annotated[str, Option(metavar="P,...", help="Numbers of layers.")] = "1,5,10,20",
    tables: Annotated[int, Option(min=10, help="Tables of each width.")] = 50,
    seed: options.Seed = 0,
    *,
    job: Job,
) -> None:
    """Fit the work to find the best split against the number of values."""
    widths, depths = whole_numbers("--values", values), whole_numbers("--layers", layers)
    if len(widths) < 2 or widths[0] < 3 or widths[-1] > 28 or depths[0] < 1:
        raise InputError("It takes two --values or more, from 3 to 28, and --layers from 1.")
    settings = {"values": widths, "layers": depths, "tables": tables, "seed": seed}
    tasks = [(seed, width, number) for width in widths[::-1] for number in range(tables)]
    rows, memory = [], 2 * QAOA().memory(widths[-1])
    with job.writer("time_to_solution", settings) as run:
        with job.working("Measuring", run) as (engine, report):
            results = engine.map(measure, tasks, shared=[depths], memory=memory)
            for done, own in enumerate(results, 1):
                rows += own
                report(done / len(tasks))
        fits = fitted(rows, seed)
        if run:
            run.write_table("tables", pa.Table.from_pylist(rows))
            run.write_metrics(fits)
    shown = "{method}|{base:.2f}|{low:.2f} to {high:.2f}|{at_widest:,.0f}"
    lines = [shown.format_map(fit).split("|") for fit in fits]
    print_table(("method", "b in b^T", "95% interval", f"median at T = {widths[-1]}"), lines)


if __name__ == "__main__":
    main(only=time_to_solution)
