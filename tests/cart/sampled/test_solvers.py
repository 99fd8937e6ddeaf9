import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from distdt import QAOA, Uniform, best_split, q_tree
from distdt.cart.criteria import CRITERIA, TWOING
from distdt.cart.options import Options
from distdt.cart.split.sampled import objective as objective_module
from distdt.cart.split.sampled import solver_from
from distdt.cart.split.sampled.objective import Objective, surrogate_couplings
from distdt.cart.split.sampled.problems import Problems
from distdt.cart.split.tables import tables_of
from distdt.data.datasets import load_dataset
from distdt.engine import SERIAL, open_engine
from distdt.errors import InputError
from distdt.qaoa.hamiltonians import Isings
from tests.cart.fitting import grow, rows_of
from tests.cart.sampled import slow
from tests.cart.sampled.slow import RULES
from tests.qaoa.slow import probabilities, unfold

ANGLES = [0.74, 0.92, 0.98, 1.12, 1.20], [0.63, 0.45, 0.34, 0.24, 0.17]


def batch_of(counts, seed=0):
    return Problems(tables_of([counts]), seed).batch(0, 1)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_values", [2, 3, 6, 11])
def test_explicit_angles_give_the_papers_circuit(criterion, n_values):
    counts = slow.random_table(0, n_values)
    scores = slow.scores(counts, criterion)
    found = QAOA(angles=ANGLES).probabilities(counts, criterion=criterion)
    np.testing.assert_allclose(found, probabilities(scores / scores.std(), *ANGLES), atol=1e-9)


@pytest.mark.parametrize("criterion", ["twoing", "gini"])
def test_the_objective_in_parts_heeds_the_leaf_size(criterion, monkeypatch):
    monkeypatch.setattr(objective_module, "PART", 1024)
    counts = slow.random_table(1, 12)
    gains = Objective(CRITERIA[criterion], 100).of_all(batch_of(counts).stats, SERIAL)
    expected = slow.scores(counts, criterion, 100)
    np.testing.assert_allclose(unfold(gains[0] / gains.max()), expected / expected.max(), atol=1e-9)


@pytest.mark.parametrize(
    "solver", [QAOA(shots=3), QAOA(shots=3, encoding="quadratic"), Uniform(shots=5)]
)
@pytest.mark.parametrize(("scale", "min_leaf"), [(1, 1), (1, 4), (1_000_003, 1)])
def test_the_answer_is_the_best_sample_and_the_lowest_on_a_tie(solver, scale, min_leaf):
    tables = [scale * slow.random_table(n, 2 + n % 6, 2 + n % 3, most=2) for n in range(150)]
    answers = solver.solve(tables_of(tables), RULES._replace(min_leaf=min_leaf), 7)
    missed = 0
    for counts, answer in zip(tables, answers.tolist(), strict=True):
        samples = solver.draw(batch_of(counts, 7), Objective(TWOING, min_leaf), SERIAL)
        assert answer == slow.best_of(counts, samples.z[0].tolist(), min_leaf)
        missed += answer != slow.best_of(counts, range(0, 2 ** len(counts), 2), min_leaf)
    assert missed  # nothing falls back on the exact answer


def test_answers_do_not_depend_on_order_company_or_threads():
    tables = [slow.random_table(n % 50, 9 + n % 5, 2 + n % 50) for n in range(120)]
    solver = QAOA(shots=2)
    alone = [solver.solve(tables_of([counts]), RULES, 3)[0] for counts in tables]
    with open_engine("local", 3) as threads:
        assert solver.solve(tables_of(tables[::-1]), RULES, 3, threads).tolist() == alone[::-1]
    assert solver.solve(tables_of(tables), RULES, 4).tolist() != alone


def test_wide_problems_give_one_answer_on_threads_and_on_actors(ray_engine):
    tables = tables_of([slow.random_table(n, width) for n, width in enumerate([4, 21, 17, 17])])
    solver = QAOA(shots=4, layers=1)
    with open_engine("local", 2) as threads:
        answers = [solver.solve(tables, RULES, 0, one) for one in (SERIAL, threads, ray_engine)]
    assert answers[0].all()
    assert answers[0].tolist() == answers[1].tolist() == answers[2].tolist()


def test_sampled_frequencies_match_the_probabilities():
    counts, solver = slow.random_table(2, 6), QAOA(layers=1, shots=200_000)
    seen = solver.sample(counts, seed=1)
    expected = 2 * solver.shots * solver.probabilities(counts)[::2]
    assert stats.chisquare([seen.get(z, 0) for z in range(0, 64, 2)], expected).pvalue > 1e-4


