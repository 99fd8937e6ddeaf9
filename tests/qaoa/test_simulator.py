import numpy as np
import pytest

from distdt.engine import open_engine
from distdt.qaoa.gradients import expectations_and_gradients
from distdt.qaoa.hamiltonians import Diagonals, Isings
from distdt.qaoa.simulator import SHARED_QUBITS, simulate
from tests.qaoa import slow


def random_batch(qubits, circuits=2, layers=3):
    random = np.random.default_rng(qubits)
    return (
        random.normal(size=(circuits, 1 << (qubits - 1))),
        5 * random.normal(size=(circuits, layers)),
        2 * random.normal(size=(circuits, layers, qubits)),
    )


def assert_matches_numpy(energies, gammas, betas, found):
    for half, *angles, ours in zip(energies, gammas, betas, found, strict=True):
        expected = slow.probabilities(slow.unfold(half), *angles)
        np.testing.assert_allclose(slow.unfold(ours) / 2, expected, atol=1e-11 / len(expected))


# Padded states, each remainder of the three-qubit passes, and more than one tile.
@pytest.mark.parametrize("qubits", range(2, 17))
def test_agrees_with_plain_numpy(qubits):
    batch = random_batch(qubits)
    assert_matches_numpy(*batch, simulate(*batch))


def test_a_wide_state_is_the_same_on_any_number_of_threads():
    batch = random_batch(SHARED_QUBITS, circuits=1, layers=1)
    with open_engine("local", 3) as threads:
        shared = simulate(*batch, threads)
    assert np.array_equal(shared, simulate(*batch))
    assert_matches_numpy(*batch, shared)


@pytest.mark.parametrize("betas", [[0], [np.pi / 2], [np.pi / 4], [0, np.pi / 2], [-np.pi, 1e-300]])
def test_angles_whose_tangent_is_zero_or_huge(betas):
    energies, gammas, ordinary = random_batch(12)
    ordinary[:, 1] = np.resize(betas, 12)
    assert_matches_numpy(energies, gammas, ordinary, simulate(energies, gammas, ordinary))


def test_a_circuit_does_not_depend_on_its_batch():
    batch = random_batch(4, circuits=7)
    assert np.array_equal(simulate(*batch)[5:6], simulate(*(array[5:6] for array in batch)))


@pytest.mark.parametrize("qubits", [2, 3, 5, 8])
def test_gradients_match_finite_differences(qubits):
    energies, gammas, betas = random_batch(qubits)
    observables = np.random.default_rng(0).normal(size=energies.shape)

    def expectations():
        return (simulate(energies, gammas, betas) * observables).sum(axis=1)

    values, *gradients = expectations_and_gradients(observables, energies, gammas, betas)
    np.testing.assert_allclose(values, expectations(), atol=1e-12)
    for angles, gradient in zip((gammas, betas), gradients, strict=True):
        for place in np.ndindex(angles.shape):
            angles[place] += 1e-6
            above = expectations()[place[0]]
            angles[place] -= 2e-6
            below = expectations()[place[0]]
            angles[place] += 1e-6
            assert gradient[place] == pytest.approx((above - below) / 2e-6, abs=1e-7)


def changes(energies):
    """[qubit, z]: the change in H when that qubit flips."""
    z = np.arange(len(energies))
    return np.array([energies - energies[z ^ 1 << q] for q in range(len(z).bit_length() - 1)])


@pytest.mark.parametrize("qubits", [2, 3, 7])
def test_ising_energies_and_influences_match_their_definitions(qubits):
    couplings = np.random.default_rng(0).normal(size=(1, qubits, qubits))
    ising = Isings.scaling(couplings + couplings.transpose(0, 2, 1))
    spins = 1 - 2 * (np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1)
    expected = np.einsum("zi,ij,zj->z", spins, np.triu(ising.couplings[0], 1), spins)
    np.testing.assert_allclose(slow.unfold(ising.energies[0]), expected, atol=1e-12)
    assert expected.std() == pytest.approx(1)
    np.testing.assert_allclose(ising.influences()[0], np.sqrt((changes(expected) ** 2).mean(1)))


@pytest.mark.parametrize(("qubits", "tolerance"), [(2, 1e-12), (9, 1e-12), (13, 0.15)])
def test_influences_are_exact_when_narrow_and_estimated_when_wide(qubits, tolerance):
    diagonal = Diagonals.scaling(np.random.default_rng(0).random((1, 1 << (qubits - 1))))
    energies = slow.unfold(diagonal.energies[0])
    assert energies.std() == pytest.approx(1)
    expected = np.sqrt(np.average(changes(energies) ** 2, axis=1, weights=energies**2))
    np.testing.assert_allclose(diagonal.influences()[0], expected, rtol=tolerance)
