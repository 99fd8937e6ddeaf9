from functools import cache

import pyarrow as pa

from distdt.cart.options import Options
from distdt.runs import RunWriter, open_run
from tests.cart.fitting import grow, rows_of


@cache
def small_tree():
    table = pa.table({"colour": ["red", "blue", "red"], "y": ["a", "b", "a"]})
    return grow(rows_of(table, "y"), Options())


def write(location, mark):
    """A run that shares some file names, and not others, with one of another mark."""
    with RunWriter(location, kind="fit", options={"mark": mark}, overwrite=True) as writer:
        writer.write_tree(small_tree())
        writer.write_tree(small_tree(), mark)
        writer.write_metrics([{"mark": mark}])


def mark_of(location):
    """The mark of the run, having read all of it."""
    run = open_run(location)
    mark = run.options["mark"]
    assert run.metrics["mark"].to_pylist() == run.tree_names == [mark]
    assert len(run.tree()) == len(run.tree(mark)) == 3
    return mark
