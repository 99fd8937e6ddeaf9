"""The rows of metrics.parquet in a run of many trees: grouping, pairing and tabulating them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from distdt.report.blocks import Row, Table, View, text_of

OVER_SEEDS = "Mean over seeds; a band is their range."
TREE_SETTINGS = (
    "dataset", "height", "criterion", "branching", "min_samples_split", "min_samples_leaf",
    "exact_limit", "prune", "folds", "test_size",
)  # fmt: skip
SOLVER_SETTINGS = (
    "solver", "layers", "shots", "noise", "mixer", "encoding", "angles", "variational", "backend",
    "wide", "max_qubits", "budget", "own_options", "method", "time_limit",
)  # fmt: skip
_SETTINGS = (*TREE_SETTINGS, *SOLVER_SETTINGS, "seed")


def grouped(rows: Iterable[Row], *names: str) -> dict[Any, list[Row]]:
    """By the value of one column, or by a tuple of several."""
    groups = defaultdict(list)
    for row in rows:
        key = tuple(map(row.get, names))
        groups[key[0] if len(names) == 1 else key].append(row)
    return groups


def varying(rows: Sequence[Row], names: Iterable[str]) -> list[str]:
    """A null counts as a value only among the rows of one solver, to which the setting applies."""
    return [
        name
        for name in names
        if len(grouped(rows, name).keys() - {None}) > 1
        or len(grouped(rows, "solver", name)) > len(grouped(rows, "solver"))
    ]


def described(row: Row, names: Iterable[str]) -> str:
    return ", ".join(
        value if name in ("dataset", "solver", "method") else f"{name} {text_of(value)}"
        for name in names
        if (value := row.get(name)) is not None
    )


def views_of(rows: Sequence[Row]) -> list[View]:
    """Each sampled tree beside the exact one of the same settings, and every other tree alone."""
    names = varying(rows, _SETTINGS)
    views = []
    for group in grouped(rows, *TREE_SETTINGS).values():
        sampled = [row for row in group if row.get("shots")]
        exact = {row.get("seed"): row["tree"] for row in group if row.get("solver") == "exact"}
        for row in sampled or group:
            title = described(row, names) or row["tree"]
            if sampled:
                title += f" (Q_tree {text_of(row['q_tree'])})"
            partner = exact.get(row.get("seed"), next(iter(exact.values()), None))
            views.append(View(title, (partner, row["tree"]) if sampled else (row["tree"],)))
    return views


def metrics_table(title: str, rows: Sequence[Row]) -> Table:
    """Options come first. Those that never vary are said once, in the caption."""
    shown = varying(rows, _SETTINGS)
    others = [name for name in _SETTINGS if name not in shown]
    fixed = {name: row[name] for row in rows for name in others if row.get(name) is not None}
    shown += [name for name in rows[0] if name not in _SETTINGS]
    caption = f"Wherever they apply: {described(fixed, fixed)}." if fixed else ""
    return Table.of(title, [{n: row[n] for n in shown} for row in rows], caption, shaded=["q_tree"])
