"""How each SQL dialect reads a column as distdt does. sqlglot writes the names and the literals."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from distdt.data.notations import LOCAL
from distdt.data.schema import Kind
from distdt.drawing.thresholds import moment_of


class _Casts(NamedTuple):
    """Templates for a column or a literal. Each gives NULL for a missing cell, NaN included."""

    number: str
    date: str
    zoned_date: str
    time: str
    text: str
    exact_text: str = "{}"  # under which upper and lower case differ


_STANDARD = _Casts(
    number="NULLIF(CAST({} AS DOUBLE PRECISION), 'NaN')",
    date="CAST({} AS TIMESTAMP)",
    zoned_date="CAST({} AS TIMESTAMPTZ)",
    time="CAST({} AS TIME)",
    text="CAST({} AS TEXT)",
)
_CASTS = {
    "sqlite": _Casts(
        "CAST(NULLIF(NULLIF({}, ''), 'NaN') AS REAL)", "julianday({})", "julianday({})",
        "julianday({})", "CAST({} AS TEXT)", "{} COLLATE BINARY",
    ),
    "duckdb": _STANDARD,
    "postgres": _STANDARD,
    "mysql": _Casts(
        "CAST({} AS DOUBLE)", "CAST({} AS DATETIME(6))",
        "CONVERT_TZ({}, @@time_zone, '+00:00')", "CAST({} AS TIME(6))",
        "CONVERT({} USING utf8mb4)", "CAST({} AS BINARY)",
    ),
    "spark": _Casts(
        "NANVL(CAST({} AS DOUBLE), NULL)", "CAST({} AS TIMESTAMP_NTZ)", "CAST({} AS TIMESTAMP)",
        "CAST(CONCAT('1970-01-01 ', {}) AS TIMESTAMP_NTZ)", "CAST({} AS STRING)",
    ),
    "bigquery": _Casts(
        "IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))", "CAST({} AS DATETIME)",
        "CAST({} AS TIMESTAMP)", "CAST({} AS TIME)", "CAST({} AS STRING)",
    ),
}  # fmt: skip
DIALECTS = tuple(_CASTS)

_EXACT_DIGITS = 15  # a longer literal needs an exponent, or some databases round it as a decimal


class Dialect:
    def __init__(self, name: str) -> None:
        self._name, self._casts = name, _CASTS[name]
        self._generator = sqlglot.Dialect.get_or_raise(name).generator()

    def column(self, name: str) -> str:
        identifier = exp.to_identifier(name, quoted=True)
        # SQLite takes a name in double quotes for text if there is no such column.
        return identifier.sql("mysql" if self._name == "sqlite" else self._name)

    def literal(self, text: str) -> str:
        parts = [self._generator.generate(exp.Literal.string(part)) for part in text.split("\0")]
        if len(parts) == 1:
            return parts[0]
        if self._name == "mysql":
            return f"CONCAT({', CHAR(0 USING utf8mb4), '.join(parts)})"
        return f" || {'char' if self._name == 'sqlite' else 'chr'}(0) || ".join(parts)

    def real(self, column: str, kind: int, zone: str) -> str:
        """A column of numbers, dates or times, to compare with a `threshold`."""
        value = self._cast(kind, zone).format(column)
        if self._name == "sqlite" and kind != Kind.REAL:
            # Text that is no date would pass for missing. As a JSON path, it is an error.
            return f"COALESCE({value}, json_extract('[]', NULLIF({column}, '')))"
        return value

    def threshold(self, value: float, kind: int, zone: str) -> str:
        if kind == Kind.REAL:
            text = repr(value)
            return f"{text}e0" if len(text) > _EXACT_DIGITS and "e" not in text else text
        moment = moment_of(value)
        if self._name == "sqlite":  # whose times are whole milliseconds
            moment += -(moment - datetime.min) % timedelta(milliseconds=1)
        if kind == Kind.DATE and zone not in ("", LOCAL) and self._name != "mysql":
            return self._casts.zoned_date.format(f"'{moment}+00:00'")
        return self._cast(kind, "").format(f"'{moment.time() if kind == Kind.TIME else moment}'")

    def text(self, column: str, *, trims: bool, drops_zeros: bool, lowers: bool) -> str:
        """A column as text. With `trims` a blank is NULL; with `drops_zeros`, 7.0 is 7."""
        text = self._casts.text.format(column)
        text = f"NULLIF(TRIM({text}), '')" if trims else text
        text = f"LOWER({text})" if lowers else text
        if drops_zeros:
            shorter = self._without_zeros.format(text)
            text = f"CASE WHEN {text} LIKE '%.%' THEN {shorter} ELSE {text} END"
        return self._casts.exact_text.format(text)

    @cached_property
    def _without_zeros(self) -> str:
        trimmed = sqlglot.transpile("RTRIM(RTRIM(cell, '0'), '.')", "duckdb", self._name)[0]
        return trimmed.replace("cell", "{}")

    def _cast(self, kind: int, zone: str) -> str:
        if kind == Kind.DATE:
            return self._casts.date if zone in ("", LOCAL) else self._casts.zoned_date
        return self._casts.time if kind == Kind.TIME else self._casts.number
