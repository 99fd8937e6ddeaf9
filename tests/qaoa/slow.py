"""The QAOA circuit in plain NumPy, on all 2^n amplitudes."""

import numpy as np


def unfold(half):
    """Values for every z, from those for even z and the rule that z equals its complement."""
    full = np.empty(2 * len(half))
    full[::2], full[1::2] = half, half[::-1]
    return full


def probabilities(energies, gammas, betas):
    """`energies` has all 2^n entries; `betas[layer]` is one angle, or one for each qubit."""
    qubits = len(energies).bit_length() - 1
    state = np.full(len(energies), len(energies) ** -0.5, complex)
    for gamma, layer in zip(gammas, betas, strict=True):
        state *= np.exp(-1j * gamma * energies)
        for qubit, beta in enumerate(np.broadcast_to(layer, qubits)):
            flipped = state.reshape(-1, 2, 1 << qubit)[:, ::-1].ravel()
            state = np.cos(beta) * state - 1j * np.sin(beta) * flipped
    return abs(state) ** 2
