"""An instance in a run: `items.parquet` has the cells and weights, `tests.parquet` the costs."""

import re
from dataclasses import replace
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from distdt.data.schema import Schema
from distdt.errors import InputError
from distdt.identification.cells import UNKNOWN, Cells, Coded, Packed, Sparse
from distdt.identification.instance import Instance, NamedNumbers, instance_of
from distdt.identification.problem import Problem
from distdt.locations import Location, named_in_errors
from distdt.runs import Run, RunWriter, is_run, open_run
from distdt.tree import Ragged

if TYPE_CHECKING:
    from distdt.data.reading import ReadOptions


def write_instance(run: RunWriter, instance: Instance) -> None:
    problem = instance.problem
    cells = problem.cells
    if isinstance(cells, Sparse):
        column, rows = "ones", cells.rows
    else:
        column = "bits" if isinstance(cells, Packed) else "codes"
        rows = Ragged(np.arange(len(cells) + 1) * cells.rows.shape[1], cells.rows.ravel())
    lists = pa.LargeListArray.from_arrays(rows.starts, rows.values)
    items = {"name": instance.items, "weight": problem.item_weights, column: lists}
    run.write_table("items", pa.table(items))
    run.write_table("tests", instance.schema.to_table().append_column("cost", [problem.test_costs]))
    run.fingerprint = instance.fingerprint()


def stored_instance(run: Run) -> Instance:
    if not (run.has("items") and run.has("tests")):
        raise InputError(
            f"The run at {run.location} holds no table of items and tests. `distdt identify` and "
            "`distdt reduce` store one."
        )
    try:
        return _instance(run.table("items"), run.table("tests"))
    except (LookupError, ValueError, TypeError, AttributeError, pa.ArrowException) as error:
        if isinstance(error, InputError):
            raise
        raise run.damaged(f"its items and tests are malformed ({error})") from None


def _instance(items: pa.Table, tests: pa.Table) -> Instance:
    schema = Schema.from_table(tests)
    lists = items.column(2).combine_chunks()
    values = lists.flatten().to_numpy()
    n_outcomes = np.diff(schema.categories.offsets)
    cells: Cells
    if "ones" in items.column_names:
        cells = Sparse(Ragged(lists.offsets.to_numpy(), values), len(schema))
        fits = ((values >= 0) & (values < len(schema))).all()
    elif "bits" in items.column_names:
        cells = Packed(values.reshape(len(items), -1), len(schema))
        fits = cells.rows.shape[1] == 8 * ceil(len(schema) / 64)
    else:
        cells = Coded(values.reshape(len(items), len(schema)), n_outcomes)
        fits = (((cells.rows >= 0) & (cells.rows < n_outcomes)) | (cells.rows == UNKNOWN)).all()
    problem = Problem(cells, tests["cost"].to_numpy(), items["weight"].to_numpy())
    if not (fits and (problem.test_costs >= 0).all() and (problem.item_weights > 0).all()):
        raise ValueError("a cell, cost or weight is out of range")
    return Instance(items["name"].combine_chunks(), schema, problem)


def read_instance(
    location: Location, options: "ReadOptions | None" = None, weight_column: str | None = None
) -> Instance:
    """From a run, or from a file with the names of the items in its first column."""
    if is_run(location):
        if weight_column is not None:
            raise InputError("--weight-column is for a file, and this is a run.")
        if options:
            options.refuse_for_run()
        return stored_instance(open_run(location))
    from distdt.data.reading import ReadOptions, read_cells

    table = read_cells(location, options or ReadOptions(), numeric=weight_column)
    if weight_column is None:
        return instance_of(table)
    if weight_column not in table.column_names[1:]:
        raise InputError(f"The table has no column {weight_column!r} after the items' names.")
    weights = table[weight_column].to_pylist()
    return instance_of(table.drop_columns(weight_column)).priced(item_weights=weights)


def read_numbers(location: Location, options: "ReadOptions") -> NamedNumbers:
    """Costs or weights from a file of two columns, names and numbers, with or without a header."""
    from distdt.data.reading import read_cells

    with named_in_errors(location):
        names = read_cells(location, replace(options, header=True)).column_names
        if len(names) != 2:
            raise InputError("It must have two columns: names, and numbers.")
        has_header = not re.fullmatch(r"[\d., ]+([eE][-+]?\d+)?", names[1])
        numeric = names[1] if has_header else "column_2"
        table = read_cells(location, replace(options, header=has_header), numeric=numeric)
    return NamedNumbers(*(column.to_pylist() for column in table.columns))
