"""From a file to a typed table: the target, the columns to use, and what to say about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from logging import getLogger

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.notations import with_notations
from distdt.data.reading import declared
from distdt.data.reading.categories import tidied
from distdt.data.reading.converting import (
    as_categories,
    as_numbers,
    infer_columns,
    match_columns,
    refuse_unusable,
)
from distdt.data.reading.files import read_file
from distdt.data.reading.inference import Converted, Converter
from distdt.data.reading.layout import counted, placeholder
from distdt.data.reading.names import Names, folded
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.summary import (
    ColumnSummary,
    look_alike_note,
    refuse_continuous,
    summarise,
)
from distdt.data.schema import Schema
from distdt.errors import InputError
from distdt.locations import Location, shown

_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Reading:
    """A table of numbers, dates and dictionary-encoded categories, with null for missing."""

    table: pa.Table
    target: str | None = None
    notes: list[str] = field(default_factory=list)
    columns: list[ColumnSummary] = field(default_factory=list)
    n_without_target: int = 0
    kept: dict[str, pa.ChunkedArray] = field(default_factory=dict)  # cells as the file has them


def log_notes(location: Location, notes: list[str]) -> None:
    """Skipped rows, and the choice of a sheet, decide which rows the results belong to."""
    if notes:
        getLogger(__name__).info("%s: %s", shown(location), " ".join(notes))


def read_cells(
    location: Location,
    options: ReadOptions = _DEFAULTS,
    *,
    target: str | None = None,
    numeric: str | None = None,
) -> pa.Table:
    """The table with no type inferred. Text is trimmed, and null where blank or `--missing`.

    Only a column named `numeric` is converted. `target` only helps to find the header.
    """
    cells = read_file(location, options, frozenset([folded(target)] if target else []))
    log_notes(location, cells.notes)
    table = cells.table
    _refuse_no_rows(table, location)
    table = table.drop_columns(Names(table.column_names).require_all(options.drop, "--drop"))
    _refuse_single_column(table)
    plain = _untyped(table) if cells.declared else _trimmed(table, options)
    if numeric in table.column_names:
        numbers = as_numbers(str(numeric), table[numeric], Converter(cells, options)).column
        return plain.set_column(table.column_names.index(numeric), numeric, numbers)
    return plain


def _untyped(table: pa.Table) -> pa.Table:
    plain = [c.cast(pa.string()) if declared.is_text(c.type) else c for c in table.columns]
    return pa.table(plain, names=table.column_names)


def _trimmed(table: pa.Table, options: ReadOptions) -> pa.Table:
    # All columns in one call each: there can be many thousands of them.
    joined = tidied(pa.chunked_array([c for column in table.columns for c in column.chunks]))
    joined = pc.if_else(pc.is_in(joined, pa.array(["", *options.missing])), None, joined)
    columns = [joined.slice(start, len(table)) for start in range(0, len(joined), len(table))]
    return pa.table(columns, names=table.column_names)


def read_table(
    location: Location,
    options: ReadOptions = _DEFAULTS,
    *,
    target: str | None = None,
    like: Schema | None = None,
    labels: pa.Array | None = None,
    partial: bool = False,
    keep: Sequence[str] = (),
) -> Reading:
    """Read a file to grow a tree on or, with `like`, to send down one.

    Rows without a `target` are left out. With `like`, the columns that the schema names get its
    names, kinds and spellings, the target is spelled as in `labels`, and no other column is read.
    A `partial` table is one piece of a data set, so it may have no usable row or column.
    The columns named in `keep` are also handed over untouched.
    """
    wanted = [*([] if target is None else [target]), *(like.names.to_pylist() if like else ())]
    cells = read_file(location, options, frozenset(map(folded, wanted)) - {""})
    if not partial:
        _refuse_no_rows(cells.table, location)
    return _typed(Converter(cells, options), target, like, labels, partial, keep)


def read_arrow(
    table: pa.Table,
    options: ReadOptions = _DEFAULTS,
    *,
    target: str | None = None,
    like: Schema | None = None,
    labels: pa.Array | None = None,
    partial: bool = False,
    keep: Sequence[str] = (),
) -> Reading:
    """`read_table` for a typed table that is already in memory."""
    if not partial:
        _refuse_no_rows(table, "The table")
    converter = Converter(declared.declared_cells(table), options)
    return _typed(converter, target, like, labels, partial, keep)


def _typed(
    converter: Converter,
    target: str | None,
    like: Schema | None,
    labels: pa.Array | None,
    partial: bool,
    keep: Sequence[str],
) -> Reading:
    table, notes, options = converter.cells.table, list(converter.cells.notes), converter.options
    if like is None:
        _refuse_single_column(table)

    classes: dict[str, pa.Array] = {}
    summaries, n_without_target = [], 0
    if target is not None:
        target = resolve_target(target, table, options)
        column = as_categories(target, table[target], converter, labels).column
        n_without_target = column.null_count
        if n_without_target == len(column) and not partial:
            raise InputError(f"The target column {target!r} is empty.")
        if like is None and folded(target) not in map(folded, options.categorical):
            refuse_continuous(target, column, is_whole=not partial)
        if n_without_target and not partial:
            notes.append(f"Left out {counted(n_without_target, 'row')} without a target.")
        if n_without_target:
            table, column = table.filter(column.is_valid()), column.drop_null()
        table, classes = table.drop_columns(target), {target: column}
        summaries = [summarise(target, Converted(column), "target")]

    if like is None:
        columns, inferred = infer_columns(table, converter, target)
        if not columns and not partial:
            reasons = " ".join(f"{one.name!r} is left out: {one.detail}." for one in inferred[:3])
            raise InputError(f"No column is left to split on. {reasons}")
        summaries = inferred + summaries
        notes += filter(None, (look_alike_note(*named) for named in (columns | classes).items()))
    else:
        columns = match_columns(table, converter, like)
    # Selecting nothing keeps the row count, which a tree that is a single leaf still needs.
    result = pa.table(columns | classes) if columns or classes else table.select([])
    result = with_notations(result, {it.name: it.notation for it in summaries if it.notation})
    return Reading(result, target, notes, summaries, n_without_target, _kept(table, keep))


def _kept(table: pa.Table, wanted: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    names = Names(table.column_names).require_all(wanted, "--keep") if wanted else ()
    kept = {name: table[name] for name in table.column_names if name in names}
    for name, column in kept.items():
        refuse_unusable(name, column)
        if pa.types.is_dictionary(column.type):  # so that every piece gives the same type
            kept[name] = column.cast(column.type.value_type)
    return kept


def _refuse_no_rows(table: pa.Table, source: Location) -> None:
    if not table.num_rows:
        raise InputError(f"{shown(source)} has no data rows.")


def _refuse_single_column(table: pa.Table) -> None:
    if table.num_columns < 2:
        raise InputError(
            "The table has only one column. If a character other than , ; | or a tab parts "
            "its cells, pass --separator."
        )


def resolve_target(target: str, table: pa.Table, options: ReadOptions) -> str:
    if options.header is False and target.isdecimal():
        target = placeholder(int(target) - 1)
    return Names(table.column_names).require(target, "--target")
