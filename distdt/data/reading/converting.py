"""Giving each column its kind: the one that its cells suggest, or the one that a tree knows."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data import guards
from distdt.data.categories import texts_of
from distdt.data.columns import values_of
from distdt.data.notations import PLAIN, Notation, in_unit, units_differ
from distdt.data.reading import declared
from distdt.data.reading.arrays import dictionary_column, some
from distdt.data.reading.descriptions import ColumnDescription, describe, reason_to_leave_out
from distdt.data.reading.inference import CATEGORIES, Hints
from distdt.data.reading.names import Names
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.refusals import ColumnError, refusal
from distdt.data.reading.sheet import Cells, placeholder
from distdt.data.reading.text import Converted, TextColumn, tidied, with_one_spelling
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.text import quoted

T = TypeVar("T")

_ROWS_WORTH_THREADS = 20_000
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0")


class Roles(NamedTuple):
    """The columns that options name."""

    dropped: set[str]
    numeric: set[str]
    categorical: set[str]


class Converter:
    """Converts the columns of one file. `table` may lose rows; messages count those of the file."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells, self.options, self.table = cells, options, cells.table
        self.names = Names(cells.table.column_names)
        self._missing = self.names.markers(options.missing)

    def missing(self, name: str) -> list[str]:
        """The user's spellings of a missing cell in this column."""
        return self._missing[None] + self._missing.get(name, [])

    def unused_markers(self) -> set[str]:
        """Those like COL=TEXT that name no column and match no cell. Each is probably a slip."""
        markers = [marker for marker in self.missing("") if "=" in marker[1:]]
        texts = [it for it in self.cells.table.columns if markers and declared.is_text(it.type)]
        return {m for m in markers if not any(some(pc.is_in(it, pa.array([m]))) for it in texts)}

    def roles(self, target: str | None) -> Roles:
        options, names = self.options, self.names
        dropped = names.require_all(options.drop, "--drop")
        numeric = names.require_all(options.numeric, "--numeric")
        if "all" in options.categorical and names.find("all") is None:
            categorical = set(self.table.column_names) - numeric
        else:
            categorical = names.require_all(options.categorical, "--categorical")
        if target in dropped | numeric:
            raise InputError(f"{target!r} is the target, so --drop and --numeric cannot name it.")
        if both := numeric & categorical:
            raise InputError(f"Column {min(both)!r} is given to both --numeric and --categorical.")
        return Roles(dropped, numeric, categorical - dropped - {target})

    def is_index(self, name: str) -> bool:
        """Whether it is named as pandas and R leave the rows' labels."""
        is_first = name == placeholder(0) and self.options.header is not False
        return is_first or bool(_UNNAMED_INDEX.fullmatch(name))

    def keep_rows_with(self, column: pa.Array) -> None:
        if column.null_count:
            self.table = self.table.filter(column.is_valid())

    def inferred(self, name: str) -> Converted:
        is_declared = name in self.cells.declared
        return self._as_declared(name) if is_declared else self.text(name).inferred()

    def as_typed(self, name: str) -> Converted:
        if name in self.cells.declared:
            return self._as_declared(name, categorical=True)
        return self.text(name).as_typed()

    def as_categories(self, name: str, known: pa.Array | None = None) -> Converted:
        """With `known`, spelled as those are."""
        raw = self.table[name]
        if name not in self.cells.declared and known is None:
            return self.text(name).as_categories()
        if not declared.is_text(raw.type):
            column = self._as_declared(name, categorical=True).column
            if known is None:
                return Converted(column)
            texts = pa.array(texts_of(values_of(column.dictionary)), pa.string())
            raw = pa.chunked_array([dictionary_column(texts, column.indices)])
        elif known is None:
            return self._as_declared(name)
        return self.text(name, raw).as_known_categories(known)

    def as_kind(self, name: str, kind: Kind, training: Notation = PLAIN) -> Converted:
        """As numbers, dates or times."""
        raw = self.table[name]
        is_date_as_number = kind == Kind.DATE and pa.types.is_integer(raw.type)
        if is_date_as_number or pa.types.is_dictionary(raw.type) or declared.is_text(raw.type):
            refuse_unusable(name, raw)
            return self.text(name, raw.cast(pa.string()), training).as_kind(kind)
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

    def _first_of(self, name: str, cells: Sequence[str]) -> tuple[str, str]:
        column = tidied(self.cells.table[name].cast(pa.string()))
        row = pc.index(pc.is_in(column, pa.array(cells)), True).as_py()
        return f"data row {row + 1:,}", column[row].as_py()

    def _as_declared(self, name: str, *, categorical: bool = False) -> Converted:
        raw = self.table[name]
        refuse_unusable(name, raw)
        return Converted(declared.normalised(raw, self.missing(name), categorical=categorical))

    def text(
        self, name: str, raw: pa.ChunkedArray | None = None, training: Notation = PLAIN
    ) -> TextColumn:
        options = replace(self.options, decimal=".") if name in self.cells.numeric else self.options
        hints = Hints(options, self._other_marks, self.cells.decimal, training)
        return TextColumn(self.table[name] if raw is None else raw, self.missing(name), hints)

    @cached_property
    def proven_marks(self) -> dict[str, set[str]]:
        names = (field.name for field in self.table.schema if pa.types.is_string(field.type))
        return {n: self.text(n).proven_marks() for n in names if n not in self.cells.numeric}

    def _other_marks(self) -> set[str]:
        return set().union(*self.proven_marks.values())


def refuse_unusable(name: str, raw: pa.ChunkedArray) -> None:
    if not declared.is_usable(raw):
        raise InputError(f"Column {quoted(name)} holds {raw.type}, not numbers, dates or text.")


def infer_columns(
    converter: Converter, target: str | None
) -> tuple[dict[str, Converted], list[ColumnDescription]]:
    table, (dropped, numeric, categorical) = converter.table, converter.roles(target)
    features = [name for name in table.column_names if name != target]

    def convert(name: str) -> tuple[Converted | None, ColumnDescription]:
        raw, reason = table[name], ""
        if name in dropped:
            reason = "--drop"
        elif not declared.is_usable(raw):
            reason = f"it holds {raw.type}"
        elif raw.null_count == len(raw):
            reason = guards.EMPTY
        elif name in categorical:
            converted = converter.as_categories(name)
        elif name in numeric:
            converted = converter.as_kind(name, Kind.REAL)
        else:
            converted = converter.inferred(name)
            reason = reason_to_leave_out(name, converted.column, converter.is_index(name))
            if converted.decision == CATEGORIES:
                converted = replace(converted, column=with_one_spelling(converted.column))
        if not reason and converted.column.null_count == len(raw):
            reason = guards.EMPTY
        if reason:
            remark, is_in_schema = guards.with_remedy(reason), reason in guards.REMEDIES
            return None, ColumnDescription(name, "left out", remark, None, is_in_schema)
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
