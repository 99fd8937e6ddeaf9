"""The [[identification]] grid: tables x methods."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from distdt.experiments.sweep.cells import Cell, Grown, Row, Source
from distdt.experiments.sweep.grids import File, Types, combinations, required
from distdt.identification import Instance, Key
from distdt.identification.fit import check_method, find_key
from distdt.identification.storing import read_instance
from distdt.tree import Tree

SEARCH_KEYS: Types = {"method": (str,), "time_limit": (float,)}


@dataclass(frozen=True)
class Search:
    method: str
    time_limit: float | None

    @classmethod
    def of(cls, point: Mapping[str, Any]) -> "Search":
        method, limit = point.get("method", "greedy"), point.get("time_limit")
        check_method(method, limit)
        return cls(method, None if limit is None or method == "greedy" else float(limit))

    def run(self, instance: Instance) -> Key:
        return find_key(instance, self.method, self.time_limit, heeds_interrupt=False)


@dataclass(frozen=True, eq=False)
class _Cell(Cell):
    search: Search

    @property
    def columns(self) -> Row:
        return {"dataset": self.source, **vars(self.search)}

    def run(self, source: Instance, reference: Tree | None) -> Grown:
        key = self.search.run(source)
        return Grown(key.tree, key.metrics())


def cells(grid: Mapping[str, Any], folder: str) -> Iterator[Cell | Source]:
    for point in combinations(grid, {"table": (str, dict), **SEARCH_KEYS}):
        file = File.of(required(point, "table"), folder, {"weight_column": (str,)})
        weights = file.entry.get("weight_column")
        load = partial(read_instance, file.location, file.options, weights)
        yield Source(file.name, {"table": file.entry}, load)
        yield _Cell(file.name, Search.of(point))
