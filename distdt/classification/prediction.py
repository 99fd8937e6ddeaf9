"""Use a classification tree on new rows."""

from typing import NamedTuple

import numpy as np

from distdt.data.categories import codes_of
from distdt.data.columns import Columns, Factor, as_reals
from distdt.data.encoding import Dataset
from distdt.data.schema import Kind
from distdt.errors import InputError, listed
from distdt.tree import Tree, route
from distdt.tree.routing import UNSEEN, route_matrix, route_sparse, used_features


class Routed(NamedTuple):
    leaves: np.ndarray
    n_unseen: int  # rows with a category, in a column that the tree tests, that training never had


def apply(tree: Tree, columns: Columns) -> Routed:
    """Columns go by name if they have names, and only those that the tree tests are read."""
    if columns.floats is not None and not len(tree.categories.values):
        return Routed(route_matrix(tree, columns.floats), 0)
    if columns.sparse and not len(tree.categories.values):
        return Routed(route_sparse(tree, columns.sparse.matrix), 0)
    places = {name: place for place, name in enumerate(columns.names)}
    tested = {feature: tree.schema.name(feature) for feature in used_features(tree)}
    if absent := [name for name in tested.values() if columns.is_named and name not in places]:
        raise InputError(f"The table lacks columns that the tree tests: {listed(absent)}.")
    values, is_unseen = {}, None
    for feature, name in tested.items():
        is_categorical = tree.schema.kinds[feature] == Kind.CATEGORICAL
        place = places[name] if columns.is_named else feature
        column = columns.read(place, categorical=is_categorical)
        if not is_categorical:
            values[feature] = as_reals(column, name, tree.schema.kinds[feature])
            continue
        assert isinstance(column, Factor)
        categories = tree.schema.values(feature).to_pylist()
        codes = codes_of(column, categories, np.int8 if len(categories) < 128 else np.int32)
        if codes.min(initial=0) == UNSEEN:
            is_unseen = (codes == UNSEEN) | (False if is_unseen is None else is_unseen)
        values[feature] = codes
    n_unseen = 0 if is_unseen is None else int(np.count_nonzero(is_unseen))
    return Routed(route(tree, values, columns.n_rows), n_unseen)


def leaves_of(tree: Tree, dataset: Dataset) -> np.ndarray:
    """For rows that were encoded together with those that the tree was grown on."""
    values = {feature: dataset.routable(feature) for feature in used_features(tree)}
    return route(tree, values, len(dataset))


def accuracy(tree: Tree, dataset: Dataset | None = None) -> float:
    """On the training rows, or on rows as for `leaves_of`."""
    if dataset is not None:
        return float(np.mean(tree.label[leaves_of(tree, dataset)] == dataset.y))
    return float(class_counts(tree)[tree.is_leaf].max(axis=1).sum() / tree.weight[0])


def class_counts(tree: Tree) -> np.ndarray:
    if tree.class_counts is None:
        raise InputError("This is an identification tree, which has no classes to predict.")
    return tree.class_counts


def unseen_message(n_rows: int) -> str:
    return (
        f"{n_rows:,} {'row holds' if n_rows == 1 else 'rows hold'} a category that training never "
        "saw. At a node that tests it, such a row follows the largest child."
    )


def unproven_message(tree: Tree) -> str:
    return (
        f"{np.count_nonzero(~tree.proven):,} of {len(tree):,} nodes were searched by a heuristic, "
        "so their splits are not proven best. That happens when a column has more values than "
        "the exact limit, and there are as many classes, a criterion other than Twoing, or a "
        "minimum leaf size."
    )
