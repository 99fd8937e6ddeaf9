"""What a run says of a model's fit, in the terms of today's format, whichever it was stored in."""

from dataclasses import fields
from typing import Any

from distdt.locations import stem
from distdt.runs import Run


def description_in(run: Run, name: str | None) -> dict[str, Any]:
    """As `Model.description` gives it. A tree that no fit made has no options."""
    described = {"options": {}, "details": run.details, "fingerprint": run.fingerprint}
    name = run.tree_name(name)
    if run.kind == "fit":
        details = {"ccp_alpha": run.options.get("ccp_alpha") or 0.0} | run.details
        return described | {"options": run.options, "details": details}
    if name is None or run.kind not in ("compare", "reproduce", "sweep"):
        return described
    return run.description(name) or described | {"options": _options_in_version_1(run, name)}


def _options_in_version_1(run: Run, name: str) -> dict[str, Any]:
    """Version 1 had them only in the run's own options, and in the tree's metrics."""
    from distdt.cart.split.sampled import QAOA, Uniform, solver_from

    if run.kind == "reproduce":
        _, height, solver = name.rsplit("-", 2)
        return {"max_depth": int(height[1:])} | ({} if solver == "exact" else run.options)
    (row,) = (row for row in run.metrics.to_pylist() if row["tree"] == name)
    options = run.options | row | {"max_depth": row["height"]}
    if run.kind == "sweep":
        options["max_bins"] = _entry_of(row["dataset"], run.options).get("max_bins")
    if row["solver"] == "exact":
        return options
    if run.kind == "compare":
        qaoa: Any = solver_from(run.options["solver"])
        return options | {
            "solver": (qaoa if row["solver"] == "qaoa" else qaoa.controls()[0]).describe()
        }
    names = [it.name for it in fields(QAOA if row["solver"] == "qaoa" else Uniform)]
    own = {key: row[key] for key in names if row.get(key) is not None}
    if own.pop("angles", None):  # only their location was kept
        own |= {"backend": {"kind": "angles"}, "noise": None}
    return options | {"solver": own | {"name": row["solver"]}}


def _entry_of(dataset: str, config: dict[str, Any]) -> dict[str, Any]:
    """The table by which a sweep's file names a data file."""
    for grid in _as_list(config["classification"]):
        for entry in _as_list(grid["data"]):
            if (
                isinstance(entry, dict)
                and entry.get("name", stem(entry.get("path", ""))) == dataset
            ):
                return entry
    return {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
