"""What the shipped angles achieve on data that they were not fitted on."""

import numpy as np
import pytest

from distdt import QAOA
from scripts.benchmarks import qaoa_quality as quality


@pytest.fixture(autouse=True)
def _needs_data(shared):
    for name in quality.TARGETS:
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
    assert np.mean(quality.adult_q_trees(solver.control())) < 0.3
