"""The [[classification]] grid: data sets x heights x solvers x their settings x seeds."""

import json
import pkgutil
import runpy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, partial
from logging import getLogger
from typing import Any

from distdt.cart.options import Options
from distdt.cart.rows.base import Rows, Solved
from distdt.cart.split.sampled import SOLVERS, SampledSolver
from distdt.data.datasets import DATASETS, is_available, load_dataset
from distdt.data.reading import read_table
from distdt.errors import InputError
from distdt.experiments.evidence import evidence_of, quality
from distdt.experiments.sweep.cells import Cell, Grown, Row, Source
from distdt.experiments.sweep.grids import (
    File,
    Types,
    check_keys,
    check_table,
    combinations,
    located,
    required,
)
from distdt.experiments.work import sampled_work
from distdt.fit import fit, rows_of_reading
from distdt.runs.manifest import plain
from distdt.tree import Tree, q_tree

_TREE_KEYS: Types = {
    "criterion": (str,),
    "branching": (str,),
    "min_samples_split": (int,),
    "min_samples_leaf": (int,),
    "exact_limit": (int,),
    "test_size": (float,),
    "folds": (int,),
}
_SOLVER_KEYS: Types = {
    "layers": (int,),
    "mixer": (str,),
    "angles": (str, dict),
    "variational": (bool,),
    "encoding": (str,),
    "backend": (str,),
    "wide": (str,),
    "max_qubits": (int,),
    "shots": (int,),
    "noise": (float, str),
    "evaluations": (int,),
}
_KEYS: Types = {
    "data": (str, dict),
    "height": (int,),
    **_TREE_KEYS,
    "prune": (float, str),
    "solver": (str, dict),
    **_SOLVER_KEYS,
    "seed": (int,),
}

_log = getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Cell(Cell):
    options: Options

    @cached_property
    def columns(self) -> Row:
        """A setting that does not apply has no key."""
        options, sampler = self.options, self.options.sampler
        columns: Row = {"dataset": self.source, "height": options.max_depth}
        columns |= {key: getattr(options, key) for key in _TREE_KEYS}
        columns |= {"prune": str(options.ccp_alpha or "none"), "solver": options.solver_name}
        if options.ccp_alpha != "cv":
            del columns["folds"]
        if sampler:
            own = plain(sampler.describe()) | {"max_qubits": sampler.max_values}
            own["angles"] = own.get("angles") and json.dumps(own["angles"])
            names = [it.name for it in fields(sampler)]
            columns |= {key: own[key] for key in _SOLVER_KEYS if key in names and key in own}
            if "evaluations" in columns:  # which is a measure's name
                columns["budget"] = columns.pop("evaluations")
            if sampler.name not in SOLVERS:
                rest = {name: own.get(name) for name in names if name not in columns}
                columns["own_options"] = json.dumps(rest)
        return columns | ({"seed": options.seed} if sampler or _draws_rows(options) else {})

    @property
    def identity(self) -> Any:
        return self.source, self.options.describe()

    @cached_property
    def reference(self) -> Cell | None:
        if self.options.sampler is None:
            return None
        seed = self.options.seed if _draws_rows(self.options) else 0
        return _Cell(self.source, replace(self.options, solver="exact", seed=seed))

    def memory(self, source: Rows) -> int:
        sampler, domain = self.options.sampler, source.domain
        if sampler is None:
            return 0
        widths = domain.n_codes[domain.schema.categorical_columns]
        return sampler.memory(min(int(max([2, *widths])), sampler.max_values))

    def run(self, source: Rows, reference: Tree | None) -> Grown:
        solved: list[Solved] = []
        model, sampler = fit(source, self.options, solved=solved), self.options.sampler
        row = model.metrics(str(self.source))
        if sampler:
            splits = evidence_of(solved, self.options)
            row |= quality(splits) | sampled_work(splits, sampler)
        row["q_tree"] = None if reference is None else q_tree(reference, model.tree)
        return Grown(model.tree, row, model.description())


def _draws_rows(options: Options) -> bool:
    return options.ccp_alpha == "cv" or options.test_size is not None


def cells(grid: Mapping[str, Any], folder: str) -> Iterator[Cell | Source]:
    points = list(combinations(grid, _KEYS))
    sampling = [key for key in grid if key in _SOLVER_KEYS]
    if sampling and grid.get("solver", "exact") in ("exact", ["exact"]):
        raise InputError(f'{sampling[0]} is for a sampled solver. Add solver = "qaoa".')
    own_class = cache(partial(_own_class, folder=folder))
    solvers = [_solver(point, folder, own_class) for point in points]
    # Left to their defaults, solvers could differ in width, and so get different problems.
    width = min((it.max_values for it in solvers if it), default=None)
    sources: dict[int, Source | None] = {}
    for point, solver in zip(points, solvers, strict=True):
        data = required(point, "data")
        if id(data) not in sources:
            sources[id(data)] = _source(data, folder)
            yield from filter(None, [sources[id(data)]])
        if source := sources[id(data)]:
            fair = solver and replace(solver, max_qubits=solver.max_qubits or width)
            yield _Cell(source.name, _options(point, fair))


def _options(point: dict[str, Any], solver: SampledSolver | None) -> Options:
    own = {key: point[key] for key in _TREE_KEYS if key in point}
    own["max_bins"] = point["data"].get("max_bins") if isinstance(point["data"], dict) else None
    prune = point.get("prune", "none")
    if isinstance(prune, str) and prune not in ("cv", "none"):
        raise InputError(f'prune must be "cv", "none" or a number, not {prune!r}.')
    if prune != "cv":
        own.pop("folds", None)
    alpha = 0.0 if prune == "none" else prune
    options = Options(point.get("height"), solver=solver or "exact", ccp_alpha=alpha, **own)
    is_seeded = solver or _draws_rows(options)
    return replace(options, seed=point.get("seed", 0)) if is_seeded else options


def _solver(point: dict[str, Any], folder: str, own_class: Any) -> SampledSolver | None:
    """A solver ignores the keys that are not its own, so its cells can coincide."""
    entry = point.get("solver", "exact")
    given = dict(entry) if isinstance(entry, dict) else {"class": entry}
    if (name := given.pop("class", None)) == "exact":
        return None
    kind = SOLVERS.get(name) or own_class(str(name))
    names = [it.name for it in fields(kind)]
    check_keys(given, names)
    own = {key: point[key] for key in names if key in point and key in _SOLVER_KEYS} | given
    if isinstance(angles := own.get("angles"), dict):
        check_table(angles, {"gammas": (list,), "betas": (list,)})
        own["angles"] = required(angles, "gammas"), required(angles, "betas")
    elif angles:
        own["angles"] = located(angles, folder)
    return kind(**own)


def _own_class(name: str, folder: str) -> type[SampledSolver]:
    """A file's class is sent to workers whole, where a module's must be installed on them."""
    place, _, member = name.rpartition(":")
    if not place:
        raise InputError(
            f"solver must be one of exact, {', '.join(SOLVERS)}, or FILE.py:CLASS, not {name!r}."
        )
    try:
        if place.endswith(".py"):
            kind = runpy.run_path(located(place, folder))[member]
        else:
            kind = pkgutil.resolve_name(name)
    except (OSError, ImportError, LookupError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the solver {name!r}: {error!r}") from None
    if not (isinstance(kind, type) and issubclass(kind, SampledSolver)):
        raise InputError(f"{name!r} is not a subclass of distdt.SampledSolver.")
    if getattr(kind, "name", "exact") in ("exact", *SOLVERS):
        raise InputError(f"{name!r} needs a `name` of its own.")
    return kind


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
