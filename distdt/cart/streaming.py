"""Send a data set down a tree piece by piece, so that no process holds all of it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from distdt.cart.metrics import Confusion, Evaluation, confusion_of
from distdt.cart.predict import Routed, apply
from distdt.data.categories import text_of
from distdt.data.columns import columns_of
from distdt.data.encoder import target_factor
from distdt.data.fragments import Piece
from distdt.data.reading import Reading, ReadOptions, log_notes
from distdt.engine import Engine
from distdt.errors import InputError
from distdt.locations import named_in_errors
from distdt.tree import Tree
from distdt.tree.routing import route, used_features

Kept = dict[str, pa.ChunkedArray]


def route_pieces(
    tree: Tree, pieces: list[Piece], keep: Sequence[str], options: ReadOptions, engine: Engine
) -> Iterator[tuple[Routed, Kept]]:
    """In the order of the pieces, each with its cells of the columns in `keep`."""
    n_rows, results = 0, engine.map(_route_piece, pieces, shared=(tree, keep, options))
    for piece, (routed, kept, notes) in zip(pieces, results, strict=True):
        log_notes(piece.location, notes)
        n_rows += len(routed.leaves)
        yield routed, kept
    if not n_rows:
        raise InputError("The table has no data rows.")


def evaluate_pieces(
    tree: Tree, pieces: list[Piece], target: str, options: ReadOptions, engine: Engine
) -> tuple[Evaluation, int, int]:
    """Also how many rows had an unseen category, and how many had no target."""
    confusion: Confusion = Counter()
    n_unseen = n_without_target = 0
    results = engine.map(_evaluate_piece, pieces, shared=(tree, target, options))
    for piece, (part, unseen, without, notes) in zip(pieces, results, strict=True):
        log_notes(piece.location, notes)
        confusion += part
        n_unseen, n_without_target = n_unseen + unseen, n_without_target + without
    if not confusion:
        raise InputError(f"The table has no rows with a value in {target!r}.")
    return Evaluation.of(confusion, tree.labels.to_pylist()), n_unseen, n_without_target


def _route_piece(
    tree: Tree, keep: Sequence[str], options: ReadOptions, piece: Piece
) -> tuple[Routed, Kept, list[str]]:
    reading, _ = piece.read(options, like=tree.schema.take(used_features(tree)), keep=keep)
    return _route(tree, piece, reading), reading.kept, reading.notes


def _evaluate_piece(
    tree: Tree, target: str, options: ReadOptions, piece: Piece
) -> tuple[Confusion, int, int, list[str]]:
    like = tree.schema.take(used_features(tree))
    reading, _ = piece.read(options, like=like, target=target, labels=tree.labels)
    leaves, n_unseen = _route(tree, piece, reading)
    confusion: Confusion = Counter()
    if len(leaves):
        truth = target_factor(reading.table[reading.target])
        texts = [str(text_of(label)) for label in truth.values]
        confusion = confusion_of(texts, truth.indices, tree.labels.to_pylist(), tree.label[leaves])
    return confusion, n_unseen, reading.n_without_target, reading.notes


def _route(tree: Tree, piece: Piece, reading: Reading) -> Routed:
    if not len(reading.table):
        return Routed(route(tree, {}, 0), 0)
    with named_in_errors(piece.location):
        return apply(tree, columns_of(reading.table))
