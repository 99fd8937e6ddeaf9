"""Grow a tree and prune it, letting cross-validation choose the price and the columns.

Pruning cannot repair a tree whose upper splits are wrong. A categorical column of T values offers
2^(T−1) splits, so one that is pure noise, such as a postcode, often wins them by chance.
Cross-validation therefore also *screens* the columns of many values, and may leave some out.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from distdt.cart.grow.fitting import grow
from distdt.cart.options import Options
from distdt.cart.pruning import PruningPath, cross_validate, prune
from distdt.cart.rows.sample import folds_of
from distdt.data.encoder import Dataset
from distdt.engine import SERIAL, Engine
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.runs import Checkpoint

_FEW_VALUES = 10  # a column of no more values is never screened
_BANDS = 6  # columns are tried in at most this many groups, each at the cost of all the folds


class Selection(NamedTuple):
    tree: Tree
    alpha: float
    n_grown_leaves: int
    path: PruningPath | None = None
    screened_out: tuple[str, ...] = ()

    @classmethod
    def at_price(cls, grown: Tree, alpha: float) -> "Selection":
        return cls(prune(grown, alpha), float(alpha), grown.n_leaves)


class _Trial(NamedTuple):
    without: frozenset[int]
    grown: Tree
    path: PruningPath


def select_tree(
    dataset: Dataset,
    settings: Options,
    ccp_alpha: float | Literal["cv"],
    n_folds: int,
    engine: Engine = SERIAL,
    *,
    progress: Callable[[float], None] | None = None,
    checkpoint: "Checkpoint | None" = None,
) -> Selection:
    """The checkpoint keeps the tree of all rows and columns; the folds' trees are grown anew."""
    if ccp_alpha != "cv":
        grown = grow(dataset, settings, engine, progress=progress, checkpoint=checkpoint)
        return Selection.at_price(grown, ccp_alpha)

    # One set of folds for every trial, so that trials differ in their columns alone.
    folds, bands = folds_of(dataset, n_folds, settings.seed), _bands(dataset)
    finished, most_trials = count(), len(bands) + 2 if bands else 1

    def attempt(without: frozenset[int]) -> _Trial:
        done = next(finished)

        def report(share: float) -> None:
            if progress:
                progress((done + share) / most_trials)

        data = _silenced(dataset, without)
        grown = grow(data, settings, engine, checkpoint=None if without else checkpoint)
        return _Trial(without, grown, cross_validate(grown, data, settings, folds, engine, report))

    without, grown, path = _screen(attempt, bands)
    names = tuple(map(dataset.schema.name, sorted(without)))
    return Selection.at_price(grown, path.alphas[path.chosen])._replace(
        path=path, screened_out=names
    )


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


def _bands(dataset: Dataset) -> list[frozenset[int]]:
    """The categorical columns of many values in groups, those of fewest values first."""
    domain = dataset.domain
    wide = [c for c in domain.schema.categorical_columns if domain.n_codes[c] > _FEW_VALUES]
    columns = sorted(wide, key=domain.n_codes.__getitem__)
    return [frozenset(band.tolist()) for band in np.array_split(columns, _BANDS) if len(band)]


def _silenced(dataset: Dataset, columns: frozenset[int]) -> Dataset:
    """With these columns made constant, so that they offer no split and the schema stays."""
    codes = [np.zeros_like(one) if c in columns else one for c, one in enumerate(dataset.codes)]
    return replace(dataset, codes=codes)
