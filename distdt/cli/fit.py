"""`distdt fit`"""

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from distdt.cli import options
from distdt.cli.evaluate import print_evaluation
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note
from distdt.cli.read_options import print_reading, reads_table
from distdt.cli.solver_options import takes_solver
from distdt.errors import InputError
from distdt.text import fraction, listed

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver
    from distdt.data.reading import ReadOptions
    from distdt.data.summary import Summary
    from distdt.model import Model

_CHECKING = "Pruning and checking"
_NODES_SHOWN = 31


@reads_table()
@takes_solver("exact", "qaoa", "uniform", "hill", "anneal")
@takes_job()
def fit(
    data: options.DataSet,
    target: options.Target,
    max_depth: Annotated[
        int | None, Option("--max-depth", min=0, show_default="no limit", help="The root is 0.")
    ] = None,
    criterion: options.Criterion = "twoing",
    branching: options.Branching = "binary",
    min_samples_split: Annotated[
        int, Option("--min-samples-split", min=2, help="A node with fewer rows is a leaf.")
    ] = 2,
    min_samples_leaf: Annotated[
        int, Option("--min-samples-leaf", min=1, help="The fewest rows that a leaf may have.")
    ] = 1,
    max_bins: Annotated[
        int | None, Option("--max-bins", show_default="exact", help="Bin each real column first.")
    ] = None,
    exact_limit: Annotated[
        int, Option("--exact-limit", help="Search exactly up to this many values or classes.")
    ] = 20,
    prune: Annotated[
        str | None,
        Option(
            "--prune",
            metavar="cv|ALPHA",
            help="Cost-complexity pruning: by cross-validation, or at this price for a leaf.",
            rich_help_panel=_CHECKING,
        ),
    ] = None,
    folds: Annotated[
        int, Option("--folds", min=2, help="For --prune cv.", rich_help_panel=_CHECKING)
    ] = 10,
    test_size: Annotated[
        float | None,
        Option("--test-size", help="A share of rows to test on.", rich_help_panel=_CHECKING),
    ] = None,
    seed: options.Seed = 0,
    shard: Annotated[
        bool | None,
        Option(
            "--shard/--no-shard",
            show_default="for a folder, a glob or many files",
            help="Leave the rows on the workers that read them.",
            rich_help_panel="Engine",
        ),
    ] = None,
    *,
    solver: "str | SampledSolver",
    read_options: "ReadOptions",
    job: Job,
) -> None:
    """Grow a classification tree."""
    from distdt.cart.options import Options
    from distdt.cart.rows.base import Rows
    from distdt.data.reading import read_table
    from distdt.data.reading.fragments import is_data_set
    from distdt.fit import fit, rows_of_files, rows_of_reading
    from distdt.locations import shown, stem

    wanted = Options(
        *(max_depth, criterion, branching, solver, min_samples_split, min_samples_leaf),
        exact_limit=exact_limit,
        seed=seed,
        max_bins=max_bins,
        ccp_alpha=_alpha(prune),
        folds=folds,
        test_size=test_size,
    )
    described = wanted.describe() | {"data": list(map(shown, data)), "reading": vars(read_options)}
    with job.writer("fit", described) as run:
        if not (shard := is_data_set(data) if shard is None else shard):
            reading = read_table(data, read_options, target=target)
            print_reading(reading)
        with job.working("Growing", run) as (pool, report), ExitStack() as held:
            rows: Rows
            if shard:
                rows = held.enter_context(rows_of_files(data, target, read_options, wanted, pool))
                _print_summary(rows.summary)
            else:
                rows = rows_of_reading(reading, wanted, pool)
            model = fit(rows, wanted, progress=report, run=run)
        if run:
            model.save(run, stem(data[0]))
    if model.solved_exactly:
        note(f"Solved exactly wherever too wide to sample: {listed(model.solved_exactly)}.")
    _print_model(model)
    job.say_stored("the tree", " `distdt report` makes a page of it.")


def _alpha(prune: str | None) -> float | Literal["cv"]:
    if prune == "cv":
        return "cv"
    try:
        alpha = float(prune or 0)
    except ValueError:
        alpha = math.nan
    if not 0 <= alpha < math.inf:
        raise InputError(f"--prune takes cv, or a number from 0, and not {prune!r}.")
    return alpha


def _print_summary(summary: "Summary") -> None:
    from distdt.data.guards import with_remedy
    from distdt.data.schema import Kind

    schema, left_out = summary.domain.schema, summary.domain.left_out
    note(f"Read {summary.n_rows:,} rows in {len(summary.fragments):,} fragments.")
    for kind, word in (
        (Kind.REAL, "Numbers"),
        (Kind.DATE, "Dates"),
        (Kind.TIME, "Times"),
        (Kind.CATEGORICAL, "Categories"),
    ):
        of_kind = schema.names.filter(schema.kinds == kind).to_pylist()
        if names := [name for name in of_kind if name not in left_out]:
            note(f"{word}: {listed(names)}")
    for name, reason in left_out.items():
        note(f"Left out {name!r}: {with_remedy(reason)}.")
    if summary.n_without_target:
        note(f"Rows left out for lack of a target: {summary.n_without_target:,}.")


def _print_model(model: "Model") -> None:
    from distdt.cart.metrics import accuracy
    from distdt.cart.predict import unproven_message
    from distdt.drawing import summary_text

    tree, path = model.tree, model.path
    print(summary_text(tree, _NODES_SHOWN), end="\n\n")
    print(f"Nodes: {len(tree):,}. Leaves: {tree.n_leaves:,}. Depth: {tree.height:,}.")
    if tree.n_leaves != model.grown_leaves:
        print(f"Pruned from {model.grown_leaves:,} leaves, at alpha = {model.ccp_alpha:.3g}.")
    elif model.ccp_alpha:
        print("Pruning found nothing to remove.")
    if model.screened_out:
        print(f"Cross-validation did better without {listed(model.screened_out)}.")
    if not model.options.sampler:
        print("Every split is proven best." if tree.proven.all() else unproven_message(tree))
    by_weight = ", by weight" if tree.is_weighted else ""
    print(f"Training accuracy{by_weight}: {fraction(accuracy(tree))}")
    if path:
        error, spread = path.errors[path.chosen], path.standard_errors[path.chosen]
        print(f"Cross-validated accuracy{by_weight}: {fraction(1 - error)} ± {spread:.4f}")
    if model.test:
        print_evaluation(model.test, "Test accuracy")
