"""The smallest tree that is consistent with examples (ConDT), or equivalent to another (MinDT).

Both are identification that stops at items of one label. For MinDT the items are the given tree's
leaves, whose cells are unknown for the variables that their paths do not test.

A tree has one leaf more than it has inner nodes, so by leaves each node's price is 1. Splitting a
leaf at depth d adds d + 2 to the external path length, so by that measure this is its price.
"""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from distdt.data.categories import codes_of, in_order, text_of, values_present
from distdt.data.columns import Factor, as_array, columns_of, convert
from distdt.data.schema import Kind, Schema
from distdt.engine import Engine
from distdt.errors import InputError
from distdt.hardness.functions import Signature, without_repeats
from distdt.identification.cells import CODE, UNKNOWN, Coded, Packed
from distdt.identification.draft import LEAF, Draft
from distdt.identification.fit import check_method, engine_from
from distdt.identification.greedy import grow_greedy
from distdt.identification.outcomes import in_one_spelling
from distdt.identification.problem import Labelling, Problem
from distdt.identification.refine import Progress, improve
from distdt.identification.search import Deadline, Effort, search
from distdt.identification.search.setup import MAX_CELLS, sort_rows
from distdt.locations import Location
from distdt.runs import RunWriter
from distdt.tree import Tree

OBJECTIVES = {"leaves": (1.0, 0.0), "path-length": (2.0, 1.0)}  # node price and depth price


@dataclass(frozen=True, eq=False)
class Smallest:
    tree: Tree
    problem: str  # "ConDT" or "MinDT"
    objective: str
    method: str
    optimal: bool  # proven
    seconds: float

    @property
    def leaves(self) -> int:
        return self.tree.n_leaves

    @property
    def path_length(self) -> int:
        """The sum of the leaves' depths."""
        return int(self.tree.depth[self.tree.is_leaf].sum())

    def metrics(self) -> dict[str, Any]:
        figures = {name: value for name, value in vars(self).items() if name != "tree"}
        sizes = {"leaves": self.leaves, "path_length": self.path_length, "nodes": len(self.tree)}
        return figures | sizes

    def store(self, run: RunWriter) -> None:
        run.write_tree(self.tree)
        run.write_metrics([self.metrics()])

    def save(self, location: Location, *, overwrite: bool = False) -> None:
        """Store the tree as a run, for `distdt.load` and the command line."""
        options = {"objective": self.objective, "method": self.method}
        with RunWriter(location, kind="minimize", options=options, overwrite=overwrite) as run:
            self.store(run)


def smallest_consistent(
    examples: Any,
    labels: Any,
    objective: str = "leaves",
    method: str = "refine",
    time_limit: float | None = None,
    *,
    engine: str | Engine = "local",
    workers: int | None = 1,
    address: str | None = None,
    progress: Progress | None = None,
) -> Smallest:
    """ConDT: a small tree that gives every example its label.

    examples: an array, a DataFrame or an Arrow table, with up to two values in each column.
    objective: "leaves", or "path-length", the sum of the leaves' depths.
    The other options are those of `identify`.
    """
    start, deadline = _begin(objective, method, time_limit)
    schema, bits = _encode_examples(examples)
    classes, label = _encode_labels(labels, len(bits))
    cells = Packed.of(bits)
    _refuse_contradictions(cells, label, classes)
    problem = _problem(cells, label, objective)
    with engine_from(engine, workers, address) as opened:
        draft = grow_greedy(problem, opened)
        if method != "greedy":
            draft, _ = improve(problem, draft, method, opened, deadline, progress)
    signature = Signature.categorical(schema, pa.array(classes))
    tree = signature.tree(draft.parent, draft.test, label[draft.first_item], n_rows=draft.size)
    return _result(tree, draft, "ConDT", objective, method, start)


def smallest_equivalent(
    tree: Tree,
    objective: str = "leaves",
    method: str = "refine",
    time_limit: float | None = None,
    *,
    engine: str | Engine = "local",
    workers: int | None = 1,
    address: str | None = None,
    progress: Progress | None = None,
) -> Smallest:
    """MinDT: a small tree that agrees with this one on every input, and is never larger.

    The tree's features must be two-valued. The options are those of `smallest_consistent`.
    """
    start, deadline = _begin(objective, method, time_limit)
    signature = Signature.of(tree)
    draft, label = without_repeats(tree)
    variables, label = np.unique(draft.test[~draft.is_leaf]), label[draft.is_leaf]
    tests = np.where(draft.is_leaf, LEAF, np.searchsorted(variables, draft.test))
    draft = replace(draft, test=tests.astype(np.int32))
    problem = _problem(_cubes(draft, len(variables)), label, objective)
    # Looking ahead makes this a trial, which is given up as soon as it outgrows the given tree.
    incumbent = float(problem.subtree_costs(draft)[0])
    found = search(problem, Effort(lookahead=2), incumbent=incumbent, deadline=deadline)
    draft = found.draft or draft
    if method != "greedy":
        with engine_from(engine, workers, address) as opened:
            draft, _ = improve(problem, draft, method, opened, deadline, progress)
    tests = np.append(variables, LEAF)[draft.test]
    smaller = signature.tree(draft.parent, tests, label[draft.first_item])
    return _result(smaller, draft, "MinDT", objective, method, start)


