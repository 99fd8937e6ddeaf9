"""Giving each column its kind: the one that its cells suggest, or the one that a tree knows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

from distdt.data.categories import texts_of
from distdt.data.notations import in_unit, units_differ
from distdt.data.reading import declared
from distdt.data.reading.categories import dictionary_column, in_known_spelling
from distdt.data.reading.inference import Converted, Converter, Distinct
from distdt.data.reading.layout import placeholder
from distdt.data.reading.names import Names
from distdt.data.reading.summary import (
    EMPTY,
    ColumnSummary,
    reason_to_leave_out,
    summarise,
)
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError

T = TypeVar("T")

_ROWS_WORTH_THREADS = 20_000


def refuse_unusable(name: str, raw: pa.ChunkedArray) -> None:
    if not declared.is_usable(raw):
        raise InputError(f"Column {name!r} holds {raw.type}, not numbers, dates or text.")


def as_categories(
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
    refuse_unusable(name, raw)
    return Converted(declared.normalised(raw, converter.options.missing, categorical=categorical))


def as_numbers(name: str, raw: pa.ChunkedArray, converter: Converter) -> Converted:
    if pa.types.is_dictionary(raw.type) or declared.is_text(raw.type):
        return converter.as_numbers(name, raw.cast(pa.string()))
    return _as_declared(name, raw, converter)


def infer_columns(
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
            converted = as_categories(name, raw, converter)
        elif name in numeric:
            converted = as_numbers(name, raw, converter)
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


def match_columns(table: pa.Table, converter: Converter, like: Schema) -> dict[str, pa.Array]:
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
            return as_categories(source, raw, converter, like.values(place)).column
        notation = like.notations.get(name, "")
        if like.kinds[place] == Kind.DATE:
            if declared.is_text(raw.type):
                return Distinct(source, raw, converter).as_dates(notation or None).column
            return as_numbers(source, raw, converter).column
        numbers = as_numbers(source, raw, converter)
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
