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
from distdt.hardness.functions import TRUTH, Function, equivalent
from distdt.identification.draft import LEAF
from distdt.tree import Tree

MAX_LEAVES = 2**23

_FALSE, _TRUE = {"false", "0", "no"}, {"true", "1", "yes"}


def xor_product(trees: Sequence[Tree]) -> Tree:
    """Hang each tree under every leaf of those before it, negated under a true one."""
    if not trees:
        raise InputError("A product needs at least one tree.")
    _check_size(prod(tree.n_leaves for tree in trees))
    functions = [_boolean(tree) for tree in trees]
    schema = Schema.from_table(pa.concat_tables(f.schema.to_table() for f in functions))
    for name, count in Counter(schema.names.to_pylist()).items():
        if count > 1:
            raise InputError(f"Two factors have the variable {name!r}; `xor_power` renames copies.")

    product, n_before = functions[0], len(functions[0].schema)
    for factor in functions[1:]:
        leaves = np.flatnonzero(product.variable == LEAF)[:, None]
        size = len(factor.variable) - 1  # a copy's root takes the place of the leaf
        starts = len(product.variable) + size * np.arange(len(leaves))[:, None] - 1
        renumbered = np.where(factor.variable == LEAF, LEAF, factor.variable + n_before)
        copies = np.broadcast_arrays(
            renumbered, starts + factor.low, product.label[leaves] ^ factor.label
        )
        arrays = []
        for old, copy in zip((product.variable, product.low, product.label), copies, strict=True):
            arrays.append(np.concatenate((old, copy[:, 1:].ravel())))
            arrays[-1][leaves] = copy[:, :1]
        product, n_before = product.with_nodes(*arrays), n_before + len(factor.schema)
    thresholds = np.concatenate([function.thresholds for function in functions])
    return replace(product, schema=schema, thresholds=thresholds).to_tree()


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
    function = _boolean(tree).reduced()
    places = {name: place for place, name in enumerate(tree.schema.names.to_pylist())}
    owner = np.full(len(places), -1)
    for factor, names in enumerate(variables):
        for name in names:
            if name not in places or owner[places[name]] >= 0:
                raise InputError(f"{name!r} must be a variable of the tree, in one factor only.")
            owner[places[name]] = factor
    for variable in np.intersect1d(function.variable, np.flatnonzero(owner < 0)):
        raise InputError(f"The variable {tree.schema.name(variable)!r} is in no factor.")

    whole_at_zero = _value(function, set())
    at_zero = [whole_at_zero] + [False] * (len(variables) - 1) if at_zero is None else at_zero
    if len(at_zero) != len(variables) or sum(at_zero) % 2 != whole_at_zero:
        raise InputError("at_zero needs a value for each factor, and their XOR must be the tree's.")
    factors = [
        _factor(function, owner == factor, whole_at_zero != value).to_tree()
        for factor, value in enumerate(at_zero)
    ]
    if not equivalent(function.to_tree(), xor_product(factors)):
        raise InputError("The tree is not an XOR of functions of those sets of variables.")
    return factors


def _factor(function: Function, is_own: np.ndarray, negated: bool) -> Function:
    """Keep the nodes that test the factor's variables, and of any other the smaller child."""
    variable, low, owns = function.variable.tolist(), function.low.tolist(), is_own.tolist()
    kept, size = list(range(len(variable))), [1] * len(variable)
    for node in reversed(range(len(variable))):
        if variable[node] != LEAF and owns[variable[node]]:
            size[node] = size[low[node]] + size[low[node] + 1]
        elif variable[node] != LEAF:
            child = low[node] + (size[low[node] + 1] < size[low[node]])
            kept[node], size[node] = kept[child], size[child]

    # A leaf gets the whole tree's value with its path's ones set, and all else 0.
    own_places = np.cumsum(is_own) - 1
    queue, nodes = [(kept[0], frozenset[int]())], []
    for node, ones in queue:
        if variable[node] == LEAF:
            nodes.append((LEAF, 0, _value(function, ones) != negated))
        else:
            nodes.append((own_places[variable[node]], len(queue), False))
            queue += [(kept[low[node]], ones), (kept[low[node] + 1], ones | {variable[node]})]
    schema = Schema.from_table(function.schema.to_table().filter(is_own))
    factor = replace(function, schema=schema, thresholds=function.thresholds[is_own])
    return factor.with_nodes(*zip(*nodes, strict=True))


def _value(function: Function, ones: Set[int]) -> bool:
    node = 0
    while function.variable[node] != LEAF:
        node = function.low[node] + (function.variable[node] in ones)
    return bool(function.label[node])


def _boolean(tree: Tree) -> Function:
    function = Function.of(tree)
    labels = [label.lower() for label in tree.labels.to_pylist()]
    for label in set(labels) - _FALSE - _TRUE:
        raise InputError(f"XOR needs the labels true and false, 1 and 0, or yes and no: {label!r}.")
    is_true = np.array([label in _TRUE for label in labels], np.int32)
    return replace(function, labels=TRUTH, label=is_true[function.label])


def _check_size(n_leaves: int) -> None:
    if n_leaves > MAX_LEAVES:
        raise InputError(
            f"The product would have {n_leaves:,} leaves; the limit is {MAX_LEAVES:,}."
        )
