"""`distdt check`"""

from typing import Annotated

from typer import Argument

from distdt.cli import options
from distdt.cli.identify import (
    ItemWeights,
    Table,
    TestCosts,
    WeightColumn,
    priced_instance,
    print_key,
)
from distdt.cli.reduce import print_readback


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
) -> None:
    """Check that someone else's tree identifies every item of a table, and price it."""
    from distdt.data.reading import ReadOptions, read_cells
    from distdt.experiments.reductions import HardInstance
    from distdt.identification import check_tree
    from distdt.identification.storing import is_run
    from distdt.runs import open_run

    instance = priced_instance(table, ReadOptions(), test_costs, item_weights, weight_column)
    key = check_tree(instance, open_run(tree).tree(name) if is_run(tree) else read_cells(tree))
    print("The tree is valid.")
    print_key(key)
    if is_run(table) and (run := open_run(table)).kind == "reduce":
        print()
        print_readback(HardInstance.from_run(run), [key])
