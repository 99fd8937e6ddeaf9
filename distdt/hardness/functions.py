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
from distdt.identification.draft import LEAF, Draft
from distdt.identification.instance import binary_schema
from distdt.tree import ClassCounts, Ragged, Tree
from distdt.tree.shape import add_upwards

TRUTH = pa.array(["false", "true"])


@dataclass(frozen=True, eq=False)
class Signature:
    """The variables that a function takes, and the labels that it gives."""

    schema: Schema
    thresholds: np.ndarray  # float64 for each variable; NaN if it is categorical
    labels: pa.StringArray

    @classmethod
    def categorical(cls, schema: Schema, labels: pa.StringArray) -> Self:
        return cls(schema, np.full(len(schema), np.nan), labels)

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
        return cls(schema, thresholds, tree.labels)

    def tree(self, parent: Any, variable: Any, label: Any, *, n_rows: np.ndarray | int = 1) -> Tree:
        """From nodes in any order that has the root first, and each child for 0 before that for 1.

        Only the leaves' `label` and `n_rows` count.
        """
        variable = np.asarray(variable, np.int32)
        tree = Tree.build(
            np.asarray(parent),
            schema=self.schema,
            labels=self.labels,
            feature=variable,
            threshold=np.append(self.thresholds, np.nan)[variable],
            takes_missing=np.False_,
            categories=None,  # they follow from the final order
            n_rows=np.where(variable == LEAF, n_rows, 0),
            label=np.asarray(label, np.int32),
            score=np.float64(np.nan),
            proven=variable == LEAF,
        )
        has_code = (tree.parent >= 0) & np.isnan(tree.threshold[tree.parent])
        codes = 1 - np.flatnonzero(has_code).astype(np.int32) % 2  # a child for 0 has an odd place
        counts = np.zeros((len(self.labels), len(tree)))
        counts[tree.label[tree.is_leaf], tree.is_leaf] = tree.n_rows[tree.is_leaf]
        for of_label in counts:
            add_upwards(tree.parent, 1, of_label)
        return replace(
            tree,
            categories=Ragged.from_lengths(has_code, codes),
            n_rows=counts.sum(axis=0).astype(np.int64),
            label=counts.argmax(axis=0).astype(np.int32),
            counts=ClassCounts.from_dense(counts.T),
        )

    def value_names(self, variable: int) -> list[str]:
        threshold = float(self.thresholds[variable])
        if np.isnan(threshold):
            return list(self.schema.values(variable).to_pylist())
        return [f"< {threshold}", f">= {threshold}"]


def without_repeats(tree: Tree) -> tuple[Draft, np.ndarray]:
    """The same function with no variable twice on a path, and the label of each of its nodes.

    Each leaf is an item of the draft.
    """
    variable, low = tree.feature.tolist(), tree.first_child.tolist()
    path: dict[int, int] = {}  # values, in the order in which they were asked
    preorder, waiting = [], [(0, 0, 0)]
    while waiting:
        node, value, depth = waiting.pop()
        while len(path) > depth:
            path.popitem()
        if path:
            path[next(reversed(path))] = value
        while variable[node] in path:
            node = low[node] + path[variable[node]]
        preorder.append((variable[node], value, depth, 1, node))
        if variable[node] != LEAF:
            path[variable[node]] = 0
            waiting += [(low[node] + 1, 1, depth + 1), (low[node], 0, depth + 1)]
    nodes = np.array(preorder, np.int32).T.copy()
    draft = Draft.of_known(nodes[:4], np.arange((len(preorder) + 1) // 2, dtype=np.int32))
    draft.size[:] = draft.n_leaves
    return draft, tree.label[nodes[4]]


def boolean_tree(nested: Any) -> Tree:
    """The tree for False, True, or (variable's name, tree if it is 0, tree if it is 1)."""
    places: dict[str, int] = {}  # the schema lists the variables nearest the root first
    listed, nodes = [(-1, nested)], []
    for place, (parent, node) in enumerate(listed):
        match node:
            case (str(name), if_zero, if_one):
                nodes.append((parent, places.setdefault(name, len(places)), 0))
                listed += [(place, if_zero), (place, if_one)]
            case 0 | 1:
                nodes.append((parent, LEAF, int(node)))
            case _:
                raise InputError(f"A node is True, False or (name, node, node), not {node!r}.")
    schema = binary_schema(pa.array(list(places), pa.string()))
    return Signature.categorical(schema, TRUTH).tree(*zip(*nodes, strict=True))


def equivalent(first: Tree, second: Tree) -> bool:
    """Whether two trees give the same label to every input. Variables and labels go by name."""
    return counterexample(first, second) is None


def counterexample(first: Tree, second: Tree) -> dict[str, str] | None:
    """Values of some variables on which the trees differ, whatever the others are; or None."""
    signatures = Signature.of(first), Signature.of(second)
    values: dict[str, list[str]] = {}
    for tree, signature in zip((first, second), signatures, strict=True):
        for variable in np.unique(tree.feature[~tree.is_leaf]):
            name, own = tree.schema.name(variable), signature.value_names(variable)
            if values.setdefault(name, own) != own:
                raise InputError(f"The trees give {name!r} other values: {values[name]} and {own}.")
    names = pa.array(list(values), pa.string())
    labels = pa.concat_arrays([first.labels, second.labels])
    nodes = [_renumbered(tree, names, labels) for tree in (first, second)]
    assignment = np.full(len(names), -1, np.int8)
    if not _find_difference(nodes[0], nodes[1], assignment):
        return None
    found = zip(values.items(), assignment.tolist(), strict=True)
    return {name: named[value] for (name, named), value in found if value >= 0}


def _renumbered(tree: Tree, names: pa.Array, labels: pa.Array) -> np.ndarray:
    """For each node its variable among `names`, or LEAF, and its first child or its label."""
    import pyarrow.compute as pc

    variables = np.append(pc.index_in(tree.schema.names, names).fill_null(LEAF), LEAF)
    label = pc.index_in(tree.labels, labels).to_numpy()[tree.label]
    onward = np.where(tree.is_leaf, label, tree.first_child)
    return np.column_stack((variables[tree.feature], onward)).astype(np.int64)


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
