"""`distdt minimize`"""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from distdt.cli import options
from distdt.cli.identify import TEXT_ONLY, Method, TimeLimit, print_top
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note
from distdt.cli.read_options import reads_table

if TYPE_CHECKING:
    from distdt.data.reading import ReadOptions


@reads_table(without=(*TEXT_ONLY, "decimal"))
@takes_job()
def minimize(
    source: Annotated[
        str,
        Argument(
            metavar="DATA|RUN",
            help="Labelled examples with two-valued features (ConDT), or a run's tree (MinDT).",
        ),
    ],
    target: Annotated[
        str | None, Option("--target", metavar="COL", help="The examples' labels.")
    ] = None,
    objective: Annotated[
        Literal["leaves", "path-length"],
        Option("--objective", help="path-length: the sum of the leaves' depths."),
    ] = "leaves",
    method: Method = "refine",
    time_limit: TimeLimit = None,
    tree: options.TreeName = None,
    seed: options.Seed = 0,
    *,
    read_options: "ReadOptions",
    job: Job,
) -> None:
    """Find the smallest tree that fits every example, or that equals a stored tree."""
    from functools import partial

    from distdt.data.reading import read_cells
    from distdt.data.reading.table import resolve_target
    from distdt.errors import InputError
    from distdt.hardness import smallest_consistent, smallest_equivalent
    from distdt.runs import is_run, open_run

    described = {
        "source": source,
        "target": target,
        "objective": objective,
        "method": method,
        "time_limit": time_limit,
        "seed": seed,
        "reading": vars(read_options),
    }
    with job.writer("minimize", described) as run:
        if is_run(source):
            if target is not None:
                raise InputError("--target is for a file of examples, and this is a run.")
            read_options.refuse_for_run()
            given = open_run(source).tree(tree)
            note(f"The given tree has {given.n_leaves:,} leaves.")
            solve = partial(smallest_equivalent, given)
        else:
            table = read_cells(source, read_options, target=target)
            if target is None:
                last = table.column_names[-1]
                raise InputError(f"Give --target the column of labels, such as {last!r}.")
            target = resolve_target(target, table, read_options)
            solve = partial(smallest_consistent, table.drop_columns(target), table[target])
        with job.working("Searching", run) as (pool, report):
            smallest = solve(objective, method, time_limit, engine=pool, progress=report)
        if run:
            smallest.store(run)
            run.details["target"] = target
    print_top(smallest.tree)
    print(f"Leaves: {smallest.leaves:,}. Path length: {smallest.path_length:,}.", end=" ")
    print(f"{'Proven' if smallest.optimal else 'Not proven'} smallest by {objective}.")
    job.say_stored("the tree")
