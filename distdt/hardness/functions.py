"""Trees as functions of two-valued variables: building, simplifying and comparing them.

A variable is a categorical feature with two categories, or a real one that the tree tests at one
threshold. Its value is 0 for the first category, or below the threshold.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from distdt.compiled import kernel, poll_interrupt
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.identification.draft import LEAF
from distdt.identification.instance import binary_schema
from distdt.tree import ClassCounts, Ragged, Tree
from distdt.tree.shape import add_upwards

TRUTH = pa.array(["false", "true"])


@dataclass(frozen=True, eq=False)
class Function:
    """Node 0 is the root. The others are in any order that keeps siblings adjacent."""

    schema: Schema
    thresholds: np.ndarray  # float64 for each variable; NaN if it is categorical
    labels: pa.StringArray
    variable: np.ndarray  # int32 for each node, or LEAF
    low: np.ndarray  # int64 child for 0; that for 1 follows it
    label: np.ndarray  # int32, at leaves

    @classmethod
    def constant(cls, schema: Schema, labels: pa.StringArray) -> Self:
        """The first label, over categorical variables."""
        nodes = np.full(1, LEAF, np.int32), np.zeros(1, np.int64), np.zeros(1, np.int32)
        return cls(schema, np.full(len(schema), np.nan), labels, *nodes)

    @classmethod
    def of(cls, tree: Tree) -> Self:
        if tree.items is not None:
            raise InputError("That is an identification tree; this needs one with labelled leaves.")
        inner, schema = np.flatnonzero(~tree.is_leaf), tree.schema
        features = tree.feature[inner]
        thresholds = np.full(len(schema), np.nan)
        thresholds[features] = tree.threshold[inner]
        is_two_valued = np.where(
            schema.kinds[features] == Kind.CATEGORICAL,
            np.diff(schema.categories.offsets)[features] == 2,
            (thresholds[features] == tree.threshold[inner]) & np.isfinite(thresholds[features]),
        )
        for feature in (*features[~is_two_valued], *tree.feature[tree.parent[tree.takes_missing]]):
            raise InputError(
                f"Feature {schema.name(feature)!r} is not two-valued. It needs two categories, or "
                "one threshold and no missing cells."
            )
        return cls(schema, thresholds, tree.labels, tree.feature, tree.first_child, tree.label)

    def with_nodes(self, variable: Any, low: Any, label: Any) -> Self:
        arrays = np.array(variable, np.int32), np.array(low, np.int64), np.array(label, np.int32)
        return replace(self, variable=arrays[0], low=arrays[1], label=arrays[2])

    def to_tree(self, n_examples: np.ndarray | int = 1) -> Tree:
        """`n_examples` counts the rows at each leaf, by node."""
        inner, parent = np.flatnonzero(self.variable != LEAF), np.full(len(self.low), -1)
        parent[self.low[inner]] = parent[self.low[inner] + 1] = inner
        threshold = np.append(self.thresholds, np.nan)[self.variable]
        has_code = (parent >= 0) & np.isnan(threshold[parent])
        codes = (np.flatnonzero(has_code) - self.low[parent[has_code]]).astype(np.int32)
        tree = Tree.build(
            parent,
            schema=self.schema,
            labels=self.labels,
            feature=self.variable,
            threshold=threshold,
            takes_missing=np.False_,
            categories=Ragged.from_lengths(has_code, codes),
            n_rows=np.where(self.variable == LEAF, n_examples, 0),
            label=self.label,
            score=np.float64(np.nan),
            proven=self.variable == LEAF,
        )
        counts = np.zeros((len(self.labels), len(tree)))
        counts[tree.label[tree.is_leaf], tree.is_leaf] = tree.n_rows[tree.is_leaf]
        for of_label in counts:
            add_upwards(tree.parent, 1, of_label)
        n_rows, label = counts.sum(axis=0).astype(np.int64), counts.argmax(axis=0).astype(np.int32)
        return replace(tree, n_rows=n_rows, label=label, counts=ClassCounts.from_dense(counts.T))

    def reduced(self) -> Self:
        """The same function with no variable twice on a path. Children follow their parents."""
        old_variable, old_low, old_label = (
            a.tolist() for a in (self.variable, self.low, self.label)
        )
        variable, low, label = [LEAF], [0], [0]
        path: dict[int, int] = {}  # values, in the order in which they were asked
        waiting = [(0, 0, 0, LEAF, 0)]
        while waiting:
            old, new, depth, asked, value = waiting.pop()
            while len(path) > depth:
                path.popitem()
            if new:
                path[asked] = value
            while old_variable[old] in path:
                old = old_low[old] + path[old_variable[old]]
            variable[new], low[new], label[new] = old_variable[old], len(variable), old_label[old]
            if variable[new] != LEAF:
                waiting += [
                    (old_low[old] + v, low[new] + v, len(path), variable[new], v) for v in (1, 0)
                ]
                for values in (variable, low, label):
                    values += [0, 0]
        return self.with_nodes(variable, low, label)

    def value_names(self, variable: int) -> list[str]:
        threshold = float(self.thresholds[variable])
        if np.isnan(threshold):
            return list(self.schema.values(variable).to_pylist())
        return [f"< {threshold}", f">= {threshold}"]


def boolean_tree(nested: Any) -> Tree:
    """The tree for False, True, or (variable's name, tree if it is 0, tree if it is 1)."""
    places: dict[str, int] = {}
    queue, nodes = [nested], []
    for node in queue:
        match node:
            case (str(name), if_zero, if_one):
                nodes.append((places.setdefault(name, len(places)), len(queue), 0))
                queue += [if_zero, if_one]
            case 0 | 1:
                nodes.append((LEAF, 0, int(node)))
            case _:
                raise InputError(f"A node is True, False or (name, node, node), not {node!r}.")
    schema = binary_schema(pa.array(list(places), pa.string()))
    return Function.constant(schema, TRUTH).with_nodes(*zip(*nodes, strict=True)).to_tree()


def equivalent(first: Tree, second: Tree) -> bool:
    """Whether two trees give the same label to every input. Variables and labels go by name."""
    return counterexample(first, second) is None


def counterexample(first: Tree, second: Tree) -> dict[str, str] | None:
    """Values of some variables on which the trees differ, whatever the others are; or None."""
    functions = Function.of(first), Function.of(second)
    values: dict[str, list[str]] = {}
    for function in functions:
        for variable in np.unique(function.variable[function.variable != LEAF]):
            name, own = function.schema.name(variable), function.value_names(variable)
            if values.setdefault(name, own) != own:
                raise InputError(f"The trees give {name!r} other values: {values[name]} and {own}.")
    names = pa.array(list(values), pa.string())
    labels = pa.concat_arrays([first.labels, second.labels])
    nodes = [_renumbered(function, names, labels) for function in functions]
    assignment = np.full(len(names), -1, np.int8)
    if not _find_difference(nodes[0], nodes[1], assignment):
        return None
    found = zip(values.items(), assignment.tolist(), strict=True)
    return {name: named[value] for (name, named), value in found if value >= 0}


def _renumbered(function: Function, names: pa.Array, labels: pa.Array) -> np.ndarray:
    """For each node its variable among `names`, or LEAF, and its low child or its label."""
    import pyarrow.compute as pc

    variables = np.append(pc.index_in(function.schema.names, names).fill_null(LEAF), LEAF)
    label = pc.index_in(function.labels, labels).to_numpy()[function.label]
    onward = np.where(function.variable == LEAF, label, function.low)
    return np.column_stack((variables[function.variable], onward)).astype(np.int64)


@kernel
def _find_difference(first: np.ndarray, second: np.ndarray, assignment: np.ndarray) -> bool:
    """Walk both trees under every assignment that they tell apart, 0 before 1."""
    trail = np.empty((len(assignment), 3), np.int64)  # a variable, and where each tree stood
    a = b = depth = n_steps = 0
    while True:
        n_steps += 1
        if not n_steps % 2**20:
            poll_interrupt()
        while first[a, 0] != LEAF and assignment[first[a, 0]] >= 0:
            a = first[a, 1] + assignment[first[a, 0]]
        while second[b, 0] != LEAF and assignment[second[b, 0]] >= 0:
            b = second[b, 1] + assignment[second[b, 0]]
        variable = first[a, 0] if first[a, 0] != LEAF else second[b, 0]
        if variable != LEAF:
            trail[depth, 0], trail[depth, 1], trail[depth, 2] = variable, a, b
            assignment[variable] = 0
            depth += 1
            continue
        if first[a, 1] != second[b, 1]:
            return True
        while depth and assignment[trail[depth - 1, 0]] == 1:
            depth -= 1
            assignment[trail[depth, 0]] = -1
        if depth == 0:
            return False
        variable, a, b = trail[depth - 1, 0], trail[depth - 1, 1], trail[depth - 1, 2]
        assignment[variable] = 1
