"""What a page is made of. Each block has a macro of the same name in assets/page.html."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from distdt.text import at_least, at_most, clipped, fraction

Row = Mapping[str, Any]

_TABLE_ROWS, _CELL_LENGTH = 500, 400
_BOUNDS = {"lower_bound": at_least, "lower bound": at_least, "gap": at_most}


class Fact(NamedTuple):
    name: str
    value: str
    remark: str = ""


class Cell(NamedTuple):
    text: str
    is_number: bool
    shade: float = 0.0  # from -1, wrong, to 1, right


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    macro = "table"

    @classmethod
    def of(
        cls,
        title: str,
        rows: Sequence[Row],
        caption: str = "",
        *,
        shaded: Collection[str] = (),
    ) -> "Table":
        """Columns with no value are left out. Those `shaded` hold figures from 0 to 1."""
        names = dict.fromkeys(name for row in rows for name in row)
        header = [name for name in names if any(row.get(name) is not None for row in rows)]
        columns = [
            _column(name, [row.get(name) for row in rows[:_TABLE_ROWS]], name in shaded)
            for name in header
        ]
        cells = [list(row) for row in zip(*columns, strict=True)]
        if len(rows) > _TABLE_ROWS:
            caption += f" The first {_TABLE_ROWS} of {len(rows):,} rows."
        return cls(title, header, cells, caption.strip())


@dataclass(frozen=True)
class Bars:
    title: str
    bars: list[tuple[str, float, str]]  # name, length from 0 to 1, and the figure as text
    caption: str = ""
    macro = "bars"

    @classmethod
    def of(
        cls, title: str, values: Iterable[tuple[str, float]], style: str, caption: str
    ) -> "Bars":
        values = list(values)
        longest = max((value for _, value in values), default=0) or 1
        return cls(
            title,
            [(text_of(n), value / longest, format(value, style)) for n, value in values],
            caption,
        )


class View(NamedTuple):
    """A tree to browse, or two side by side."""

    title: str
    trees: tuple[str | None, ...]


@dataclass
class Contents:
    title: str
    lead: str = ""
    facts: list[Fact] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    above: list[Any] = field(default_factory=list)  # blocks that come before the trees
    below: list[Any] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)  # each as wide as the page


def _column(name: str, values: list[Any], is_shaded: bool) -> list[Cell]:
    """Small figures get four decimals each, so that they line up."""
    if name in _BOUNDS:
        return [Cell("" if value is None else _BOUNDS[name](value, 6), True) for value in values]
    present = [value for value in values if value is not None]
    is_fixed = (is_shaded or any(isinstance(v, float) and v % 1 for v in present)) and all(
        isinstance(v, float) and (is_shaded or v == 0 or 1e-4 <= v < 10) for v in present
    )
    return [
        Cell(fraction(value), True, value if is_shaded else 0)
        if is_fixed and value is not None
        else cell(value)
        for value in values
    ]


def cell(value: Any, shade: float = 0.0) -> Cell:
    is_number = value is None or (isinstance(value, int | float) and not isinstance(value, bool))
    return Cell(text_of(value), is_number, shade)


def text_of(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        if 1e4 <= abs(value) < 1e15:
            return f"{value:,.1f}".removesuffix(".0")
        if 0.9999 < value < 1:
            return fraction(value)
        return f"{value:,.6g}" if value > 1 else f"{value:.4g}"
    if isinstance(value, list):
        return ", ".join(map(text_of, value))
    return clipped(str(value), _CELL_LENGTH)
