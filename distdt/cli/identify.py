"""`distdt identify`"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note
from distdt.cli.read_options import reads_table
from distdt.text import and_more, at_least, at_most, clipped, visible

if TYPE_CHECKING:
    from distdt.data.reading import ReadOptions
    from distdt.identification import Instance, Key
    from distdt.tree import Tree

Table = Annotated[
    str,
    Argument(
        metavar="TABLE",
        help="A file with item names in its first column and a test in each other, or a run.",
    ),
]
Method = Annotated[
    Literal["greedy", "refine", "optimal"],
    Option("--method", help="refine: better than greedy, in bounded time. optimal: with proof."),
]
TimeLimit = Annotated[
    float | None,
    Option("--time-limit", metavar="SECONDS", min=0, help="Then keep the best tree, as at Ctrl-C."),
]
TestCosts = Annotated[
    str | None,
    Option("--test-costs", metavar="FILE|LIST", help="Names and costs, or numbers with commas."),
]
ItemWeights = Annotated[
    str | None,
    Option("--item-weights", metavar="FILE|LIST", help="How common each item is; likewise."),
]
WeightColumn = Annotated[
    str | None, Option("--weight-column", metavar="COL", help="A column that holds the weights.")
]
# The read options that do not apply, since every cell is taken as text.
TEXT_ONLY = ("categorical", "numeric", "date_format", "first_year")

_NODES_SHOWN = 40
_NAMES_SHOWN, _NAME_LENGTH = 8, 200


@reads_table(without=TEXT_ONLY)
@takes_job()
def identify(
    table: Table,
    method: Method = "greedy",
    time_limit: TimeLimit = None,
    test_costs: TestCosts = None,
    item_weights: ItemWeights = None,
    weight_column: WeightColumn = None,
    paths: Annotated[
        str | None, Option("--paths", metavar="FILE", help="Write each item's path as a table.")
    ] = None,
    seed: options.Seed = 0,
    *,
    read_options: "ReadOptions",
    job: Job,
) -> None:
    """Find the cheapest sequence of questions that names an item, with a lower bound."""
    from distdt.data.writing import table_format, write_table
    from distdt.identification.fit import check_method, find_key
    from distdt.locations import check_output
    from distdt.runs import is_run, open_run

    check_method(method, time_limit)
    if paths:
        inputs = open_run(table).file_locations if is_run(table) else [table]
        check_output(
            paths, filter(None, [*inputs, test_costs, item_weights]), overwrite=job.overwrite
        )
        table_format(paths)
    described = {"table": table, "method": method, "time_limit": time_limit, "seed": seed}
    with job.writer("identify", described) as run:
        instance = priced_instance(table, read_options, test_costs, item_weights, weight_column)
        with job.working("Searching", run) as (pool, report):
            key = find_key(instance, method, time_limit, pool, report)
        if run:
            key.store(run)
    if paths:
        write_table([key.path_table()], paths)
    print_top(key.tree)
    print_key(key)
    job.say_stored("the tree")


def priced_instance(
    table: str,
    read_options: "ReadOptions",
    test_costs: str | None,
    item_weights: str | None,
    weight_column: str | None,
) -> "Instance":
    """Read the instance, and say on stderr what it was taken to be."""
    from distdt.errors import InputError
    from distdt.identification.cells import UNKNOWN, Coded
    from distdt.identification.storing import read_instance

    if item_weights and weight_column:
        raise InputError("Give either --item-weights or --weight-column.")
    instance = read_instance(table, read_options, weight_column)
    instance = instance.priced(
        *(_numbers(given, read_options) for given in (test_costs, item_weights))
    )
    note(f"Items: {len(instance.items):,}. Tests: {len(instance.schema):,}.")
    cells = instance.problem.cells
    if isinstance(cells, Coded):
        if wide := instance.schema.names.filter(cells.n_outcomes > 2).to_pylist():
            note(f"Tests with more than two outcomes: {_joined(wide)}.")
        if cells.has_unknown:
            note(f"Unknown cells, which rule nothing out: {(cells.rows == UNKNOWN).sum():,}.")
    return instance


def print_top(tree: "Tree") -> None:
    from distdt.drawing import summary_text

    print(summary_text(tree, _NODES_SHOWN), end="\n\n")


def print_key(key: "Key") -> None:
    import numpy as np

    tree = key.tree
    bound = at_least(key.lower_bound)
    cost = bound if key.optimal else f"{key.cost:,.12g}"
    print(f"Cost: {cost}. Lower bound: {bound}.", end=" ")
    print("The tree is optimal." if key.optimal else f"Gap: {at_most(100 * key.gap)}%.")
    print(f"Cost of a path: mean {key.mean_cost:,.4f}, worst {key.worst_cost:,.12g}.")
    if key.guarantee and not key.optimal:
        print(f"The paper's guarantee: within ln n + 1 = {key.guarantee:.2f} times the optimum.")
    if groups := key.groups:
        shown = ["{" + _joined(group) + "}" for group in groups[:_NAMES_SHOWN]]
        print(f"Inseparable groups ({len(groups):,}): {_joined(shown, len(groups))}")
    if len(unused := np.flatnonzero(key.test_uses == 0)):
        names = tree.schema.names.take(unused[:_NAMES_SHOWN]).to_pylist()
        print(f"Unused tests ({len(unused):,}): {_joined(names, len(unused))}")


def _joined(names: list[str], count: int | None = None) -> str:
    """The first few of `count` names."""
    rest = (count or len(names)) - _NAMES_SHOWN
    shown = visible(", ".join(clipped(name, _NAME_LENGTH) for name in names[:_NAMES_SHOWN]))
    return shown + and_more(rest)


def _numbers(given: str | None, read_options: "ReadOptions") -> Any:
    from distdt.identification.storing import read_numbers

    if given is None:
        return None
    try:
        return [float(number) for number in given.split(",")]
    except ValueError:
        return read_numbers(given, read_options.for_side_file())
