"""`distdt fit`"""

import math
import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from distdt.cli import options
from distdt.cli.evaluate import print_evaluation
from distdt.cli.output import note, progress
from distdt.cli.read_options import print_reading, reads_table
from distdt.cli.solver_options import takes_solver
from distdt.errors import InputError
from distdt.text import fraction, listed

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver
    from distdt.data.reading import ReadOptions
    from distdt.data.summary import Survey
    from distdt.experiments.training import Training

_CHECKING = "Pruning and checking"
_NODES_SHOWN = 31


@reads_table()
@takes_solver("exact", "qaoa", "uniform")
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
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    workers: options.Workers = None,
    engine: options.EngineKind = "auto",
    address: options.Address = None,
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
) -> None:
    """Grow a classification tree."""
    from distdt.cart import Options
    from distdt.cart.grow.fitting import wide_columns
    from distdt.data.fragments import fragments_of, is_data_set
    from distdt.data.reading import read_table
    from distdt.data.summary import survey_fragments
    from distdt.engine import open_engine
    from distdt.experiments.training import Plan, train, train_on_shards
    from distdt.locations import shown, stem
    from distdt.runs import optional_writer

    settings = Options(
        max_depth,
        criterion,
        branching,
        solver,
        min_samples_split,
        min_samples_leaf,
        exact_limit,
        seed,
    )
    plan = Plan(settings, max_bins, _alpha(prune), folds, test_size)
    if shard is None:
        shard = is_data_set(data)
    if shard and (plan.ccp_alpha == "cv" or test_size is not None):
        raise InputError(
            "--prune cv and --test-size need the rows in one process. Pass --no-shard for a folder "
            "of Parquet files that fits in memory, or use --prune ALPHA and `distdt evaluate`."
        )
    if not shard and len(data) > 1:
        raise InputError("--no-shard reads one file, or one folder of Parquet files.")

    described = plan.describe() | {"data": list(map(shown, data)), "reading": vars(read_options)}
    with optional_writer(out, kind="fit", options=described, overwrite=overwrite) as run:
        if shard:
            fragments = fragments_of(data)
        else:
            reading = read_table(data[0], read_options, target=target)
            print_reading(reading)
        with open_engine(engine, workers, address) as pool, progress("Growing") as report:
            if shard:
                survey = survey_fragments(fragments, target, read_options, max_bins, pool.map)
                _print_survey(survey)
                training = train_on_shards(survey, plan, pool, run, report)
            else:
                training = train(reading, plan, pool, run, report)
        if run:
            training.store(run, stem(data[0]))
    if wide := wide_columns(training.domain, settings):
        note(f"Too wide to sample, and solved exactly: {listed(wide)}.")
    _print_training(training)
    note(
        f"Stored in {shown(out)}. `distdt report` makes a page of it."
        if out
        else "To keep the tree, pass --out RUN."
    )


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


def _print_survey(survey: "Survey") -> None:
    from distdt.data.schema import Kind

    schema = survey.domain.schema
    note(f"Read {survey.n_rows:,} rows in {len(survey.fragments):,} fragments.")
    for kind, word in (
        (Kind.REAL, "Numbers"),
        (Kind.DATE, "Dates"),
        (Kind.TIME, "Times"),
        (Kind.CATEGORICAL, "Categories"),
    ):
        if names := schema.names.filter(schema.kinds == kind).to_pylist():
            note(f"{word}: {listed(names)}")
    for name, reason in survey.left_out.items():
        note(f"Left out {name!r}: {reason}.")
    if survey.n_without_target:
        note(f"Rows left out for lack of a target: {survey.n_without_target:,}.")


def _print_training(training: "Training") -> None:
    from distdt.cart.predict import accuracy, unproven_message
    from distdt.drawing import summary_text

    tree, alpha, n_grown_leaves, path, screened_out = training.selection
    print(summary_text(tree, _NODES_SHOWN), end="\n\n")
    print(f"Nodes: {len(tree):,}. Leaves: {tree.n_leaves:,}. Depth: {tree.height:,}.")
    if tree.n_leaves < n_grown_leaves:
        price = "just above 0" if alpha == sys.float_info.min else f"= {alpha:.3g}"
        print(f"Pruned from {n_grown_leaves:,} leaves, at alpha {price}.")
    elif alpha:
        print("Pruning found nothing to remove.")
    if screened_out:
        print(f"Cross-validation did better without {listed(screened_out)}.")
    if not training.plan.settings.sampler:
        print("Every split is proven best." if tree.proven.all() else unproven_message(tree))
    by_weight = ", by weight" if tree.is_weighted else ""
    print(f"Training accuracy{by_weight}: {fraction(accuracy(tree))}")
    if path:
        error, spread = path.errors[path.chosen], path.standard_errors[path.chosen]
        print(f"Cross-validated accuracy{by_weight}: {fraction(1 - error)} ± {spread:.4f}")
    if training.test:
        print_evaluation(training.test, "Test accuracy")
