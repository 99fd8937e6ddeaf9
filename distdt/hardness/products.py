"""XOR products of trees on disjoint variables, and their factors (Lemmas 2 and 3).

The smallest tree for a product has the product of the factors' smallest leaf counts, which is how
the paper amplifies the hardness of MinDT.
"""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace
from math import prod

import numpy as np
import pyarrow as pa

from distdt.data.schema import Schema
from distdt.errors import InputError
from distdt.hardness.functions import TRUTH, Signature, equivalent, without_repeats
from distdt.identification.draft import LEAF
from distdt.tree import Tree

MAX_LEAVES = 2**23

_FALSE, _TRUE = {"false", "0", "no"}, {"true", "1", "yes"}


def xor_product(trees: Sequence[Tree]) -> Tree:
    """Hang each tree under every leaf of those before it, negated under a true one."""
    if not trees:
        raise InputError("A product needs at least one tree.")
    if (n_leaves := prod(tree.n_leaves for tree in trees)) > MAX_LEAVES:
        raise InputError(
            f"The product would have {n_leaves:,} leaves; the limit is {MAX_LEAVES:,}."
        )
    signatures, truths = zip(*map(_boolean, trees), strict=True)
    schema = Schema.from_table(pa.concat_tables(tree.schema.to_table() for tree in trees))
    for name, count in Counter(schema.names.to_pylist()).items():
        if count > 1:
            raise InputError(f"Two factors have the variable {name!r}; `xor_power` renames copies.")

    parent, variable, label = np.array([-1]), np.array([LEAF], np.int32), np.array([False])
    n_before = 0
    for tree, truth in zip(trees, truths, strict=True):
        # A row for each copy of the tree, whose root takes the place of a leaf.
        leaves = np.flatnonzero(variable == LEAF)
        added = len(parent) + np.arange(len(leaves) * (len(tree) - 1)).reshape(len(leaves), -1)
        places, labels = np.column_stack((leaves, added)), label[leaves, None] ^ truth
        renumbered = np.where(tree.is_leaf, LEAF, tree.feature + n_before)
        variable[leaves], label[leaves] = renumbered[0], labels[:, 0]
        parent = np.append(parent, places[:, tree.parent[1:]])
        variable = np.append(variable, np.tile(renumbered[1:], len(leaves)))
        label = np.append(label, labels[:, 1:])
        n_before += len(tree.schema)
    thresholds = np.concatenate([signature.thresholds for signature in signatures])
    return Signature(schema, thresholds, TRUTH).tree(parent, variable, label)


def xor_power(tree: Tree, n_copies: int) -> Tree:
    """The product of copies of a tree, in which copy i calls the variable x `x_i`, from 1."""
    if not 1 <= n_copies < MAX_LEAVES.bit_length():
        raise InputError(f"A power has 1 to {MAX_LEAVES.bit_length() - 1} copies, not {n_copies}.")
    copies = []
    for copy in range(1, n_copies + 1):
        names = pa.array([f"{name}_{copy}" for name in tree.schema.names.to_pylist()], pa.string())
        copies.append(replace(tree, schema=replace(tree.schema, names=names)))
    return xor_product(copies)


def xor_factors(
    tree: Tree, variables: Sequence[Sequence[str]], at_zero: Sequence[bool] | None = None
) -> list[Tree]:
    """A tree for each factor of a product, given each one's variables.

    The factors' leaf counts multiply to no more than the tree's. A product fixes its factors only
    up to negation; `at_zero` gives their values when every variable is 0. By default all but the
    first are false there.
    """
    signature, truth = _boolean(tree)
    draft, label = without_repeats(replace(tree, label=truth))
    whole = signature.tree(draft.parent, draft.test, label)
    places = {name: place for place, name in enumerate(tree.schema.names.to_pylist())}
    owner = np.full(len(places), -1)
    for factor, names in enumerate(variables):
        for name in names:
            if name not in places or owner[places[name]] >= 0:
                raise InputError(f"{name!r} must be a variable of the tree, in one factor only.")
            owner[places[name]] = factor
    for variable in np.intersect1d(whole.feature, np.flatnonzero(owner < 0)):
        raise InputError(f"The variable {tree.schema.name(variable)!r} is in no factor.")

    whole_at_zero = _value(whole, set())
    at_zero = [whole_at_zero] + [False] * (len(variables) - 1) if at_zero is None else at_zero
    if len(at_zero) != len(variables) or sum(at_zero) % 2 != whole_at_zero:
        raise InputError("at_zero needs a value for each factor, and their XOR must be the tree's.")
    factors = [
        _factor(whole, signature, owner == factor, whole_at_zero != value)
        for factor, value in enumerate(at_zero)
    ]
    if not equivalent(whole, xor_product(factors)):
        raise InputError("The tree is not an XOR of functions of those sets of variables.")
    return factors


def _factor(tree: Tree, signature: Signature, is_own: np.ndarray, negated: bool) -> Tree:
    """Keep the nodes that test the factor's variables, and of any other the smaller child."""
    variable, low, owns = tree.feature.tolist(), tree.first_child.tolist(), is_own.tolist()
    kept, size = list(range(len(variable))), [1] * len(variable)
    for node in reversed(range(len(variable))):
        if variable[node] != LEAF and owns[variable[node]]:
            size[node] = size[low[node]] + size[low[node] + 1]
        elif variable[node] != LEAF:
            child = low[node] + (size[low[node] + 1] < size[low[node]])
            kept[node], size[node] = kept[child], size[child]

    # A leaf gets the whole tree's value with its path's ones set, and all else 0.
    own_places = np.cumsum(is_own) - 1
    nodes: list[tuple[int, int, bool]] = []
    waiting = [(-1, kept[0], frozenset[int]())]
    while waiting:
        parent, node, ones = waiting.pop()
        if variable[node] == LEAF:
            nodes.append((parent, LEAF, _value(tree, ones) != negated))
        else:
            waiting.append((len(nodes), kept[low[node] + 1], ones | {variable[node]}))
            waiting.append((len(nodes), kept[low[node]], ones))
            nodes.append((parent, own_places[variable[node]], False))
    schema = Schema.from_table(tree.schema.to_table().filter(is_own))
    return Signature(schema, signature.thresholds[is_own], TRUTH).tree(*zip(*nodes, strict=True))


def _value(tree: Tree, ones: Set[int]) -> bool:
    node = 0
    while tree.feature[node] != LEAF:
        node = tree.first_child[node] + (tree.feature[node] in ones)
    return bool(tree.label[node])


def _boolean(tree: Tree) -> tuple[Signature, np.ndarray]:
    """The tree's signature with the labels false and true, and whether each node is true."""
    signature = replace(Signature.of(tree), labels=TRUTH)
    labels = [label.lower() for label in tree.labels.to_pylist()]
    for label in set(labels) - _FALSE - _TRUE:
        raise InputError(f"XOR needs the labels true and false, 1 and 0, or yes and no: {label!r}.")
    return signature, np.array([label in _TRUE for label in labels])[tree.label]
