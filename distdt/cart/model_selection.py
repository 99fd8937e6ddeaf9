"""Grow a tree and prune it, letting cross-validation choose the price and the columns.

Pruning cannot repair a tree whose upper splits are wrong. A categorical column of T values offers
2^(T−1) splits, so one that is pure noise, such as a postcode, often wins them by chance.
Cross-validation therefore also *screens* the columns of many values, and may leave some out.
"""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from distdt.cart.grow.callbacks import Monitor, Progress
from distdt.cart.grow.grower import grow
from distdt.cart.options import Options
from distdt.cart.pruning import PruningPath, alphas_between, collapse_prices, prune, sum_over_leaves
from distdt.cart.rows.base import Rows, Solved
from distdt.cart.rows.sample import Sample
from distdt.data.dataset import Domain
from distdt.errors import InputError
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.runs import Checkpoint

_FEW_VALUES = 10  # a column of no more values is never screened
_BANDS = 6  # columns are tried in at most this many groups, each at the cost of all the folds


class Selection(NamedTuple):
    tree: Tree
    ccp_alpha: float
    grown_leaves: int
    path: PruningPath | None = None
    screened_out: tuple[str, ...] = ()


class _Trial(NamedTuple):
    without: frozenset[int]
    grown: Tree
    path: PruningPath


def select_tree(
    rows: Rows,
    options: Options,
    sample: Sample,
    progress: Progress | None = None,
    checkpoint: "Checkpoint | None" = None,
    solved: list[Solved] | None = None,
) -> Selection:
    """The checkpoint and `solved` are for the tree of all rows and columns, not for the folds'."""
    if options.ccp_alpha != "cv":
        is_watched = progress or checkpoint or solved is not None
        monitor = Monitor(progress, checkpoint, solved) if is_watched else None
        grown, alpha = grow(rows, options, sample, (), monitor), float(options.ccp_alpha)
        # α = 0 keeps every split, even one that only sharpens the class probabilities.
        tree = prune(grown, rows.target.losses(grown), alpha) if alpha else grown
        return Selection(tree, alpha, grown.n_leaves)

    bands = _bands(rows.domain)
    finished, most_trials = count(), len(bands) + 2 if bands else 1

    def attempt(without: frozenset[int]) -> _Trial:
        done = next(finished)

        def report(share: float) -> None:
            if progress:
                progress((done + share) / most_trials)

        monitor = None if without else Monitor(None, checkpoint, solved)
        grown = grow(rows, options, sample, without, monitor)
        return _Trial(without, grown, cross_validate(grown, rows, options, sample, without, report))

    without, grown, path = _screen(attempt, bands)
    alpha = float(path.alphas[path.chosen])
    names = tuple(map(rows.domain.schema.name, sorted(without)))
    tree = prune(grown, rows.target.losses(grown), alpha)
    return Selection(tree, alpha, grown.n_leaves, path, names)


def cross_validate(
    tree: Tree,
    rows: Rows,
    options: Options,
    sample: Sample,
    without: frozenset[int],
    progress: Progress,
) -> PruningPath:
    """`tree` is the unpruned tree of the sample. Every trial gets the same folds."""
    n_rows = int(tree.n_rows[0])
    if n_rows < 2:
        raise InputError("Cross-validation needs more than 1 sample.")
    prices = collapse_prices(tree, rows.target.losses(tree))
    alphas, folds = alphas_between(prices), sample.folds(min(options.folds, n_rows))
    losses = np.zeros(len(alphas), np.int64)
    for done, part in enumerate(rows.map_samples(_fold_losses, folds, options, without, alphas), 1):
        losses += part
        progress(done / len(folds))
    errors = losses / tree.weight[0]
    n_leaves = sum_over_leaves(tree, prices, np.ones(len(tree), np.int64), alphas)
    return PruningPath(alphas, n_leaves, errors, np.sqrt(errors * (1 - errors) / n_rows))


def _fold_losses(
    rows: Rows, options: Options, without: frozenset[int], alphas: np.ndarray, sample: Sample
) -> np.ndarray:
    tree = grow(rows, options, sample, without)
    losses = rows.target.held_out_losses(tree, rows.leaf_stats(tree, sample.held_out()))
    return sum_over_leaves(tree, collapse_prices(tree, rows.target.losses(tree)), losses, alphas)


def _screen(attempt: Callable[[frozenset[int]], _Trial], bands: list[frozenset[int]]) -> _Trial:
    """Start without any band and add back each that helps.

    Taking them away one by one would fail: a second column of noise steps in for the first.
    All columns are kept unless the result is better by more than a standard error.
    """
    whole, suspects = attempt(frozenset()), frozenset().union(*bands)
    if suspects.isdisjoint(np.unique(whole.grown.feature).tolist()):
        return whole
    best = attempt(suspects)
    for band in bands:
        if without := best.without - band:
            best = min(best, attempt(without), key=lambda trial: trial.path.errors.min())
    return best if best.path.tolerated_error < whole.path.errors.min() else whole


def _bands(domain: Domain) -> list[frozenset[int]]:
    """The categorical columns of many values in groups, those of fewest values first."""
    wide = [c for c in domain.schema.categorical_columns if domain.n_codes[c] > _FEW_VALUES]
    columns = sorted(wide, key=domain.n_codes.__getitem__)
    return [frozenset(band.tolist()) for band in np.array_split(columns, _BANDS) if len(band)]
