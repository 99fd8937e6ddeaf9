"""From a file to a typed table: the target, the columns to use, and what to say about them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.categories import texts_of
from distdt.data.notations import in_unit, units_differ, with_notations
from distdt.data.reading import declared
from distdt.data.reading.categories import dictionary_column, in_known_spelling, tidied
from distdt.data.reading.files import read_file
from distdt.data.reading.inference import Converted, Converter, Distinct
from distdt.data.reading.layout import counted, placeholder
from distdt.data.reading.names import Names, folded
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.summary import (
    EMPTY,
    ColumnSummary,
    look_alike_note,
    reason_to_leave_out,
    refuse_continuous,
    summarise,
)
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.locations import Location, shown

T = TypeVar("T")

_ROWS_WORTH_THREADS = 20_000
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


def read_cells(
    location: Location, options: ReadOptions = _DEFAULTS, *, target: str | None = None
) -> pa.Table:
    """The table with no type inferred. Text is trimmed, and null where blank or `--missing`.

    `target` only helps to find the header.
    """
    cells = read_file(location, options, frozenset([folded(target)] if target else []))
    table = cells.table
    _refuse_no_rows(table, location)
    table = table.drop_columns(Names(table.column_names).require_all(options.drop, "--drop"))
    _refuse_single_column(table)
    if cells.declared:
        plain = [c.cast(pa.string()) if declared.is_text(c.type) else c for c in table.columns]
        return pa.table(plain, names=table.column_names)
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
        column = _as_categories(target, table[target], converter, labels).column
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
        columns, inferred = _infer_columns(table, converter, target)
        if not columns and not partial:
            reasons = " ".join(f"{one.name!r} is left out: {one.detail}." for one in inferred[:3])
            raise InputError(f"No column is left to split on. {reasons}")
        summaries = inferred + summaries
        notes += filter(None, (look_alike_note(*named) for named in (columns | classes).items()))
    else:
        columns = _match_columns(table, converter, like)
    # Selecting nothing keeps the row count, which a tree that is a single leaf still needs.
    result = pa.table(columns | classes) if columns or classes else table.select([])
    result = with_notations(result, {it.name: it.notation for it in summaries if it.notation})
    return Reading(result, target, notes, summaries, n_without_target, _kept(table, keep))


def _kept(table: pa.Table, wanted: Sequence[str]) -> dict[str, pa.ChunkedArray]:
    names = Names(table.column_names).require_all(wanted, "--keep") if wanted else ()
    kept = {name: table[name] for name in table.column_names if name in names}
    for name, column in kept.items():
        _refuse_unusable(name, column)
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


def _refuse_unusable(name: str, raw: pa.ChunkedArray) -> None:
    if not declared.is_usable(raw):
        raise InputError(f"Column {name!r} holds {raw.type}, not numbers, dates or text.")


def resolve_target(target: str, table: pa.Table, options: ReadOptions) -> str:
    if options.header is False and target.isdecimal():
        target = placeholder(int(target) - 1)
    return Names(table.column_names).require(target, "--target")


def _as_categories(
    name: str, raw: pa.ChunkedArray, converter: Converter, known: pa.Array | None = None
) -> Converted:
    if known is not None and declared.is_text(raw.type):
        return Distinct(name, raw, converter).as_known_categories(known)
    if not converter.cells.declared:
        return Distinct(name, raw, converter).as_categories()
    converted = _as_declared(name, raw, converter, categorical=True)
    if known is None:
        return converted
    texts = pa.array(texts_of(converted.column.dictionary.to_pylist()), pa.string())
    spelled = in_known_spelling(texts, texts, known)
    return Converted(dictionary_column(spelled, converted.column.indices))


def _as_declared(
    name: str, raw: pa.ChunkedArray, converter: Converter, *, categorical: bool = False
) -> Converted:
    _refuse_unusable(name, raw)
    return Converted(declared.normalised(raw, converter.options.missing, categorical=categorical))


def _as_numbers(name: str, raw: pa.ChunkedArray, converter: Converter) -> Converted:
    if pa.types.is_dictionary(raw.type) or declared.is_text(raw.type):
        return converter.as_numbers(name, raw.cast(pa.string()))
    return _as_declared(name, raw, converter)


def _infer_columns(
    table: pa.Table, converter: Converter, target: str | None
) -> tuple[dict[str, pa.Array], list[ColumnSummary]]:
    options, names = converter.options, Names(converter.cells.table.column_names)
    dropped = names.require_all(options.drop, "--drop")
    numeric = names.require_all(options.numeric, "--numeric")
    if "all" in options.categorical and names.find("all") is None:
        categorical = set(table.column_names) - numeric
    else:
        categorical = names.require_all(options.categorical, "--categorical")
    if target in dropped | numeric:
        raise InputError(f"{target!r} is the target, so --drop and --numeric cannot name it.")
    if both := numeric & categorical:
        raise InputError(f"Column {min(both)!r} is given to both --numeric and --categorical.")

    def convert(name: str) -> tuple[pa.Array | None, ColumnSummary]:
        raw, reason = table[name], ""
        if name in dropped:
            reason = "--drop"
        elif raw.null_count == len(raw):
            reason = EMPTY
        elif not declared.is_usable(raw):
            reason = f"it holds {raw.type}"
        elif name in categorical:
            converted = _as_categories(name, raw, converter)
        elif name in numeric:
            converted = _as_numbers(name, raw, converter)
        else:
            is_declared = converter.cells.declared
            converted = (
                _as_declared(name, raw, converter) if is_declared else converter.infer(name, raw)
            )
            is_index = name == placeholder(0) and options.header is not False
            reason = reason_to_leave_out(name, converted.column, is_index)
        if not reason and converted.column.null_count == len(raw):
            reason = EMPTY
        if reason:
            return None, ColumnSummary(name, "left out", reason)
        return converted.column, summarise(name, converted)

    results = _for_each(convert, table.column_names, len(table))
    columns = {summary.name: column for column, summary in results if column is not None}
    return columns, [summary for _, summary in results]


def _match_columns(table: pa.Table, converter: Converter, like: Schema) -> dict[str, pa.Array]:
    names = Names(table.column_names)
    places = {name: place for place, name in enumerate(like.names.to_pylist())}
    sources = {
        name: source
        for name in places
        if (source := names.find(name)) is not None and (source == name or source not in places)
    }

    def convert(name: str) -> pa.Array:
        source, place = sources[name], places[name]
        raw = table[source]
        if like.kinds[place] == Kind.CATEGORICAL:
            return _as_categories(source, raw, converter, like.values(place)).column
        notation = like.notations.get(name, "")
        if like.kinds[place] == Kind.DATE:
            if declared.is_text(raw.type):
                return Distinct(source, raw, converter).as_dates(notation or None).column
            return _as_numbers(source, raw, converter).column
        numbers = _as_numbers(source, raw, converter)
        if units_differ(numbers.notation, notation) and numbers.column.null_count < len(raw):
            raise InputError(
                f"Column {source!r} is {in_unit(numbers.notation)}, and was {in_unit(notation)} "
                "in training. Units are not converted, so write it as it was."
            )
        return numbers.column

    return dict(zip(sources, _for_each(convert, list(sources), len(table)), strict=True))


def _for_each(convert: Callable[[str], T], names: list[str], n_rows: int) -> list[T]:
    if n_rows < _ROWS_WORTH_THREADS:
        return list(map(convert, names))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(convert, names))
