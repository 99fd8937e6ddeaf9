from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from distdt import QAOA, InputError, SampledSolver, TreeClassifier, best_split
from distdt.cart.criteria import TWOING
from distdt.cart.split.sampled import decomposition
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.tables import tables_of
from distdt.engine import open_engine
from distdt.tree.table import to_table
from tests.cart.reference import SCORES, mixed_table


@dataclass(frozen=True, kw_only=True)
class Recording(SampledSolver):
    """Tries every split, or with `shots=1` none."""

    name = "recording"
    seen: ClassVar[list] = []

    def candidates(self, counts, random):
        self.seen.append(counts)
        return range(2 ** len(counts) if self.shots > 1 else 0)


@pytest.mark.parametrize("criterion", SCORES)
@pytest.mark.parametrize("width", [2, 3, 6])
def test_the_solver_sees_only_small_tables_of_the_same_rows(width, criterion):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        counts = rng.integers(0, 9, (rng.integers(7, 90), 3)) + np.eye(3, dtype=int)[0]
        Recording.seen.clear()
        split = best_split(counts, Recording(max_qubits=width), criterion=criterion, seed=seed)
        assert all(2 <= len(it) <= width and it.any(axis=1).all() for it in Recording.seen)
        assert all((it.sum(axis=0) == counts.sum(axis=0)).all() for it in Recording.seen)
        sides = counts[~split.right].sum(axis=0).tolist(), counts[split.right].sum(axis=0).tolist()
        assert split.score == pytest.approx(float(SCORES[criterion](*sides)))
        assert not split.proven
        assert not split.right[0]
        if width == 6:
            assert split.score > 0.97 * best_split(counts, criterion=criterion).score


def test_nothing_but_the_solver_finds_a_split():
    counts = np.random.default_rng(0).integers(1, 9, (40, 3))
    assert best_split(counts, Recording(shots=1)).score == 0
    assert best_split(np.ones((40, 3)), "qaoa").score == 0


@pytest.mark.parametrize("frees", [False, True])
def test_a_regrouping_adds_rows_up_and_keeps_the_sides_apart(frees):
    for seed in range(50):
        rng = np.random.default_rng(seed)
        (stats,) = tables_of([rng.integers(1, 4, (rng.integers(9, 50), 3))]).each()
        right, width = rng.permutation(len(stats)).clip(max=9).astype("u1") % 2, rng.integers(2, 9)
        stream = np.array([seed], np.uint64)
        groups, small = decomposition._regroup(
            Objective(TWOING), stats, right, frees, width, stream
        )
        assert small.tolist() == [stats[groups == n].sum(0).tolist() for n in range(len(small))]
        assert all(len(set(right[groups == n])) == 1 for n in range(len(small)))


def test_width_is_judged_at_each_node():
    X, y = mixed_table(0, 2000)
    model = TreeClassifier(solver=QAOA(max_qubits=8, wide="exact")).fit(X[["wide"]], y)
    nodes = model.tree_.to_frame()
    n_values = nodes["categories"].map(len).groupby(nodes["parent"]).sum()
    solvers = nodes["solver"][n_values.index.astype(int)]
    assert solvers.tolist() == np.where(n_values > 8, "exact", "qaoa").tolist()
    assert 0 < model.tree_.n_exact_splits == (n_values > 8).sum() < len(n_values)


@pytest.mark.parametrize("solver", ["qaoa", "uniform", "hill", "anneal"])
def test_a_wide_column_needs_no_option_and_gives_one_tree_on_any_engine(solver, ray_engine):
    X, y = mixed_table(1, 1500)
    tree = TreeClassifier(5, solver=solver, min_samples_leaf=30).fit(X[["wide", "narrow"]], y).tree_
    assert (tree.n_exact_splits, tree.n_rows.min() >= 30, 0 in tree.feature) == (0, True, True)
    with open_engine("local", 2) as threads:
        for engine in threads, ray_engine:
            model = TreeClassifier(5, solver=solver, min_samples_leaf=30, engine=engine)
            assert to_table(model.fit(X[["wide", "narrow"]][::-1], y[::-1]).tree_) == to_table(tree)


def test_a_candidate_that_is_no_split_of_the_table_is_refused():
    class Wild(SampledSolver):
        name = "wild"

        def candidates(self, counts, random):
            return [64]

    with pytest.raises(InputError, match="wild solver gave a z outside 0 to 3"):
        best_split([[1, 2], [2, 1]], Wild())
