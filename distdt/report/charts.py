"""Line charts: from series of points to the coordinates that assets/page.html draws."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from distdt.drawing.colours import class_colour
from distdt.report.blocks import Row, text_of

LEFT, RIGHT, TOP, BOTTOM = 56, 484, 12, 216
_TICKS = 5
_WIDE_RANGE = 16  # positive values that span this factor get a logarithmic axis


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float


class Line(NamedTuple):
    name: str
    colour: str
    points: list[Point]  # on the page
    hints: list[str]


class Axis:
    def __init__(self, values: Sequence[float], start: int, stop: int, *, log: bool) -> None:
        low, high = min(values), max(values)
        self._is_log = log and low > 0 and high >= _WIDE_RANGE * low
        self._start, self._stop = start, stop
        distinct = sorted(set(values))
        if self._is_log and len(distinct) <= _TICKS + 2 and all(v % 1 == 0 for v in distinct):
            ticks = distinct
        elif self._is_log:
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            ticks = [10.0**power for power in powers[:: 1 + len(powers) // (_TICKS + 2)]]
        else:
            ticks = _round_ticks(low, high, whole=all(value % 1 == 0 for value in distinct))
        self._ends = self._scaled(min(low, ticks[0])), self._scaled(max(high, ticks[-1]))
        self.ticks = [(self.place(tick), text_of(tick)) for tick in ticks]

    def place(self, value: float) -> float:
        low, high = self._ends
        share = (self._scaled(value) - low) / (high - low) if high > low else 0.5
        return round(self._start + share * (self._stop - self._start), 1)

    def _scaled(self, value: float) -> float:
        return math.log(value) if self._is_log else value


def _round_ticks(low: float, high: float, *, whole: bool) -> list[float]:
    if math.isclose(low, high):
        return [low]
    rough = (high - low) / _TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(m * power for m in (1, 2, 5, 10) if m * power >= rough), whole)
    return [
        n * step for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x_name: str
    y_name: str
    x: Axis
    y: Axis
    lines: list[Line]
    marked: tuple[float, float] | None
    macro = "chart"
    frame = LEFT, RIGHT, TOP, BOTTOM

    @classmethod
    def of(
        cls,
        title: str,
        series: dict[str, list[Point]],
        names: tuple[str, str],
        caption: str = "",
        *,
        log_y: bool = False,
        marked: Point | None = None,
    ) -> "Chart":
        every = [point for points in series.values() for point in points]
        x = Axis([point.x for point in every], LEFT + 8, RIGHT - 8, log=True)
        y = Axis([y for point in every for y in point[1:]], BOTTOM, TOP, log=log_y)
        lines = [
            Line(
                name,
                class_colour(place),
                [Point(x.place(point.x), *map(y.place, point[1:])) for point in points],
                [f"{names[0]} {text_of(p.x)}: {text_of(p.y)}" for p in points],
            )
            for place, (name, points) in enumerate(series.items())
        ]
        spot = None if marked is None else (x.place(marked.x), y.place(marked.y))
        return cls(title, caption, *names, x, y, lines, spot)


def means(rows: Iterable[Row], by: str, x: str, y: str) -> dict[str, list[Point]]:
    """For each value of `by`, the mean and range of `y` at each `x`.

    A series that has no `x`, as the uniform control has no layers, is level across the others.
    """
    groups: dict[str, dict[float | None, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.get(y) is not None:
            groups[str(row[by])][row.get(x)].append(row[y])
    places = sorted({at for group in groups.values() for at in group if at is not None})
    series = {}
    for name, group in sorted(groups.items()):
        level = group[None] if list(group) == [None] else []
        found = ((at, group.get(at, level)) for at in places)
        series[name] = [Point(at, fmean(ys), min(ys), max(ys)) for at, ys in found if ys]
    return {name: points for name, points in series.items() if points}
