"""Giving each column its kind: the one that its cells suggest, or the one that a tree knows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.categories import texts_of
from distdt.data.columns import values_of
from distdt.data.notations import PLAIN, Notation, in_unit, units_differ
from distdt.data.reading import declared
from distdt.data.reading.arrays import dictionary_column
from distdt.data.reading.descriptions import EMPTY, ColumnDescription, describe, reason_to_leave_out
from distdt.data.reading.inference import Hints
from distdt.data.reading.names import Names
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.refusals import ColumnError, refusal
from distdt.data.reading.sheet import Cells, placeholder
from distdt.data.reading.text import Converted, TextColumn, tidied
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.text import quoted

T = TypeVar("T")

_ROWS_WORTH_THREADS = 20_000


class Converter:
    """Converts the columns of one file. `table` may lose rows; messages count those of the file."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells, self.options, self.table = cells, options, cells.table
        self.names = Names(cells.table.column_names)
        self._missing = self.names.markers(options.missing)

    def missing(self, name: str) -> list[str]:
        """The user's spellings of a missing cell in this column."""
        return self._missing[None] + self._missing.get(name, [])

    def inferred(self, name: str) -> Converted:
        return self._as_declared(name) if self.cells.declared else self._text(name).inferred()

    def as_categories(self, name: str, known: pa.Array | None = None) -> Converted:
        """With `known`, spelled as those are."""
        raw = self.table[name]
        if not self.cells.declared and known is None:
            return self._text(name).as_categories()
        if not declared.is_text(raw.type):
            column = self._as_declared(name, categorical=True).column
            if known is None:
                return Converted(column)
            texts = pa.array(texts_of(values_of(column.dictionary)), pa.string())
            raw = pa.chunked_array([dictionary_column(texts, column.indices)])
        elif known is None:
            return self._as_declared(name)
        return self._text(name, raw).as_known_categories(known)

    def as_kind(self, name: str, kind: Kind, training: Notation = PLAIN) -> Converted:
        """As numbers, dates or times."""
        raw = self.table[name]
        is_date_as_number = kind == Kind.DATE and pa.types.is_integer(raw.type)
        if is_date_as_number or pa.types.is_dictionary(raw.type) or declared.is_text(raw.type):
            refuse_unusable(name, raw)
            return self._text(name, raw.cast(pa.string()), training).as_kind(kind)
        return self._as_declared(name)

    def each(self, convert: Callable[[str], T], names: list[str], *, can_drop: bool) -> list[T]:
        """Convert many columns, and refuse all the faulty ones in one message."""

        def attempt(name: str) -> T | ColumnError:
            try:
                return convert(name)
            except ColumnError as fault:
                return fault

        if len(self.table) < _ROWS_WORTH_THREADS:
            results = list(map(attempt, names))
        else:
            with ThreadPoolExecutor(pa.cpu_count()) as pool:
                results = list(pool.map(attempt, names))
        named = zip(names, results, strict=True)
        if faults := {name: it for name, it in named if isinstance(it, ColumnError)}:
            raise refusal(faults, self._first_of, can_drop=can_drop)
        return [result for result in results if not isinstance(result, ColumnError)]

    def _first_of(self, name: str, cells: Sequence[str]) -> tuple[int, str]:
        column = tidied(self.cells.table[name].cast(pa.string()))
        row = pc.index(pc.is_in(column, pa.array(cells)), True).as_py()
        return row, column[row].as_py()

    def _as_declared(self, name: str, *, categorical: bool = False) -> Converted:
        raw = self.table[name]
        refuse_unusable(name, raw)
        return Converted(declared.normalised(raw, self.missing(name), categorical=categorical))

    def _text(
        self, name: str, raw: pa.ChunkedArray | None = None, training: Notation = PLAIN
    ) -> TextColumn:
        options = replace(self.options, decimal=".") if name in self.cells.numeric else self.options
        hints = Hints(options, lambda: self._proven_marks, self.cells.decimal, training)
        return TextColumn(self.table[name] if raw is None else raw, self.missing(name), hints)

    @cached_property
    def _proven_marks(self) -> set[str]:
        names = (field.name for field in self.table.schema if pa.types.is_string(field.type))
        texts = (self._text(name) for name in names if name not in self.cells.numeric)
        return {mark for text in texts for mark in text.proven_marks()}


def refuse_unusable(name: str, raw: pa.ChunkedArray) -> None:
    if not declared.is_usable(raw):
        raise InputError(f"Column {quoted(name)} holds {raw.type}, not numbers, dates or text.")


def infer_columns(
    converter: Converter, target: str | None
) -> tuple[dict[str, Converted], list[ColumnDescription]]:
    options, names, table = converter.options, converter.names, converter.table
    features = [name for name in table.column_names if name != target]
    dropped = names.require_all(options.drop, "--drop")
    numeric = names.require_all(options.numeric, "--numeric")
    if "all" in options.categorical and names.find("all") is None:
        categorical = set(features) - numeric
    else:
        categorical = names.require_all(options.categorical, "--categorical")
    if target in dropped | numeric:
        raise InputError(f"{target!r} is the target, so --drop and --numeric cannot name it.")
    if both := numeric & categorical:
        raise InputError(f"Column {min(both)!r} is given to both --numeric and --categorical.")

    def convert(name: str) -> tuple[Converted | None, ColumnDescription]:
        raw, reason = table[name], ""
        if name in dropped:
            reason = "--drop"
        elif raw.null_count == len(raw):
            reason = EMPTY
        elif not declared.is_usable(raw):
            reason = f"it holds {raw.type}"
        elif name in categorical:
            converted = converter.as_categories(name)
        elif name in numeric:
            converted = converter.as_kind(name, Kind.REAL)
        else:
            converted = converter.inferred(name)
            is_index = name == placeholder(0) and options.header is not False
            reason = reason_to_leave_out(name, converted.column, is_index)
        if not reason and converted.column.null_count == len(raw):
            reason = EMPTY
        if reason:
            return None, ColumnDescription(name, "left out", reason)
        return converted, describe(name, converted)

    results = converter.each(convert, features, can_drop=True)
    columns = {description.name: converted for converted, description in results if converted}
    return columns, [description for _, description in results]


def match_columns(converter: Converter, like: Schema) -> dict[str, Converted]:
    places = {name: place for place, name in enumerate(like.names.to_pylist())}
    sources = {
        source: name
        for name in places
        if (source := converter.names.find(name)) is not None
        and (source == name or source not in places)
    }

    def convert(source: str) -> Converted:
        place, training = places[sources[source]], like.notations.get(sources[source], PLAIN)
        if like.kinds[place] == Kind.CATEGORICAL:
            return converter.as_categories(source, like.values(place))
        converted = converter.as_kind(source, Kind(like.kinds[place]), training)
        unit, column = converted.notation.unit, converted.column
        if units_differ(unit, training.unit) and column.null_count < len(column):
            raise InputError(
                f"Column {quoted(source)} is {in_unit(unit)}, and was {in_unit(training.unit)} "
                "in training. Units are not converted, so write it as it was."
            )
        return converted

    converted = converter.each(convert, list(sources), can_drop=False)
    return dict(zip(sources.values(), converted, strict=True))
