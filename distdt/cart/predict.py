"""Use a classification tree on new rows."""

from typing import NamedTuple

import numpy as np

from distdt.data.categories import UNSEEN
from distdt.data.columns import Columns
from distdt.data.dataset import Dataset
from distdt.data.matching import matched
from distdt.data.schema import Kind
from distdt.errors import InputError
from distdt.text import listed
from distdt.tree import ClassCounts, Tree, route
from distdt.tree.routing import route_matrix, route_sparse, tests_only_numbers, used_features

_ROUTED_CELLS = 2**24  # at a time


class Routed(NamedTuple):
    leaves: np.ndarray
    n_unseen: int  # rows with a category, in a column that the tree tests, that training never had


def apply(tree: Tree, columns: Columns) -> Routed:
    """Columns go by name if they have names, and only those that the tree tests are read."""
    if columns.floats is not None and tests_only_numbers(tree):
        return Routed(route_matrix(tree, columns.floats), 0)
    if columns.sparse and tests_only_numbers(tree):
        return Routed(route_sparse(tree, columns.sparse.matrix), 0)
    places = {name: place for place, name in enumerate(columns.names)}
    tested = {feature: tree.schema.name(feature) for feature in used_features(tree)}
    if absent := [name for name in tested.values() if columns.is_named and name not in places]:
        raise InputError(f"The table lacks columns that the tree tests: {listed(absent)}.")
    values, is_unseen = {}, None
    for feature, name in tested.items():
        place = places[name] if columns.is_named else feature
        found = values[feature] = matched(columns, place, tree.schema, feature)
        if tree.schema.kinds[feature] == Kind.CATEGORICAL and found.min(initial=0) == UNSEEN:
            is_unseen = (found == UNSEEN) | (False if is_unseen is None else is_unseen)
    n_unseen = 0 if is_unseen is None else int(np.count_nonzero(is_unseen))
    return Routed(route(tree, values, columns.n_rows), n_unseen)


def leaves_of(tree: Tree, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """For rows that were encoded together with those that the tree was grown on."""
    features = used_features(tree)
    parts = np.array_split(rows, 1 + len(rows) * len(features) // _ROUTED_CELLS)
    return np.concatenate(
        [route(tree, {f: dataset.routable(f, part) for f in features}, len(part)) for part in parts]
    )


def class_counts(tree: Tree) -> ClassCounts:
    if tree.counts is None:
        raise InputError("This is an identification tree, which has no classes to predict.")
    return tree.counts


def unseen_message(n_rows: int) -> str:
    return (
        f"{n_rows:,} {'row holds' if n_rows == 1 else 'rows hold'} a category that training never "
        "saw. At a node that tests it, such a row follows the largest child."
    )


def unproven_message(tree: Tree) -> str:
    return (
        f"{np.count_nonzero(~tree.proven):,} of {len(tree):,} nodes were searched by a heuristic, "
        "so their splits are not proven best. That happens when a column has many values, and "
        "there are many classes, a criterion other than Twoing, or a minimum leaf size."
    )
