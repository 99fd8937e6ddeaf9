"""`distdt predict`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note
from distdt.cli.read_options import reads_table

if TYPE_CHECKING:
    from distdt.data.reading import ReadOptions

_CELLS_A_BATCH = 2**23


@reads_table(without=("drop", "categorical", "numeric"))
@takes_job(without=("out", "overwrite"))
def predict(
    run: options.Run,
    data: options.DataSet,
    out: Annotated[
        str | None,
        Option("--out", metavar="FILE", show_default="CSV on stdout", help="A .csv or .parquet."),
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column p_CLASS for each class.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        Option("--keep", metavar="COL", help="Copy a column, such as an id, to the output."),
    ] = None,
    tree: options.TreeName = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing FILE.")] = False,
    *,
    read_options: "ReadOptions",
    job: Job,
) -> None:
    """Predict a class for each row, in the order of the input."""
    import pyarrow as pa

    from distdt.cart.predict import class_counts, unseen_message
    from distdt.cart.streaming import route_fragments
    from distdt.data.reading.fragments import fragments_of
    from distdt.data.writing import write_table
    from distdt.errors import InputError
    from distdt.locations import check_output
    from distdt.runs import open_run

    stored, fragments = open_run(run), fragments_of(data)
    if out is not None:
        inputs = [*stored.file_locations, *(fragment.location for fragment in fragments)]
        check_output(out, inputs, overwrite=overwrite)
    model = stored.tree(tree)
    counts, read_options = class_counts(model), read_options.following(stored.reading(tree))
    labels = pa.array(stored.details.get("classes", model.labels)).take(model.label)
    names = ["prediction", *(f"p_{label}" for label in model.labels.to_pylist() if probabilities)]
    span, n_unseen = max(1, _CELLS_A_BATCH // len(names)), 0

    def batches() -> Iterator[pa.Table]:
        nonlocal n_unseen
        with job.working("Predicting") as (pool, report):
            results = route_fragments(model, fragments, keep or (), read_options, pool)
            for done, (routed, kept) in enumerate(results, 1):
                n_unseen += routed.n_unseen
                for name in kept.keys() & names:
                    raise InputError(f"--keep cannot copy {name!r}: the output has such a column.")
                for start in range(0, len(routed.leaves), span):
                    leaves = routed.leaves[start : start + span]
                    columns = [
                        *(it.slice(start, span) for it in kept.values()),
                        labels.take(leaves),
                    ]
                    columns += list(counts.shares_of(leaves).T.copy()) if probabilities else []
                    yield pa.table(columns, [*kept, *names])
                report(done / len(fragments))

    write_table(batches(), out)
    if n_unseen:
        note(unseen_message(n_unseen))
