"""The [[reduction]] grid: formulas, given or generated from seeds, x methods."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from distdt.errors import InputError
from distdt.experiments.reductions import HardInstance
from distdt.experiments.sweep.cells import Cell, Grown, Row, Source
from distdt.experiments.sweep.grids import Types, combinations, located
from distdt.experiments.sweep.identification import SEARCH_KEYS, Search
from distdt.hardness import Formula
from distdt.hardness.sat5 import check_count
from distdt.locations import stem
from distdt.tree import Tree

_FEWEST_VARIABLES = {"planted": 3, "unsatisfiable": 9}
_ORIGINS: Types = {"formula": (str,), "planted": (int,), "unsatisfiable": (int,)}
_BYTES_A_VARIABLE = 40_000


@dataclass(frozen=True)
class _Recipe:
    origin: str  # the method of HardInstance that follows it
    n_variables: int
    seed: int


@dataclass(frozen=True, eq=False)
class _Cell(Cell):
    search: Search
    recipe: _Recipe | None = None

    @property
    def columns(self) -> Row:
        recipe = self.recipe
        name = f"{recipe.origin}-{recipe.n_variables}" if recipe else self.source
        return {"dataset": name, **vars(self.search), "seed": recipe and recipe.seed}

    def memory(self, source: HardInstance) -> int:
        sized = self.recipe or source.reduction.formula
        return _BYTES_A_VARIABLE * sized.n_variables

    def run(self, source: HardInstance, reference: Tree | None) -> Grown:
        if recipe := self.recipe:
            source = getattr(HardInstance, recipe.origin)(recipe.n_variables, recipe.seed)
        key = self.search.run(source.instance)
        return Grown(key.tree, source.metrics(key))


def cells(grid: Mapping[str, Any], folder: str) -> Iterator[Cell | Source]:
    points = list(combinations(grid, {**_ORIGINS, **SEARCH_KEYS, "seed": (int,)}))
    limits = [point.get("time_limit") for point in points]
    time_limit = None if None in limits else max(filter(None, limits), default=0)
    origins = [key for key in _ORIGINS if key in grid]
    if len(origins) != 1:
        raise InputError(f"It needs exactly one of the keys {', '.join(_ORIGINS)}.")
    origin = origins[0]
    for point in points:
        given, search, seed = point[origin], Search.of(point), point.get("seed", 0)
        if origin == "formula":
            read = partial(_read, located(given, folder), time_limit)
            yield Source(stem(given), {origin: given}, read)
            yield _Cell(stem(given), search)
            continue
        check_count(given, _FEWEST_VARIABLES[origin])
        if seed < 0:
            raise InputError(f"seed must be a whole number from 0, not {seed}.")
        yield _Cell(None, search, _Recipe(origin, given, seed))


def _read(location: str, time_limit: float | None) -> HardInstance:
    return HardInstance.from_formula(Formula.read(location), time_limit=time_limit)
