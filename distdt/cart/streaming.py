"""Send a data set down a tree fragment by fragment, so that no process holds all of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from distdt.cart.metrics import Confusion, Evaluation, confusion_of
from distdt.cart.predict import Routed, apply
from distdt.data.categories import text_of
from distdt.data.columns import columns_of
from distdt.data.encoder import target_factor
from distdt.data.reading import Reading, ReadOptions, log_notes
from distdt.data.reading.fragments import Fragment
from distdt.data.reading.table import typed, wanted_names
from distdt.engine import Engine
from distdt.errors import InputError
from distdt.locations import named_in_errors
from distdt.tree import Tree
from distdt.tree.routing import route, used_features

Kept = dict[str, pa.ChunkedArray]


def route_fragments(
    tree: Tree, fragments: list[Fragment], keep: Sequence[str], options: ReadOptions, engine: Engine
) -> Iterator[tuple[Routed, Kept]]:
    """In the order of the fragments, each with its cells of the columns in `keep`."""
    n_rows, results = 0, engine.map(_route_fragment, fragments, shared=(tree, keep, options))
    for fragment, (routed, kept, notes) in zip(fragments, results, strict=True):
        log_notes(fragment.location, notes)
        n_rows += len(routed.leaves)
        yield routed, kept
    if not n_rows:
        raise InputError("The table has no data rows.")


def evaluate_fragments(
    tree: Tree, fragments: list[Fragment], target: str, options: ReadOptions, engine: Engine
) -> tuple[Evaluation, int, int]:
    """Also how many rows had an unseen category, and how many had no target."""
    confusion: Confusion = Counter()
    n_unseen = n_without_target = 0
    results = engine.map(_evaluate_fragment, fragments, shared=(tree, target, options))
    for fragment, (part, unseen, without, notes) in zip(fragments, results, strict=True):
        log_notes(fragment.location, notes)
        confusion += part
        n_unseen, n_without_target = n_unseen + unseen, n_without_target + without
    if not confusion:
        raise InputError(f"The table has no rows with a value in {target!r}.")
    return Evaluation.of(confusion, tree.labels.to_pylist()), n_unseen, n_without_target


def _route_fragment(
    tree: Tree, keep: Sequence[str], options: ReadOptions, fragment: Fragment
) -> tuple[Routed, Kept, list[str]]:
    reading = _read(tree, fragment, options, keep=keep)
    return _route(tree, fragment, reading), reading.kept, reading.notes


def _evaluate_fragment(
    tree: Tree, target: str, options: ReadOptions, fragment: Fragment
) -> tuple[Confusion, int, int, list[str]]:
    reading = _read(tree, fragment, options, target=target, labels=tree.labels)
    leaves, n_unseen = _route(tree, fragment, reading)
    confusion: Confusion = Counter()
    if len(leaves):
        truth = target_factor(reading.table[reading.target])
        texts = [str(text_of(label)) for label in truth.values]
        confusion = confusion_of(texts, truth.indices, tree.labels.to_pylist(), tree.label[leaves])
    return confusion, n_unseen, reading.n_without_target, reading.notes


def _read(tree: Tree, fragment: Fragment, options: ReadOptions, **wanted: Any) -> Reading:
    like = tree.schema.take(used_features(tree))
    with named_in_errors(fragment.location):
        cells, _ = fragment.cells(options, wanted_names(wanted.get("target"), like))
        return typed(cells, options, like=like, is_fragment=True, **wanted)


def _route(tree: Tree, fragment: Fragment, reading: Reading) -> Routed:
    if not len(reading.table):
        return Routed(route(tree, {}, 0), 0)
    with named_in_errors(fragment.location):
        return apply(tree, columns_of(reading.table))
