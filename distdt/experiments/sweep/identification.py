"""The [[identification]] grid: tables x methods."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from distdt.errors import InputError
from distdt.experiments.sweep.cells import Cell, Grown, Row, Source
from distdt.experiments.sweep.grids import File, Types, combinations, located, required
from distdt.identification import Instance, Key
from distdt.identification.fit import check_method, find_key
from distdt.identification.storing import read_instance, read_numbers
from distdt.tree import Tree

SEARCH_KEYS: Types = {"method": (str,), "time_limit": (float,)}
_TABLE_KEYS: Types = dict.fromkeys(("weight_column", "test_costs", "item_weights"), (str,))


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
        file = File.of(required(point, "table"), folder, _TABLE_KEYS)
        load = partial(_read, file, folder)
        yield Source(file.name, {"table": file.entry}, load)
        yield _Cell(file.name, Search.of(point))


def _read(file: File, folder: str) -> Instance:
    if {"weight_column", "item_weights"} <= file.entry.keys():
        raise InputError("Give either weight_column or item_weights.")
    instance = read_instance(file.location, file.options, file.entry.get("weight_column"))
    numbers = {
        key: read_numbers(located(file.entry[key], folder), file.options.for_side_file())
        for key in ("test_costs", "item_weights")
        if key in file.entry
    }
    return instance.priced(**numbers)
