"""Grow exact, QAOA and uniform trees on one data set, and measure how they differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.cart.options import Options
from distdt.cart.rows.base import Rows
from distdt.cart.split.sampled import QAOA
from distdt.experiments.evidence import split_evidence
from distdt.experiments.work import count_work
from distdt.fit import fit
from distdt.model import Model
from distdt.runs import RunWriter
from distdt.tree import Tree, matching, q_tree


class Interval(NamedTuple):
    """A mean with its 95% interval, which one value alone does not have."""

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
            values = [row["q_tree"] for row in self.rows(solver, height)]
            mean, low, high = interval(values)
            summary.append(
                {"height": height, "solver": solver, "seeds": len(values)}
                | {"identical": values.count(1.0), "q_tree": mean, "low": low, "high": high}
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
    result = Comparison()

    def label(height: int, solver: str, seed: int = seeds[0]) -> str:
        return f"h{height}-{solver}" + (f"-seed{seed}" if seed != seeds[0] else "")

    runs = [("exact", seeds[0]), *((one, seed) for one in (qaoa, qaoa.control()) for seed in seeds)]
    plan = [replace(options, max_depth=h, solver=s, seed=n) for h in heights for s, n in runs]
    for done, one in enumerate(plan, 1):
        model = fit(rows, one)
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
        # A split does not depend on the height, so the tallest tree's top is each of the others.
        tallest = replace(options, max_depth=max(heights), seed=seeds[0])
        splits = split_evidence(rows, tallest)
        depths, qubits, classes = (splits[key].to_numpy() for key in ("depth", "qubits", "classes"))
        result.splits = splits
        result.work = [
            {"height": height} | count_work(qubits[depths < height], classes[depths < height], qaoa)
            for height in heights
        ]
    return result


def first_difference(first: Tree, second: Tree) -> int | None:
    """The first node, breadth first, at which the trees differ. It has one number in both."""
    differing = np.flatnonzero(~matching(first, second).same)
    return int(differing[0]) if len(differing) else None


def interval(values: Sequence[float]) -> Interval:
    """By Student's t, kept within 0 and 1."""
    from scipy.special import stdtrit

    mean, n = float(np.mean(values)), len(values)
    if n == 1:
        return Interval(mean, None, None)
    margin = float(stdtrit(n - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(n))
    return Interval(mean, max(mean - margin, 0.0), min(mean + margin, 1.0))
