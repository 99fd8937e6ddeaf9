import math

import numpy as np
import pytest

from distdt import QAOA, Anneal, HillClimb, InputError, TreeClassifier, best_split, load
from distdt.cart.criteria import TWOING
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import Problems
from distdt.cart.split.tables import tables_of
from distdt.engine import SERIAL
from tests.cart.reference import mixed_table, twoing


def words(stream):
    """SplitMix64."""
    while True:
        word = stream = (stream + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        yield word ^ word >> 31


def score(counts, z):
    right = np.array([z >> value & 1 for value in range(len(counts))], bool)
    is_split = 0 < right.sum() < len(counts)
    return twoing(counts[~right].sum(0).tolist(), counts[right].sum(0).tolist()) if is_split else 0


def climb(counts, random):
    """Every z that hill climbing scores."""
    n, value = len(counts), 0
    while True:
        z, n_failures, value = next(random) % 2**n, 0, (value + 1) % n
        yield z
        while n_failures < n:
            value = (value + 1) % n
            yield (tried := z ^ 1 << value)
            is_better = score(counts, tried) > score(counts, z)
            z, n_failures = (tried, 1) if is_better else (z, n_failures + 1)


def anneal(counts, random, budget):
    def fraction():
        return ((next(random) >> 12) + 0.5) / 2**52

    z, best = 0, 0
    for step in range(1, budget + 1):
        value = int(fraction() * len(counts))
        yield (tried := next(random) % 2 ** len(counts) if step == 1 else z ^ 1 << value)
        best = max(best, score(counts, tried))
        allowed = 0.1 * 0.01 ** (step / budget) * best * math.log(fraction())
        if not score(counts, z) or score(counts, tried) > score(counts, z) + allowed:
            z = tried


@pytest.mark.parametrize("kind", [HillClimb, Anneal])
def test_a_search_gives_the_best_of_just_so_many_evaluations(kind):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        counts, budget = rng.integers(1, 30, (rng.integers(2, 11), 4)), int(rng.integers(1, 60))
        batch = Problems(tables_of([counts]), seed).batch(0, 1)
        random, every = words(int(batch.streams[0])), 2 ** len(counts) - 1
        walk = climb(counts, random) if kind is HillClimb else anneal(counts, random, budget)
        seen = sorted(z ^ every if z & 1 else z for _, z in zip(range(budget), walk, strict=False))
        found = kind(evaluations=budget).draw(batch, Objective(TWOING), SERIAL).z
        assert found.tolist() == [[max(seen, key=lambda z: score(counts, z))]]


def test_controls_get_the_same_problems_and_the_same_work():
    solver = QAOA(shots=64, layers=3, noise=0.1, wide="exact")
    controls = solver.controls()
    assert [it.name for it in controls] == ["uniform", "hill", "anneal"]
    assert [it.evaluations_for(9) for it in controls] == [64, 192, 192]
    assert {(it.max_values, it.wide) for it in controls} == {(10, "exact")}
    assert HillClimb().evaluations_for(9) == 1024 * 5


def test_the_work_of_qaoa_includes_its_angles():
    shots = 64 * (5 + 1)
    assert [QAOA(shots=64).evaluations_for(n) - shots for n in (9, 16)] == [256, 256 * 17]
    assert QAOA(shots=64, mixer="plain").evaluations_for(16) == shots + 256
    assert QAOA(shots=64, encoding="quadratic").evaluations_for(16) == shots
    assert QAOA(shots=64, variational=True).evaluations_for(4) > 1000 * shots


@pytest.mark.parametrize("solver", ["hill", Anneal(evaluations=9, max_qubits=5)])
def test_a_model_of_a_control_is_stored_whole(solver, tmp_path):
    X, y = mixed_table(0, 300)
    TreeClassifier(3, solver=solver).fit(X, y).save(tmp_path / "run")
    loaded = load(tmp_path / "run")
    assert loaded.solver == (HillClimb() if solver == "hill" else solver)
    assert set(loaded.tree_.to_frame()["solver"].dropna()) <= {"exact", loaded.solver.name}
    with pytest.raises(InputError, match="evaluations"):
        best_split([[1, 2], [2, 1]], HillClimb(evaluations=0))
