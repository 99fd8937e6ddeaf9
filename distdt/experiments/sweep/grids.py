"""One table of a sweep's file: its keys checked, and its lists multiplied out."""

import difflib
import itertools
import math
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from distdt.data.reading import ReadOptions
from distdt.errors import InputError
from distdt.locations import is_uri, stem

MAX_CELLS = 100_000

Types = Mapping[str, tuple[type, ...]]  # what each key's values may be

_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}
_FILE_KEYS: Types = {
    "path": (str,),
    "name": (str,),
    **dict.fromkeys(("encoding", "separator", "sheet", "decimal", "date_format"), (str,)),
    **dict.fromkeys(("missing", "categorical", "numeric", "drop"), (list,)),
    "header": (bool,),
    "header_rows": (int,),
    "first_year": (int,),
}


def combinations(grid: Mapping[str, Any], types: Types) -> Iterator[dict[str, Any]]:
    """Every way to take one value for each key. A value that is no list is a list of one."""
    check_keys(grid, types)
    axes = {
        key: grid[key] if isinstance(grid[key], list) else [grid[key]]
        for key in types
        if key in grid
    }
    for key, values in axes.items():
        if not values:
            raise InputError(f"{key} is an empty list.")
        for value in values:
            _check_type(key, value, types[key])
    check_size(math.prod(map(len, axes.values())))
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def check_size(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(f"{n_cells:,} cells are more than the limit of {MAX_CELLS:,}.")


def check_keys(table: Collection[str], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            guesses = difflib.get_close_matches(key, known, n=1)
            advice = f"Did you mean {guesses[0]!r}?" if guesses else f"Known: {', '.join(known)}."
            raise InputError(f"Unknown key {key!r}. {advice}")


def check_table(table: Mapping[str, Any], types: Types) -> None:
    check_keys(table, types)
    for key, value in table.items():
        _check_type(key, value, types[key])


def required(table: Mapping[str, Any], key: str) -> Any:
    if key not in table:
        raise InputError(f"The key {key!r} is missing.")
    return table[key]


def located(path: str, folder: str) -> str:
    """A relative path starts from the folder of the sweep's file."""
    return path if is_uri(path) else os.path.join(folder, os.path.expanduser(path))


@dataclass(frozen=True)
class File:
    """An input file, given by its path or by a table with `path` and the options for reading it."""

    name: str
    location: str
    options: ReadOptions
    entry: dict[str, Any]  # as given

    @classmethod
    def of(cls, value: str | dict[str, Any], folder: str, more_keys: Types) -> "File":
        entry = {"path": value} if isinstance(value, str) else value
        check_table(entry, {**_FILE_KEYS, **more_keys})
        path = required(entry, "path")
        options: dict[str, Any] = {
            key: tuple(map(str, value)) if isinstance(value, list) else value
            for key, value in entry.items()
            if key in _FILE_KEYS and key not in ("path", "name")
        }
        name = entry.get("name", stem(path))
        return cls(name, located(path, folder), ReadOptions(**options), entry)


def _check_type(key: str, value: Any, types: tuple[type, ...]) -> None:
    if type(value) not in types and not (type(value) is int and float in types):
        expected = " or ".join(_TYPE_NAMES[kind] for kind in types)
        raise InputError(f"{key} must be {expected}, not {value!r}.")
