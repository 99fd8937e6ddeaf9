"""The [[classification]] grid: data sets x heights x solvers x their settings x seeds."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from logging import getLogger
from typing import Any

from distdt.cart import Options, grow
from distdt.cart.split.sampled import QAOA, SampledSolver, Uniform
from distdt.cart.storing import metrics_row
from distdt.data.datasets import DATASETS, is_available, load_dataset
from distdt.data.encoder import Dataset
from distdt.data.reading import read_table
from distdt.data.weights import encode_reading
from distdt.errors import InputError
from distdt.experiments.sweep.cells import Cell, Row, Source
from distdt.experiments.sweep.grids import File, Types, check_table, combinations, located, required
from distdt.locations import shown
from distdt.tree import Tree, q_tree

_TREE_KEYS: Types = {
    "criterion": (str,),
    "branching": (str,),
    "min_samples_split": (int,),
    "min_samples_leaf": (int,),
    "exact_limit": (int,),
}
_SOLVER_KEYS: Types = {
    "layers": (int,),
    "mixer": (str,),
    "angles": (str,),
    "variational": (bool,),
    "encoding": (str,),
    "backend": (str,),
    "wide": (str,),
    "max_qubits": (int,),
    "shots": (int,),
    "noise": (float, str),
}
_KEYS: Types = {
    "data": (str, dict),
    "height": (int,),
    **_TREE_KEYS,
    "solver": (str,),
    **_SOLVER_KEYS,
    "seed": (int,),
}
_SOLVERS: dict[str, type[SampledSolver]] = {QAOA.name: QAOA, Uniform.name: Uniform}

_log = getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Cell(Cell):
    settings: Options
    angles: str | None = None  # their location

    @cached_property
    def columns(self) -> Row:
        settings = self.settings
        columns: Row = {"dataset": self.source, "height": settings.max_depth}
        columns |= {key: getattr(settings, key) for key in _TREE_KEYS}
        if settings.sampler is None:
            return columns | {"solver": "exact"}
        described = settings.sampler.describe() | {"angles": self.angles}
        own = {key: described.get(key) for key in _SOLVER_KEYS}
        return columns | {"solver": settings.sampler.name, **own, "seed": settings.seed}

    @property
    def identity(self) -> Any:
        return self.source, self.settings.describe()  # which holds the angles themselves

    @cached_property
    def reference(self) -> Cell | None:
        if self.settings.sampler is None:
            return None
        return _Cell(self.source, replace(self.settings, solver="exact", seed=0))

    def memory(self, source: Dataset) -> int:
        sampler, domain = self.settings.sampler, source.domain
        if sampler is None:
            return 0
        widths = domain.n_codes[domain.schema.categorical_columns]
        return sampler.memory(min(int(max([2, *widths])), sampler.max_values))

    def run(self, source: Dataset, reference: Tree | None) -> tuple[Tree, Row]:
        start = time.perf_counter()
        tree = grow(source, self.settings)
        row = metrics_row(str(self.source), tree, self.settings, time.perf_counter() - start)
        return tree, row | {"q_tree": None if reference is None else q_tree(reference, tree)}


def cells(grid: Mapping[str, Any], folder: str) -> Iterator[Cell | Source]:
    points = combinations(grid, _KEYS)
    sampling = [key for key in grid if key in _SOLVER_KEYS]
    if sampling and grid.get("solver", "exact") in ("exact", ["exact"]):
        raise InputError(f'{sampling[0]} is for a sampled solver. Add solver = "qaoa".')
    sources: dict[int, Source | None] = {}
    for point in points:
        data = required(point, "data")
        if id(data) not in sources:
            sources[id(data)] = _source(data, folder)
            yield from filter(None, [sources[id(data)]])
        if source := sources[id(data)]:
            yield _cell(source.name, point, folder)


def _cell(source: str, point: dict[str, Any], folder: str) -> Cell:
    """A solver ignores the keys that are not its own, so its cells can coincide."""
    name = point.get("solver", "exact")
    settings = Options(point.get("height"), **{k: point[k] for k in _TREE_KEYS if k in point})
    if name == "exact":
        return _Cell(source, settings)
    if name not in _SOLVERS:
        raise InputError(f"solver must be one of exact, {', '.join(_SOLVERS)}, not {name!r}.")
    own = {field.name: point[field.name] for field in fields(_SOLVERS[name]) if field.name in point}
    if angles := own.get("angles"):
        own["angles"] = located(angles, folder)
    settings = replace(settings, solver=_SOLVERS[name](**own), seed=point.get("seed", 0))
    return _Cell(source, settings, angles and shown(angles))


def _source(data: str | dict[str, Any], folder: str) -> Source | None:
    """None for an optional data set that is absent."""
    entry = {"name": data} if isinstance(data, str) else data
    if "path" in entry:
        file = File.of(entry, folder, {"target": (str,), "max_bins": (int,)})
        required(entry, "target")
        return Source(file.name, {"data": file.entry}, partial(_read, file), file.options)
    check_table(entry, {"name": (str,), "optional": (bool,)})
    name = required(entry, "name")
    if name not in DATASETS:
        raise InputError(
            f'data must be one of {", ".join(DATASETS)}, or {{ path = "...", target = "..." }}, '
            f"not {name!r}."
        )
    if entry.get("optional") and not is_available(name):
        _log.info("Leaving out %s, which `distdt reproduce --download` fetches.", name)
        return None
    return Source(name, {"data": name}, partial(_shipped, name))


def _shipped(name: str) -> Dataset:
    reading = load_dataset(name)
    return encode_reading(reading)


def _read(file: File) -> Dataset:
    reading = read_table(file.location, file.options, target=file.entry["target"])
    for note in reading.notes:
        _log.info("%s: %s", file.name, note)
    return encode_reading(reading, max_bins=file.entry.get("max_bins"))
