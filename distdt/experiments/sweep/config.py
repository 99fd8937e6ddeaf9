"""From a TOML file to the cells that it asks for. Every mistake in it is refused here."""

import os
import tomllib
from dataclasses import dataclass, field
from typing import Any

from distdt.errors import InputError
from distdt.experiments.sweep import classification, identification, reduction
from distdt.experiments.sweep.cells import Cell, Source
from distdt.experiments.sweep.grids import check_keys, check_size
from distdt.locations import Location, is_uri, missing, resolve, shown

_KINDS = {
    "classification": classification.cells,
    "identification": identification.cells,
    "reduction": reduction.cells,
}


@dataclass
class Sweep:
    config: dict[str, Any]
    cells: dict[str, Cell] = field(default_factory=dict)  # by key, each after its reference
    sources: dict[str, Source] = field(default_factory=dict)  # by name

    def add(self, part: Cell | Source) -> None:
        if isinstance(part, Cell):
            if part.reference is not None:
                self.add(part.reference)
            self.cells.setdefault(part.key, part)
            check_size(len(self.cells))
        elif self.sources.setdefault(part.name, part) != part:
            raise InputError(f'Two inputs are called {part.name!r}. Give one a name = "...".')


def read_sweep(location: Location) -> Sweep:
    config = _read_toml(location)
    sweep = Sweep(config)
    folder = "" if is_uri(location) else os.path.dirname(location)
    place = shown(location)
    try:
        check_keys(config, _KINDS)
        for kind, grids in config.items():
            for number, grid in enumerate(grids if isinstance(grids, list) else [grids], 1):
                place = f"{shown(location)}, [[{kind}]] {number}"
                if not isinstance(grid, dict):
                    raise InputError(f"{grid!r} is not a table.")
                for part in _KINDS[kind](grid, folder):
                    sweep.add(part)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if not sweep.cells:
        kinds = " or ".join(f"[[{kind}]]" for kind in _KINDS)
        raise InputError(f"{shown(location)} has no cells: it needs a {kinds} table.")
    return sweep


def _read_toml(location: Location) -> dict[str, Any]:
    filesystem, path = resolve(location)
    try:
        with filesystem.open_input_file(path) as file:
            return tomllib.loads(file.read().decode("utf-8-sig"))
    except FileNotFoundError:
        raise missing(location) from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {shown(location)}: {error}") from None
