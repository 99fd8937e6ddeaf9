"""The best partition of one count table, by the same search that grows trees."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from distdt.cart.layout import COLUMN, NO_LISTS, Layout
from distdt.cart.nodes import Nodes
from distdt.cart.options import Options
from distdt.cart.rules import MOST_ENUMERATED, Rules
from distdt.cart.split.finder import UNLIMITED_WORK, Sampled
from distdt.cart.split.splitter import NO_SAMPLES, Splitter
from distdt.cart.split.subsets import subset_work
from distdt.cart.split.tables import checked_counts, tables_of
from distdt.cart.split.workspace import workspace_for

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver


class Split(NamedTuple):
    right: np.ndarray  # bool for each value; all False if no split scores above 0
    score: float
    proven: bool  # no split is better


def best_split(
    counts: ArrayLike,
    solver: "str | SampledSolver" = "exact",
    *,
    criterion: str = "twoing",
    min_samples_leaf: int = 1,
    exact_limit: int = Options.exact_limit,
    seed: int = 0,
) -> Split:
    """The best partition of the values of `counts[value, class]`.

    The first value that has rows goes left, and so does any value without rows.
    """
    options = Options(
        solver=solver,
        criterion=criterion,
        min_samples_leaf=min_samples_leaf,
        exact_limit=exact_limit,
        seed=seed,
    )
    table = checked_counts(counts)
    rules, sides = options.rules(int(table.sum())), None
    if sampler := options.sampler:
        present = table[table.any(axis=1)][:, table.any(axis=0)]
        sampler.refuse_if_too_wide("counts", len(present))
        if min(present.shape) > 1 and len(present) <= sampler.widest_taken:
            sides = sampler.answers(tables_of([present]), rules, seed).sides
    return search_table(table, rules, sides)


def search_table(table: np.ndarray, rules: Rules, sides: np.ndarray | None = None) -> Split:
    """The best split; or the one that a sampled solver's `sides` make."""
    samples = NO_SAMPLES if sides is None else Sampled(np.zeros((1, 1), np.int64), sides)
    n_values, n_classes = table.shape
    histograms, totals = np.array(table.T, np.int32, order="C")[None], table.sum(axis=0)
    layout, node = _layout_of(n_values), Nodes.root(int(totals.sum()), totals)
    splits = Splitter(rules, layout, n_classes).best_splits(node, histograms, NO_LISTS, samples)
    right = np.zeros(n_values, bool)
    right[splits.codes[splits.children["n_codes"][:1].sum() :]] = True
    return Split(right, float(splits.records["score"][0]), bool(splits.records["proven"][0]))


def subset_evaluations(table: np.ndarray) -> int:
    """How many bounds, each as dear as a score, branch and bound takes to prove the best split."""
    rules = Options(exact_limit=MOST_ENUMERATED).rules(0)._replace(grouping_limit=0)
    search_table(table, rules)
    # The workspace of a small table is kept, and with it what was left of the allowance.
    left = workspace_for(rules, _layout_of(len(table)), table.shape[1]).best.state["allowance"]
    a_step: int = subset_work.py_func(0, table.shape[1])  # type: ignore[attr-defined]
    return max(2 * (UNLIMITED_WORK - int(left)) // a_step, 1)


def _layout_of(n_values: int) -> Layout:
    columns = np.array([(False, False, False, -1, n_values, -1, 0, 0)], COLUMN)
    return Layout(columns, np.array([0, n_values]), n_values, n_values)
