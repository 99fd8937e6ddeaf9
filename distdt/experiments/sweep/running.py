"""Running a sweep's cells, one on each worker, and keeping each result as it arrives."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from distdt.engine import Engine
from distdt.engine.base import SMALL_MEMORY
from distdt.errors import ClusterError, InputError
from distdt.experiments.sweep.cells import Cell, Row
from distdt.experiments.sweep.config import Sweep
from distdt.runs import RunWriter, tree_files, tree_from_files
from distdt.runs.manifest import digest, plain
from distdt.tree import Tree

_ROW = "row"


@dataclass(frozen=True)
class _Result:
    """A cell's tree travels as the files that store it, so that workers share their encoding."""

    row: Row
    files: dict[str, bytes]

    def to_arrays(self) -> dict[str, np.ndarray]:
        contents = {_ROW: json.dumps(self.row).encode(), **self.files}
        return {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        contents = {name: array.tobytes() for name, array in arrays.items()}
        return cls(json.loads(contents.pop(_ROW)), contents)


def run_sweep(
    sweep: Sweep,
    engine: Engine,
    run: RunWriter | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> list[Row]:
    """A row for each cell, in the file's order. That of a failed cell has a reason in `error`."""
    cells = sweep.cells
    sources = {name: source.load() for name, source in sweep.sources.items()}
    if run:
        run.options |= sweep.config
        run.details["reading"] = {name: vars(it.reading) for name, it in sweep.sources.items()}
        prints = [str(source.fingerprint()) for source in sources.values()]
        run.fingerprint = digest([prints, list(cells)])

    names = dict(zip(cells, _tree_names(list(cells.values())), strict=True))
    referred_to = {cell.reference.key for cell in cells.values() if cell.reference}
    references: dict[str, Tree] = {}
    rows: dict[str, Row] = {}

    def record(key: str, result: _Result) -> None:
        rows[key] = cells[key].columns | result.row
        if key in referred_to and result.files:
            references[key] = tree_from_files(result.files.get, names[key])
        if run:
            for name, content in result.files.items():
                run.write_bytes(name, content)
        progress(len(rows) / len(cells))

    def task(cell: Cell) -> tuple[Cell, str, Tree | None]:
        return cell, names[cell.key], references.get(cell.reference.key) if cell.reference else None

    for key in cells:
        if run and (arrays := run.checkpoint.load(names[key])):
            record(key, _Result.from_arrays(arrays))
    left = [cell for key, cell in cells.items() if key not in rows]
    for memory, stage in _stages(left, sources):
        outcomes = engine.outcomes(_run_cell, map(task, stage), shared=[sources], memory=memory)
        for index, outcome in outcomes:
            key = stage[index].key
            if outcome.error is not None:
                record(key, _Result({"error": _reason(outcome.error)}, {}))
                continue
            if run:
                run.checkpoint.save(names[key], outcome.result().to_arrays())
            record(key, outcome.result())

    ordered = [rows[key] for key in cells]
    if run:
        run.write_metrics(ordered)
        n_failed = sum(row["error"] is not None for row in ordered)
        run.details |= {"cells": len(cells), "failed": n_failed, "resumed": len(cells) - len(left)}
        run.keep_checkpoint = n_failed > 0  # so that a second try runs only those
    return ordered


def _tree_names(cells: list[Cell]) -> Iterable[str]:
    for number, cell in enumerate(cells):
        method = cell.columns.get("solver") or cell.columns["method"]
        yield f"{number:0{len(str(len(cells)))}}-{cell.columns['dataset'][:40]}-{method}"


def _stages(cells: list[Cell], sources: dict[str, Any]) -> list[tuple[int, list[Cell]]]:
    """Cells that need the same memory run together, and references before all others."""
    stages = defaultdict(list)
    for cell in cells:
        memory = cell.memory(sources.get(str(cell.source)))
        stages[cell.reference is not None, memory if memory > SMALL_MEMORY else 0].append(cell)
    return [(memory, stages[late, memory]) for late, memory in sorted(stages)]


def _run_cell(sources: dict[str, Any], task: tuple[Cell, str, Tree | None]) -> _Result:
    cell, name, reference = task
    if cell.reference is not None and reference is None:
        raise InputError("The exact tree to compare with has failed.")
    tree, row, description = cell.run(sources.get(str(cell.source)), reference)
    return _Result(plain(row) | {"tree": name, "error": None}, tree_files(tree, name, description))


def _reason(error: Exception) -> str:
    if isinstance(error, InputError | ClusterError):
        return str(error)
    return f"{type(error).__name__}: {error}"
