"""`distdt evaluate`"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note, print_table
from distdt.cli.read_options import reads_table
from distdt.text import fraction

if TYPE_CHECKING:
    from distdt.cart.metrics import Evaluation
    from distdt.data.reading import ReadOptions

_WIDEST_MATRIX, _ROWS_SHOWN = 30, 50


@reads_table(without=("drop", "categorical", "numeric"))
@takes_job(without=("out", "overwrite"))
def evaluate(
    run: options.Run,
    data: options.DataSet,
    target: Annotated[
        str | None,
        Option("--target", metavar="COL", show_default="the run's", help="The true classes."),
    ] = None,
    tree: options.TreeName = None,
    *,
    read_options: "ReadOptions",
    job: Job,
) -> None:
    """Print accuracy, figures for each class and the confusion matrix."""
    from distdt.cart.predict import class_counts, unseen_message
    from distdt.cart.streaming import evaluate_fragments
    from distdt.data.reading.fragments import fragments_of
    from distdt.errors import InputError
    from distdt.runs import open_run

    stored = open_run(run)
    model = stored.tree(tree)
    class_counts(model)
    target = target or stored.details.get("target")
    if target is None:
        raise InputError("This run does not name its target. Pass --target.")
    fragments, read_options = fragments_of(data), read_options.following(stored.reading(tree))
    with job.working("Evaluating") as (pool, _):
        result, n_unseen, n_left_out = evaluate_fragments(
            model, fragments, target, read_options, pool
        )
    if n_left_out:
        note(f"Rows left out for lack of a target: {n_left_out:,}.")
    if n_unseen:
        note(unseen_message(n_unseen))
    print_evaluation(result, "Accuracy")


def print_evaluation(result: "Evaluation", heading: str) -> None:
    print(f"{heading}: {fraction(result.accuracy)} on {result.n_rows:,} rows\n")
    classes, title = result.by_class(), None
    if len(classes) > _ROWS_SHOWN:
        title = f"The {_ROWS_SHOWN} largest of {len(classes):,} classes"
        classes = sorted(classes, key=lambda figures: -figures.rows)[:_ROWS_SHOWN]
    print_table(("class", "rows", "precision", "recall", "F1"), classes, title=title)
    print()
    if len(result.labels) <= _WIDEST_MATRIX:
        rows = zip(result.labels, result.matrix().tolist(), strict=True)
        print_table(("true \\ predicted", *result.labels), [(name, *row) for name, row in rows])
        return
    pairs = result.to_table().filter(result.pairs[:, 0] != result.pairs[:, 1])
    commonest = pairs.sort_by([("rows", "descending")])[:_ROWS_SHOWN].to_pylist()
    print_table(
        pairs.column_names, [list(it.values()) for it in commonest], title="The commonest errors"
    )
