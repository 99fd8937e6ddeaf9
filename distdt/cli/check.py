"""`distdt check`"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from distdt.cli import options
from distdt.cli.identify import (
    TEXT_ONLY,
    ItemWeights,
    Table,
    TestCosts,
    WeightColumn,
    priced_instance,
    print_key,
)
from distdt.cli.read_options import reads_table
from distdt.cli.reduce import print_readback

if TYPE_CHECKING:
    from distdt.data.reading import ReadOptions


@reads_table(without=TEXT_ONLY)
def check(
    table: Table,
    tree: Annotated[
        str,
        Argument(
            metavar="TREE", help="A run, or a table with columns node, parent, test, outcome, item."
        ),
    ],
    name: options.TreeName = None,
    test_costs: TestCosts = None,
    item_weights: ItemWeights = None,
    weight_column: WeightColumn = None,
    *,
    read_options: "ReadOptions",
) -> None:
    """Check that someone else's tree identifies every item of a table, and price it."""
    from distdt.data.reading import read_cells
    from distdt.experiments.reductions import HardInstance
    from distdt.identification import check_tree
    from distdt.locations import named_in_errors
    from distdt.runs import is_run, open_run

    instance = priced_instance(table, read_options, test_costs, item_weights, weight_column)
    if is_run(tree):
        key = check_tree(instance, open_run(tree).tree(name))
    else:
        with named_in_errors(tree):
            nodes = read_cells(tree, read_options.for_side_file(), target="parent")
        key = check_tree(instance, nodes)
    print("The tree is valid.")
    print_key(key)
    if is_run(table) and (run := open_run(table)).kind == "reduce":
        print()
        print_readback(HardInstance.from_run(run), [key])
