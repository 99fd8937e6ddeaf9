"""The [[classification]] grid: data sets x heights x solvers x their settings x seeds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from logging import getLogger
from typing import Any

from distdt.cart.options import Options
from distdt.cart.rows.base import Rows
from distdt.cart.split.sampled import QAOA, SampledSolver, Uniform
from distdt.data.datasets import DATASETS, is_available, load_dataset
from distdt.data.reading import read_table
from distdt.errors import InputError
from distdt.experiments.sweep.cells import Cell, Grown, Row, Source
from distdt.experiments.sweep.grids import File, Types, check_table, combinations, located, required
from distdt.fit import fit, rows_of_reading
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
    options: Options
    angles: str | None = None  # their location

    @cached_property
    def columns(self) -> Row:
        options = self.options
        columns: Row = {"dataset": self.source, "height": options.max_depth}
        columns |= {key: getattr(options, key) for key in _TREE_KEYS}
        if options.sampler is None:
            return columns | {"solver": "exact"}
        described = options.sampler.describe() | {"angles": self.angles}
        own = {key: described.get(key) for key in _SOLVER_KEYS}
        return columns | {"solver": options.sampler.name, **own, "seed": options.seed}

    @property
    def identity(self) -> Any:
        return self.source, self.options.describe()  # which holds the angles themselves

    @cached_property
    def reference(self) -> Cell | None:
        if self.options.sampler is None:
            return None
        return _Cell(self.source, replace(self.options, solver="exact", seed=0))

    def memory(self, source: Rows) -> int:
        sampler, domain = self.options.sampler, source.domain
        if sampler is None:
            return 0
        widths = domain.n_codes[domain.schema.categorical_columns]
        return sampler.memory(min(int(max([2, *widths])), sampler.max_values))

    def run(self, source: Rows, reference: Tree | None) -> Grown:
        model = fit(source, self.options)
        row = model.metrics(str(self.source))
        row["q_tree"] = None if reference is None else q_tree(reference, model.tree)
        return Grown(model.tree, row, model.description())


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
    own = {key: point[key] for key in _TREE_KEYS if key in point}
    max_bins = point["data"].get("max_bins") if isinstance(point["data"], dict) else None
    options = Options(point.get("height"), max_bins=max_bins, **own)
    if name == "exact":
        return _Cell(source, options)
    if name not in _SOLVERS:
        raise InputError(f"solver must be one of exact, {', '.join(_SOLVERS)}, not {name!r}.")
    own = {field.name: point[field.name] for field in fields(_SOLVERS[name]) if field.name in point}
    if angles := own.get("angles"):
        own["angles"] = located(angles, folder)
    options = replace(options, solver=_SOLVERS[name](**own), seed=point.get("seed", 0))
    return _Cell(source, options, angles and shown(angles))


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


def _shipped(name: str) -> Rows:
    return rows_of_reading(load_dataset(name), Options())


def _read(file: File) -> Rows:
    reading = read_table(file.location, file.options, target=file.entry["target"])
    for note in reading.notes:
        _log.info("%s: %s", file.name, note)
    return rows_of_reading(reading, Options(max_bins=file.entry.get("max_bins")))
