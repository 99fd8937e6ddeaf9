"""Grow trees by the exact solver, QAOA and its controls, and measure how they differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.cart.options import Options
from distdt.cart.rows.base import Rows, Solved
from distdt.cart.split.sampled import QAOA
from distdt.experiments.evidence import evidence_of
from distdt.experiments.work import exact_work, sampled_work
from distdt.fit import fit
from distdt.model import Model
from distdt.runs import RunWriter
from distdt.tree import Tree, matching, q_tree

FEWEST_SEEDS = 10  # for an interval: Q_tree is far from normal, being often near 0 or 1


class Interval(NamedTuple):
    """A mean with its 95% interval, if the values can support one."""

    mean: float
    low: float | None
    high: float | None


@dataclass
class Comparison:
    models: dict[str, Model] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)  # one row for each tree
    splits: pa.Table | None = None  # evidence for the tallest QAOA tree of the first seed
    work: list[dict[str, Any]] = field(default_factory=list)  # one row for each height

    def rows(self, solver: str, height: int) -> list[dict[str, Any]]:
        return [row for row in self.metrics if (row["solver"], row["height"]) == (solver, height)]

    def summary(self) -> list[dict[str, Any]]:
        """Q_tree over the seeds, for each height and sampled solver."""
        groups = {(row["height"], row["solver"]): None for row in self.metrics if row["shots"]}
        summary = []
        for height, solver in groups:
            rows = self.rows(solver, height)
            values = [row["q_tree"] for row in rows]
            mean, low, high = interval(values)
            summary.append(
                {"height": height, "solver": solver, "seeds": len(values)}
                | {"identical": values.count(1.0), "q_tree": mean, "low": low, "high": high}
                | {key: fmean(row[key] for row in rows) for key in ("splits", "exact_splits")}
            )
        return summary

    def store(self, run: RunWriter) -> None:
        for name, model in self.models.items():
            run.write_tree(model.tree, name, model.description())
        run.write_metrics(self.metrics)
        run.write_table("summary", pa.Table.from_pylist(self.summary()))
        if self.splits is not None:
            run.write_table("splits", self.splits)
            run.write_table("work", pa.Table.from_pylist(self.work))


def compare_solvers(
    name: str,
    rows: Rows,
    options: Options,
    heights: Sequence[int],
    seeds: Sequence[int],
    *,
    evidence: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Comparison:
    """`options.solver` is the QAOA solver; its depth and seed are replaced."""
    qaoa = options.sampler
    assert isinstance(qaoa, QAOA)
    result, solved = Comparison(), list[Solved]()
    # A split does not depend on the height, so the tallest tree's top is each of the others.
    examined = max(heights), qaoa, seeds[0]

    def label(height: int, solver: str, seed: int = seeds[0]) -> str:
        return f"h{height}-{solver}" + (f"-seed{seed}" if seed != seeds[0] else "")

    runs: list[tuple[Any, int]] = [
        ("exact", seeds[0]),
        *((one, seed) for one in (qaoa, *qaoa.controls()) for seed in seeds),
    ]
    plan = [replace(options, max_depth=h, solver=s, seed=n) for h in heights for s, n in runs]
    for done, one in enumerate(plan, 1):
        is_examined = evidence and (one.max_depth, one.solver, one.seed) == examined
        model = fit(rows, one, solved=solved if is_examined else None)
        tree, row = model.tree, model.metrics(name)
        row["tree"] = label(row["height"], row["solver"], one.seed)
        result.models[row["tree"]] = model
        exact = result.models[label(row["height"], "exact")].tree
        node = first_difference(exact, tree)
        row["q_tree"] = q_tree(exact, tree)
        row["parts_at_node"] = node
        row["parts_at_depth"] = None if node is None else int(exact.depth[node])
        result.metrics.append(row)
        if progress:
            progress(done / (len(plan) + evidence))

    if evidence:
        tree = result.models[label(max(heights), "qaoa")].tree
        splits = result.splits = _placed(evidence_of(solved, options, rows.engine), tree)
        for height in heights:
            top = splits.filter(splits["depth"].to_numpy() < height)
            own = sampled_work(top, qaoa)
            counted = {"height": height, "problems": len(top)} | exact_work(top)
            counted["by_qaoa"] = own.pop("evaluations")
            counted["by_local_search"] = float(own["runs"] * qaoa.shots * qaoa.layers)
            result.work.append(counted | own)
    return result


def _placed(splits: pa.Table, tree: Tree) -> pa.Table:
    nodes, features = splits["node"].to_numpy(), splits["feature"].to_numpy()
    place = {
        "node": nodes,
        "depth": tree.depth[nodes],
        "feature": tree.schema.names.take(features),
        "chosen": tree.feature[nodes] == features,
        "n_rows": tree.n_rows[nodes],
    }
    return pa.table(place | {name: splits[name] for name in splits.column_names[2:]})


def first_difference(first: Tree, second: Tree) -> int | None:
    """The first node, breadth first, at which the trees differ. It has one number in both."""
    differing = np.flatnonzero(~matching(first, second).same)
    return int(differing[0]) if len(differing) else None


def interval(values: Sequence[float]) -> Interval:
    """By Student's t, kept within 0 and 1. Values that are all equal show no spread to go by."""
    from scipy.special import stdtrit

    mean, n = float(np.mean(values)), len(values)
    if n < FEWEST_SEEDS or min(values) == max(values):
        return Interval(mean, None, None)
    margin = float(stdtrit(n - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(n))
    return Interval(mean, max(mean - margin, 0.0), min(mean + margin, 1.0))
