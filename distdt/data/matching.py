"""A column of a new table, in the terms of the column that a tree was grown on."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from distdt.data.categories import codes_of, texts_of
from distdt.data.columns import Columns, Factor, Reals, columns_of
from distdt.data.notations import LOCAL, OFFSETS, PLAIN, Notation, has_year, with_zone
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.text import quoted

_KIND_WORDS = {Kind.REAL: "numbers", Kind.DATE: "dates", Kind.TIME: "times of day"}


def matched(columns: Columns, place: int, schema: Schema, feature: int) -> np.ndarray:
    """The codes of a categorical feature, or the reals of any other."""
    kind, name = schema.kinds[feature], columns.names[place]
    column = columns.read(place, categorical=kind == Kind.CATEGORICAL)
    if kind == Kind.CATEGORICAL:
        assert isinstance(column, Factor)
        categories = schema.values(feature).to_pylist()
        return codes_of(column, categories, np.int8 if len(categories) < 128 else np.int32)
    given = columns.notations.get(name, PLAIN)
    if isinstance(column, Factor):
        column, given = _parsed(column, schema.take([feature]))
    if column.kind == kind != Kind.DATE or np.isnan(column.values).all():
        return column.values
    if column.kind != kind:
        raise _wrong_kind(name, column.kind, kind)
    trained = schema.notations.get(schema.name(feature), PLAIN)
    if (has := has_year(given.date_format)) != has_year(trained.date_format):
        raise _written_otherwise(name, "year", has)
    return _in_zone(name, column.values, with_zone(given, column.zone).zone, trained.zone)


def _written_otherwise(name: str, part: str, has: bool) -> InputError:
    now, before = ("a", "none") if has else ("no", "one")
    return InputError(
        f"The dates in column {quoted(name)} have {now} {part}, and had {before} in training. "
        "Write them as they were."
    )


def _wrong_kind(name: str, given: Kind, trained: int) -> InputError:
    advice = " Give them as dates, or as ISO 8601 text." if trained == Kind.DATE else ""
    return InputError(
        f"Column {quoted(name)} holds {_KIND_WORDS[given]}, and held "
        f"{_KIND_WORDS[Kind(trained)]} in training.{advice}"
    )


def _parsed(column: Factor, like: Schema) -> tuple[Reals, Notation]:
    """Text is read as it would be in a file."""
    if like.kinds[0] == Kind.REAL and not like.notations.get(like.name(0)):
        with suppress(ValueError, TypeError):
            return Reals(np.array([*column.values, np.nan], np.float64)[column.indices]), PLAIN
    from distdt.data.reading.sheet import Cells
    from distdt.data.reading.table import typed

    indices = pa.array(column.indices, mask=column.indices < 0)
    cells = pa.array(texts_of(column.values), pa.string()).take(indices)
    table = typed(Cells(pa.table({like.name(0): cells})), like=like).table
    parsed = columns_of(table)
    reals = parsed.read(0)
    assert isinstance(reals, Reals)
    return reals, parsed.notations.get(like.name(0), PLAIN)


def _in_zone(name: str, seconds: np.ndarray, given: str, trained: str) -> np.ndarray:
    """Clock times without a zone are in that of training. UTC's clock is what a service sends."""
    if not trained or (given == LOCAL) == (trained == LOCAL) or {given, trained} == {LOCAL, "UTC"}:
        return seconds
    if trained in (LOCAL, OFFSETS):
        raise _written_otherwise(name, "zone", trained == LOCAL)
    import pyarrow.compute as pc

    clock = np.floor(np.nan_to_num(seconds)).astype(np.int64)
    try:
        moments = pc.assume_timezone(pa.array(clock, pa.timestamp("s")), trained)
    except pa.ArrowInvalid as error:
        raise InputError(f"The times in column {quoted(name)} need their zone: {error}") from None
    return seconds + (moments.cast(pa.int64()).to_numpy() - clock)
