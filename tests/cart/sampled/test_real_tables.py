"""What the shipped angles achieve on data that they were not fitted on."""

import numpy as np
import pytest

from distdt import QAOA
from distdt.cart.options import Options
from distdt.cart.rows.local import LocalRows
from distdt.engine import open_engine
from distdt.fit import fit
from distdt.tree.table import to_table
from scripts.benchmarks import qaoa_quality as quality


@pytest.fixture(autouse=True)
def _needs_data(shared):
    for name in quality.TARGETS | quality.WIDE:
        shared(f"more/{name}.csv.gz")


@pytest.mark.parametrize(
    ("layers", "n_values", "least"), [(5, 10, 0.2), (5, 16, 0.06), (20, 10, 0.45), (20, 16, 0.2)]
)
def test_the_best_split_is_likely(layers, n_values, least):
    chances = quality.median_chances(QAOA(layers=layers), quality.real_tables(n_values, 60))
    assert chances["p_near"] > chances["p_best"] > least


def test_few_shots_grow_adults_tree_and_guessing_does_not():
    solver = QAOA(shots=64)
    assert np.mean(quality.adult_q_trees(solver)) >= 0.95
    assert np.mean(quality.adult_q_trees(solver.controls()[0])) < 0.3


def test_decomposed_qaoa_comes_near_the_exact_score_on_every_wide_column():
    rows = list(quality.decomposition_rows())
    assert len(rows) == 8
    assert all(row.met for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize("name", quality.WIDE)
def test_a_deep_tree_on_all_columns_is_the_same_on_threads_and_ray(name, ray_engine):
    dataset, options = quality.dataset_of(name).dataset, Options(10, solver=QAOA())
    with open_engine("local", 2) as threads:
        first, second = (fit(LocalRows(dataset, it), options).tree for it in (threads, ray_engine))
    assert to_table(first) == to_table(second)
    assert first.n_exact_splits < np.count_nonzero(first.feature >= 0)
