import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from qiskit import generate_preset_pass_manager, qasm2, qasm3
from qiskit.primitives import StatevectorSampler
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Statevector
from qiskit_aer.noise import NoiseModel, depolarizing_error
from qiskit_aer.primitives import SamplerV2
from scipy import stats

from distdt import QAOA, TreeClassifier, best_split, q_tree
from distdt.cart.split.sampled import solver_from
from distdt.cart.split.tables import tables_of
from distdt.errors import InputError
from distdt.qaoa import circuits
from tests.cart.sampled.slow import RULES, random_table

COUNTS = random_table(0, 4)


def assert_frequencies_match(solver, counts=COUNTS):
    chances, seen = solver.probabilities(counts), solver.sample(counts)
    folded = chances[::2] + chances[::-2]
    observed = [seen.get(z, 0) for z in range(0, len(chances), 2)]
    assert stats.chisquare(observed, solver.shots * folded).pvalue > 1e-4


@pytest.mark.parametrize("encoding", ["exact", "quadratic"])
@pytest.mark.parametrize("mixer", ["weighted", "plain"])
@pytest.mark.parametrize("n_values", [2, 3, 7, 12])
def test_our_simulator_agrees_with_aer(encoding, mixer, n_values):
    counts, ours = random_table(n_values, n_values), QAOA(encoding=encoding, mixer=mixer)
    theirs = replace(ours, backend="aer").probabilities(counts)
    assert abs(ours.probabilities(counts) - theirs).max() < 1e-10


@pytest.mark.parametrize("noise", [None, 0.02, "single=0.05", "readout=0.1"])
def test_aers_shots_match_its_probabilities(noise):
    assert_frequencies_match(QAOA(backend="aer", layers=1, shots=20_000, noise=noise))


@pytest.mark.parametrize("encoding", ["exact", "quadratic"])
@pytest.mark.parametrize("kind", ["cx", "single", "readout"])
def test_more_noise_moves_the_distribution_further(encoding, kind):
    ideal, slight, heavy = (
        QAOA(encoding=encoding, noise=f"{kind}={rate}").probabilities(COUNTS)
        for rate in (0, 0.005, 0.2)
    )
    assert 0.005 < abs(ideal - slight).sum() / 2 < abs(ideal - heavy).sum() / 2 - 0.1


def test_a_noise_model_in_other_gates_is_not_skipped():
    model = NoiseModel(basis_gates=["rz", "sx", "cz"])
    model.add_all_qubit_quantum_error(depolarizing_error(0.2, 2), ["cz"])
    model.add_readout_error([[1, 0], [1, 0]], [2])
    expected = np.where(np.arange(16) & 4, 0, 1 / 8)
    np.testing.assert_allclose(QAOA(noise=model).probabilities(COUNTS), expected, atol=0.01)


def test_aers_shots_depend_on_the_seed_and_not_on_the_batch():
    tables, solver = [random_table(n, 4) for n in range(12)], QAOA(layers=1, shots=1, noise=0.1)
    together = solver.solve(tables_of(tables), RULES, 0).tolist()
    assert together == [solver.solve(tables_of([one]), RULES, 0)[0] for one in tables]
    assert together != solver.solve(tables_of(tables), RULES, 1).tolist()


@pytest.mark.parametrize("encoding", ["exact", "quadratic"])
@pytest.mark.parametrize(("version", "module"), [(2, qasm2), (3, qasm3)])
def test_exported_qasm_loads_as_the_same_circuit(encoding, version, module):
    solver = QAOA(encoding=encoding)
    loaded = module.loads(solver.qasm(COUNTS, version=version))
    assert loaded.count_ops()["measure"] == 4
    state = Statevector(loaded.remove_final_measurements(inplace=False))
    np.testing.assert_allclose(state.probabilities(), solver.probabilities(COUNTS), atol=1e-9)


def test_any_sampler_with_or_without_a_pass_manager():
    line = GenericBackendV2(6, coupling_map=[[n, n + 1] for n in range(5)], seed=0)
    manager = generate_preset_pass_manager(1, line, seed_transpiler=0)
    for sampler, passes in (StatevectorSampler(seed=1), None), (SamplerV2(seed=1), manager):
        solver = QAOA(backend=sampler, pass_manager=passes, layers=1, shots=4000)
        assert_frequencies_match(solver)
        assert np.array_equal(best_split(COUNTS, solver).right, best_split(COUNTS).right)


def test_threads_share_a_pass_manager_and_jobs_keep_under_the_limit_on_shots(monkeypatch):
    class Recording(StatevectorSampler):
        def run(self, circuits, *, shots):
            sizes.append(len(circuits) * shots)
            return super().run(circuits, shots=shots)

    monkeypatch.setattr("distdt.qaoa.backends.SHOTS_A_JOB", 200)
    monkeypatch.setattr("distdt.cart.split.sampled.solver.LEAST_SHARED_COST", 0)
    manager, sizes = generate_preset_pass_manager(2, GenericBackendV2(4, seed=0)), []
    solver = QAOA(backend=Recording(seed=1), pass_manager=manager, layers=1, shots=64)
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(400, 12)).astype(str), rng.integers(2, size=400)
    model = TreeClassifier(3, solver=solver, n_jobs=2).fit(X, y)
    assert q_tree(model.tree_, TreeClassifier(3).fit(X, y).tree_) == 1
    assert max(sizes) == 192


def test_a_quadratic_circuit_needs_no_state_vector():
    circuit = QAOA(encoding="quadratic", layers=2).circuit(random_table(0, 50))
    assert circuit.count_ops()["rzz"] == 2 * 50 * 49 // 2


def test_a_stored_solver_names_its_sampler_and_does_not_replace_it():
    description = json.loads(json.dumps(QAOA(backend=StatevectorSampler()).describe()))
    restored = solver_from(description)
    assert restored.describe() == description
    with pytest.raises(InputError, match="does not store its StatevectorSampler"):
        best_split(COUNTS, restored)


@pytest.mark.parametrize(("encoding", "cx"), [("exact", 2**7 - 2), ("quadratic", 7 * 6)])
def test_gate_counts_are_the_transpilers(encoding, cx):
    circuit = QAOA(encoding=encoding, mixer="plain").circuit(random_table(0, 7, 5, most=1000))
    transpiled = circuits.in_standard_gates(circuit)
    assert transpiled.count_ops()["cx"] == 5 * cx
    assert circuits.gate_counts(encoding, 7, 5) == (5 * cx, transpiled.depth())


def test_gate_counts_past_the_widest_transpiled(monkeypatch):
    scaled = circuits.gate_counts("exact", 13, 2)
    monkeypatch.setattr(circuits, "WIDEST_TRANSPILED", 13)
    cx, depth = circuits.gate_counts.__wrapped__("exact", 13, 2)
    assert scaled == (cx, pytest.approx(depth, rel=0.02))


def test_the_native_back_end_does_not_import_qiskit():
    code = (
        "import sys, distdt; distdt.QAOA().sample([[1, 2], [2, 1]]); print('qiskit' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "False\n"


def test_aer_outlives_the_threads_that_first_used_it():
    program = """
import numpy as np, distdt
random = np.random.default_rng(0)
X, y = random.integers(7, size=(300, 4)), random.integers(3, size=300)
solver = distdt.QAOA(backend="aer", shots=2)
for _ in range(3):
    distdt.TreeClassifier(2, solver=solver, categorical_features="all", n_jobs=2).fit(X, y)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
