"""Exact gradients of a diagonal observable, by the adjoint method.

With ψ the final state and λ = Oψ, run both backwards through the circuit. Where a gate exp(−iθG)
stood, d<O>/dθ = 2 Im <λ|G|ψ>. All angles together cost about four simulations.
"""

from typing import Any

import numpy as np

from distdt.compiled import kernel, poll_interrupt, subroutine
from distdt.interrupts import check_interrupt
from distdt.qaoa.lanes import LANES, exchange, load, spread, total
from distdt.qaoa.layers import MOST_QUBITS, State, apply_layer, prepare_mixer
from distdt.qaoa.simulator import POLLED_SIZE, evolve, padded


def expectations_and_gradients(
    observables: np.ndarray, energies: np.ndarray, gammas: np.ndarray, betas: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """<O> for each circuit, and its derivatives, shaped like `gammas` and `betas`.

    `observables` is shaped like `energies`; simulator.py describes the arrays.
    """
    results = np.empty(len(gammas)), np.empty_like(gammas), np.empty_like(betas)
    check_interrupt()
    _differentiate(padded(observables), padded(energies), gammas, betas, *results)
    return results


@kernel
def _differentiate(
    observables: np.ndarray,
    energies: np.ndarray,
    gammas: np.ndarray,
    betas: np.ndarray,
    expectations: np.ndarray,
    by_gamma: np.ndarray,
    by_beta: np.ndarray,
) -> None:
    size, layers, qubits = energies.shape[1], betas.shape[1], betas.shape[2]
    real, imag = np.empty(size), np.empty(size)
    adjoint_real, adjoint_imag = np.empty(size), np.empty(size)
    tangents, undoing = np.zeros(MOST_QUBITS), np.empty(qubits)
    for i in range(len(energies)):
        evolve(real, imag, energies[i], gammas[i], betas[i], tangents)
        expectation = 0.0
        for k in range(size):
            adjoint_real[k] = observables[i, k] * real[k]
            adjoint_imag[k] = observables[i, k] * imag[k]
            expectation += adjoint_real[k] * real[k] + adjoint_imag[k] * imag[k]
        expectations[i] = expectation
        state = State(real, imag, energies[i], tangents)
        adjoint = State(adjoint_real, adjoint_imag, energies[i], tangents)
        for layer in range(layers - 1, -1, -1):
            # Undo the later layer's phase and this layer's mixer. Each generator commutes with
            # its own gate, so both of this layer's derivatives can be read between the two.
            if size >= POLLED_SIZE:
                poll_interrupt()
            gamma = -gammas[i, layer + 1] if layer + 1 < layers else 0.0
            for qubit in range(qubits):
                undoing[qubit] = -betas[i, layer, qubit]
            scale = prepare_mixer(undoing, tangents)
            apply_layer(state, gamma, scale)
            apply_layer(adjoint, gamma, scale)
            by_gamma[i, layer] = _read_derivatives(adjoint, state, by_beta[i, layer])


@subroutine
def _read_derivatives(adjoint: State, state: State, by_beta: np.ndarray) -> float:
    """Write 2 Im <λ|X_q|ψ> for each qubit, and return 2 Im <λ|H|ψ>."""
    real, imag, energies, _ = state
    phase = first = second = third = spread(0.0)
    for k in range(0, len(real), LANES):
        a, b, x, y = load(adjoint.real, k), load(adjoint.imag, k), load(real, k), load(imag, k)
        u, v = load(real, len(real) - LANES - k), load(imag, len(real) - LANES - k)
        phase = phase + load(energies, k) * _cross(a, b, x, y)
        first = first + _cross(a, b, exchange(u, 3), exchange(v, 3))
        second = second + _cross(a, b, exchange(x, 1), exchange(y, 1))
        third = third + _cross(a, b, exchange(x, 2), exchange(y, 2))
    lowest = (total(first), total(second), total(third))
    for qubit in range(min(len(by_beta), len(lowest))):
        by_beta[qubit] = 2.0 * lowest[qubit]
    for qubit in range(len(lowest), len(by_beta)):
        overlap = spread(0.0)
        for k in range(0, len(real), LANES):
            a, b, partner = load(adjoint.real, k), load(adjoint.imag, k), k ^ 1 << (qubit - 1)
            overlap = overlap + _cross(a, b, load(real, partner), load(imag, partner))
        by_beta[qubit] = 2.0 * total(overlap)
    return 2.0 * total(phase)


@subroutine(inline=True)
def _cross(a: Any, b: Any, x: Any, y: Any) -> Any:
    """Im((a − ib)(x + iy))."""
    return a * y - b * x
