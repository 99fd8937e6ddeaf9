"""From a file to a typed table: the target, the columns to use, and what to say about them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from logging import getLogger
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data import guards
from distdt.data.categories import texts_of
from distdt.data.columns import values_of
from distdt.data.markers import BLANKS
from distdt.data.notations import with_notations
from distdt.data.reading import declared
from distdt.data.reading.arrays import some
from distdt.data.reading.converting import Converter, infer_columns, match_columns, refuse_unusable
from distdt.data.reading.descriptions import (
    ColumnDescription,
    describe,
    note_on_column,
    refuse_continuous,
)
from distdt.data.reading.files import read_file
from distdt.data.reading.fragments import fragments_of, is_data_set, joined_cells
from distdt.data.reading.names import Names, folded
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import Cells, placeholder
from distdt.data.reading.text import Converted, tidied
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.locations import Location, shown
from distdt.text import counted, listed, quoted

_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Reading:
    """A table of numbers, dates and dictionary-encoded categories, with null for missing."""

    table: pa.Table
    target: str | None = None
    notes: list[str] = field(default_factory=list)
    columns: list[ColumnDescription] = field(default_factory=list)
    n_without_target: int = 0
    kept: dict[str, pa.ChunkedArray] = field(default_factory=dict)  # cells as the file has them
    weights: pa.Array | None = None  # of the rows, if the file gives any
    categorical: frozenset[str] = frozenset()  # the columns that options name so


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
    cells = _read([location], options, frozenset([folded(target)] if target else []))
    log_notes(location, cells.notes)
    table = cells.table
    converter = Converter(cells, options)
    table = table.drop_columns(converter.names.require_all(options.drop, "--drop"))
    refuse_single_column(table)
    plain = _untyped(table) if cells.declared else _trimmed(table)
    for place, name in enumerate(table.column_names if options.missing else ()):
        if markers := converter.missing(name):
            column = plain.column(place)
            is_missing = pc.is_in(column.cast(pa.string()), pa.array(markers))
            plain = plain.set_column(place, name, pc.if_else(is_missing, None, column))
    if numeric in table.column_names:
        convert = partial(converter.as_kind, kind=Kind.REAL)
        (numbers,) = converter.each(convert, [str(numeric)], can_drop=False)
        return plain.set_column(table.column_names.index(numeric), numeric, numbers.column)
    return plain


def _untyped(table: pa.Table) -> pa.Table:
    plain = [c.cast(pa.string()) if declared.is_text(c.type) else c for c in table.columns]
    return pa.table(plain, names=table.column_names)


def _trimmed(table: pa.Table) -> pa.Table:
    # All columns in one call each: there can be many thousands of them.
    joined = tidied(pa.chunked_array([c for column in table.columns for c in column.chunks]))
    joined = pc.if_else(pc.equal(joined, ""), None, joined)
    columns = [joined.slice(start, len(table)) for start in range(0, len(joined), len(table))]
    return pa.table(columns, names=table.column_names)


def read_table(
    location: Location | Sequence[Location],
    options: ReadOptions = _DEFAULTS,
    *,
    target: str | None = None,
    like: Schema | None = None,
    labels: pa.Array | None = None,
    keep: Sequence[str] = (),
) -> Reading:
    """Read a file, or many as one table, to grow a tree on or, with `like`, to send down one.

    Rows without a `target` are left out. With `like`, the columns that the schema names get its
    names, kinds and spellings, the target is spelled as in `labels`, and no other column is read.
    The columns named in `keep` are also handed over untouched.
    """
    locations = location if isinstance(location, list | tuple) else [location]
    cells = _read(locations, options, wanted_names(target, like))
    return typed(cells, options, target=target, like=like, labels=labels, keep=keep)


def _read(locations: Sequence[Any], options: ReadOptions, wanted: frozenset[str]) -> Cells:
    if is_data_set(names := list(map(os.fspath, locations))):
        cells = joined_cells(fragments_of(names), options, wanted)
    else:
        cells = read_file(locations[0], options, wanted)
    if not cells.table.num_rows:
        raise InputError(f"{shown(locations[0])} has no data rows.")
    return cells


def wanted_names(target: str | None, like: Schema | None) -> frozenset[str]:
    """The folded names by which the header is found."""
    wanted = [
        *([] if target is None else [target]),
        *(like.names.to_pylist() if like is not None else ()),
    ]
    return frozenset(map(folded, wanted)) - {""}


def typed(
    cells: Cells,
    options: ReadOptions = _DEFAULTS,
    *,
    target: str | None = None,
    like: Schema | None = None,
    labels: pa.Array | None = None,
    is_fragment: bool = False,
    keep: Sequence[str] = (),
) -> Reading:
    """`read_table` for cells that are already in memory.

    A table that `is_fragment` of a data set may have no row with a target.
    """
    converter, notes, weights = Converter(cells, options), list(cells.notes), cells.weights
    if like is None:
        refuse_single_column(cells.table)
        for marker in converter.unused_markers():  # or a -999 might stay among the numbers
            converter.names.require(marker.partition("=")[0], "--missing")

    classes: dict[str, Converted] = {}
    n_without_target = 0
    if target is not None:
        target = resolve_target(target, cells.table, options)
        column = _classes(converter, target, labels, is_fragment)
        if n_without_target := column.null_count:
            notes += _notes_on_lost_targets(cells.table[target], column, is_fragment)
            converter.keep_rows_with(column)
            weights = weights and weights.filter(column.is_valid())
        classes = {target: Converted(column.drop_null() if n_without_target else column)}
    descriptions = [describe(name, converted, "target") for name, converted in classes.items()]

    if like is None:
        columns, inferred = infer_columns(converter, target)
        if not columns:
            raise guards.no_column_left({it.name: it.detail for it in inferred})
        descriptions = inferred + descriptions
        notes += filter(
            None, (note_on_column(n, it.column) for n, it in (columns | classes).items())
        )
    else:
        columns = match_columns(converter, like)
    columns |= classes
    # Selecting nothing keeps the row count, which a tree that is a single leaf still needs.
    table = converter.table.select([])
    if columns:
        table = pa.table({name: converted.column for name, converted in columns.items()})
    table = with_notations(table, {name: converted.notation for name, converted in columns.items()})
    kept = _kept(converter.table, keep)
    categorical = frozenset(() if like is not None else converter.roles(target).categorical)
    return Reading(table, target, notes, descriptions, n_without_target, kept, weights, categorical)


def _classes(
    converter: Converter, target: str, labels: pa.Array | None, is_fragment: bool
) -> pa.DictionaryArray:
    column = converter.as_categories(target, labels).column
    if column.null_count == len(column) and not is_fragment:
        raise InputError(f"The target column {quoted(target)} is empty.")
    if labels is None:
        n_rows = len(column) - column.null_count
        refuse_continuous(target, column.dictionary, n_rows, converter.options)
    values = column.dictionary
    if pa.types.is_floating(values.type) and some(pc.not_equal(pc.floor(values), values)):
        # Grades such as 0.5 are labels, as they are in a text file.
        return pa.DictionaryArray.from_arrays(column.indices, texts_of(values_of(values)))
    return column


def _notes_on_lost_targets(raw: pa.ChunkedArray, classes: pa.Array, is_fragment: bool) -> list[str]:
    """A marker of missing cells may have removed a class, so each is named."""
    lost = tidied(raw.filter(classes.is_null()).cast(pa.string()).drop_null()).unique()
    written = sorted(set(lost.to_pylist()).difference(BLANKS))
    naming = f", counting {listed(written)} as missing" if written else ""
    if is_fragment and not written:
        return []
    return [f"Left out {counted(classes.null_count, 'row')} without a target{naming}."]


def _kept(table: pa.Table, wanted: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    names = Names(table.column_names).require_all(wanted, "--keep") if wanted else ()
    kept = {name: table[name] for name in table.column_names if name in names}
    for name, column in kept.items():
        refuse_unusable(name, column)
        if pa.types.is_dictionary(column.type):  # so that every fragment gives the same type
            kept[name] = column.cast(column.type.value_type)
    return kept


def refuse_single_column(table: pa.Table) -> None:
    if table.num_columns < 2:
        raise InputError(
            "The table has only one column. If a character other than , ; | or a tab parts "
            "its cells, pass --separator."
        )


def resolve_target(target: str, table: pa.Table, options: ReadOptions) -> str:
    if options.header is False and target.isdecimal():
        target = placeholder(int(target) - 1)
    return Names(table.column_names).require(target, "--target")