def _begin(objective: str, method: str, time_limit: float | None) -> tuple[float, Deadline]:
    check_method(method, time_limit)
    if objective not in OBJECTIVES:
        raise InputError(f"The objective must be {' or '.join(OBJECTIVES)}, not {objective!r}.")
    return time.perf_counter(), Deadline.after(time_limit)


def _problem(cells: Packed | Coded, label: np.ndarray, objective: str) -> Problem:
    labelling = Labelling(label, *OBJECTIVES[objective])
    return Problem(cells, np.ones(cells.n_tests), np.ones(len(cells)), labelling)


def _result(
    tree: Tree, draft: Draft, problem: str, objective: str, method: str, start: float
) -> Smallest:
    optimal = bool(draft.is_optimal[0])
    tree = replace(tree, proven=tree.proven | optimal)
    return Smallest(tree, problem, objective, method, optimal, time.perf_counter() - start)


def _encode_examples(examples: Any) -> tuple[Schema, np.ndarray]:
    columns = columns_of(examples)
    if not columns.n_rows or not columns.names:
        raise InputError("ConDT needs at least one example and one feature.")
    bits, categories = np.empty((len(columns.names), columns.n_rows), np.uint8), []
    for place, name in enumerate(columns.names):
        factor = columns.read(place, categorical=True)
        assert isinstance(factor, Factor)
        if all(isinstance(value, str) for value in factor.values):
            factor = factor._replace(values=in_one_spelling(factor.values))
        values, bits[place] = _categorize(factor, f"Column {name!r}")
        if len(values) > 2:
            raise InputError(f"Column {name!r} has {len(values):,} values, and ConDT takes two.")
        categories.append(values)
    schema = Schema.of(columns.names, [Kind.CATEGORICAL] * len(categories), categories)
    return schema, np.ascontiguousarray(bits.T)


def _encode_labels(labels: Any, n_examples: int) -> tuple[list[str], np.ndarray]:
    vector = as_array(labels)
    if vector.shape != (n_examples,):
        raise InputError(f"There are {n_examples:,} examples, and each needs one label.")
    return _categorize(convert(vector, categorical=True), "The label")


def _categorize(factor: Any, subject: str) -> tuple[list[str], np.ndarray]:
    assert isinstance(factor, Factor)
    values = [text_of(value) for value in in_order(values_present(factor))]
    codes = codes_of(factor, values, np.int32)
    if values[-1] is None:
        raise InputError(f"{subject} is missing in row {codes.argmax() + 1}.")
    return [str(value) for value in values], codes


def _refuse_contradictions(cells: Packed, label: np.ndarray, classes: list[str]) -> None:
    order = sort_rows(cells.rows)
    before, after = order[:-1], order[1:]
    is_repeat = (cells.rows[before] == cells.rows[after]).all(axis=1)
    clashes = is_repeat & (label[before] != label[after])
    if clashes.any():
        place = after[clashes].argmin()
        first, second = before[clashes][place], after[clashes][place]
        raise InputError(
            f"Rows {first + 1} and {second + 1} have the same features, but the labels "
            f"{classes[label[first]]!r} and {classes[label[second]]!r}, so no tree is consistent."
        )


def _cubes(draft: Draft, n_variables: int) -> Coded:
    """For each leaf, the values on its path."""
    if len(draft.items) * n_variables > MAX_CELLS:
        raise InputError(f"MinDT takes trees of up to {MAX_CELLS:,} leaves x variables.")
    cubes = np.full((len(draft.items), max(n_variables, 1)), UNKNOWN, CODE)
    for node in range(1, len(draft)):
        first, test = draft.item_starts[node], draft.test[draft.parent[node]]
        cubes[first : first + draft.size[node], test] = draft.outcome[node]
    return Coded(cubes, np.full(cubes.shape[1], 2, np.int32))