def test_wrong_angles_with_one_shot_grow_another_tree():
    reading = load_dataset("car")
    car = rows_of(reading.table, reading.target)
    exact = grow(car, Options(5))
    wrong = QAOA(angles=(ANGLES[0], np.negative(ANGLES[1])), shots=1)
    assert q_tree(exact, grow(car, Options(5, solver=wrong))) < 0.5
    assert q_tree(exact, grow(car, Options(5, solver=QAOA(angles=ANGLES)))) == 1


@pytest.mark.parametrize("encoding", ["exact", "quadratic"])
@pytest.mark.parametrize("mixer", ["weighted", "plain"])
@pytest.mark.parametrize(("layers", "gain"), [(1, 4), (5, 20), (7, 20)])
def test_shipped_schedules_beat_guessing(encoding, mixer, layers, gain):
    solver, chances = QAOA(encoding=encoding, mixer=mixer, layers=layers), []
    for counts in (slow.random_table(seed, 11) for seed in range(15)):
        best = best_split(counts).right @ 2 ** np.arange(11)
        chances.append(solver.probabilities(counts)[best])
    assert np.median(chances) > gain / 2**11


def test_the_surrogate_follows_twoing():
    counts = slow.random_table(3, 9, 5)
    energies = Isings.scaling(surrogate_couplings(batch_of(counts).stats)).energies[0]
    assert np.corrcoef(energies[1:], slow.scores(counts)[2::2])[0, 1] > 0.9


@pytest.mark.parametrize("mixer", ["weighted", "plain"])
def test_the_variational_loop_raises_the_expectation(mixer):
    counts, fixed = slow.random_table(4, 7), QAOA(mixer=mixer, layers=2)
    before, after = (
        solver.probabilities(counts) @ slow.scores(counts)
        for solver in (fixed, replace(fixed, variational=True))
    )
    assert after > 1.005 * before


@pytest.mark.parametrize("encoding", ["exact", "quadratic"])
@pytest.mark.parametrize(
    "counts", [[[1, 2], [2, 4], [3, 6]], [[5], [3], [1]], [[0, 0], [1, 2], [0, 0]]]
)
def test_a_table_with_nothing_to_find(encoding, counts):
    solver = QAOA(encoding=encoding)
    assert solver.probabilities(counts).sum() == pytest.approx(1)
    assert not best_split(counts, solver).right.any()


@pytest.mark.parametrize(
    ("solver", "n_values", "reason"),
    [
        (QAOA(), 29, "6 GiB"),
        (QAOA(), 42, "48 TiB"),
        (QAOA(), 60_000, r"about 2\^60004 bytes"),
        (QAOA(max_qubits=4), 5, "limit is 4"),
        (QAOA(backend="aer"), 23, "limit is 22"),
        (QAOA(noise=0.01), 11, "limit is 10"),
        (Uniform(), 64, "limit is 63"),
    ],
)
def test_a_wide_attribute_is_refused_with_the_ways_out(solver, n_values, reason):
    with pytest.raises(InputError, match=f"'city' has .*{reason}.*--drop.*--wide exact"):
        replace(solver, wide="refuse").refuse_if_too_wide("city", n_values)
    replace(solver, wide="refuse").refuse_if_too_wide("city", solver.max_values)
    replace(solver, wide="exact").refuse_if_too_wide("city", n_values)


@pytest.mark.parametrize(
    "options",
    [
        {"shots": 0},
        {"shots": 1.5},
        {"shots": True},
        {"layers": 0},
        {"wide": "drop"},
        {"mixer": "x"},
        {"encoding": "x"},
        {"backend": "gpu"},
        {"backend": subprocess},  # it has a `run`, as a Qiskit backend has
        {"variational": "no"},
        {"max_qubits": 40},
        {"angles": 1.0},
        {"angles": ([1, 2], [1])},
        {"angles": ANGLES, "layers": 3},
        {"angles": ANGLES, "mixer": "weighted"},
        {"angles": "no-such-file.json"},
        {"noise": 1.5},
        {"noise": float("nan")},
        {"noise": "cz=0.1"},
        {"noise": [0.1]},
        {"noise": 0.1, "backend": "native"},
        {"pass_manager": object()},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        QAOA(**options)


@pytest.mark.parametrize("counts", [[1, 2], [[1, 2]], [[1, -1], [2, 2]], np.ones((29, 2))])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError, match="counts"):
        QAOA().probabilities(counts)


@pytest.mark.parametrize(
    "solver",
    [
        Uniform(shots=np.int64(3), wide="exact", max_qubits=9),
        QAOA(),
        QAOA(angles=ANGLES, variational=True, encoding="quadratic", noise="0.1,readout=0.2"),
    ],
)
def test_a_description_restores_the_solver(solver):
    assert solver_from(json.loads(json.dumps(solver.describe()))) == solver
