"""The state-vector simulator: energies and angles in, the probability of each outcome out.

Arrays hold a batch of circuits of one width, all C-contiguous float64:

    energies[circuit, outcome]      H at z = 2 · outcome (see layers.py for the missing half)
    gammas[circuit, layer]
    betas[circuit, layer, qubit]
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from distdt.compiled import kernel, poll_interrupt, subroutine
from distdt.engine import SERIAL, Engine
from distdt.interrupts import check_interrupt
from distdt.qaoa.layers import (
    MOST_QUBITS,
    PASS_BITS,
    SLAB_BITS,
    SMALLEST,
    State,
    advance_slab,
    apply_layer,
    prepare_mixer,
    rotate_three,
)

BYTES_PER_OUTCOME = 24  # an energy and a complex amplitude
SHARED_QUBITS = 21  # from here on, one circuit is enough work to share among threads
PARTS = 8
POLLED_SIZE = 2**16  # a layer on so many amplitudes is long beside a look for Ctrl-C


def memory_needed(qubits: int) -> int:
    """The peak bytes of one simulation, its energies included."""
    return BYTES_PER_OUTCOME << (qubits - 1)


def simulate(
    energies: np.ndarray, gammas: np.ndarray, betas: np.ndarray, engine: Engine = SERIAL
) -> np.ndarray:
    """The probability of each outcome, that is of z or ~z. The engine must share memory."""
    if betas.shape[2] < SHARED_QUBITS:
        return _simulate_batch(padded(energies), gammas, betas)
    rows = [_simulate_in_parts(*one, engine) for one in zip(energies, gammas, betas, strict=True)]
    return rows[0][np.newaxis] if len(rows) == 1 else np.stack(rows)


def unfolded(half: np.ndarray) -> np.ndarray:
    """An entry for every z, from one for each outcome."""
    return np.column_stack([half, half[::-1]]).ravel()


def padded(energies: np.ndarray) -> np.ndarray:
    """Rows repeated up to SMALLEST entries, which adds qubits that nothing touches."""
    repeats = SMALLEST // energies.shape[1]
    return np.tile(energies, repeats) if repeats > 1 else energies


@subroutine
def evolve(
    real: np.ndarray,
    imag: np.ndarray,
    energies: np.ndarray,
    gammas: np.ndarray,
    betas: np.ndarray,
    tangents: np.ndarray,
) -> None:
    """Write one circuit's final state, of norm 1. `tangents` is zeroed scratch space."""
    _fill(real, imag, len(real) ** -0.5)
    for layer in range(len(gammas)):
        if len(real) >= POLLED_SIZE:
            poll_interrupt()
        scale = prepare_mixer(betas[layer], tangents)
        apply_layer(State(real, imag, energies, tangents), gammas[layer], scale)


@kernel
def _simulate_batch(energies: np.ndarray, gammas: np.ndarray, betas: np.ndarray) -> np.ndarray:
    (circuits, size), outcomes = energies.shape, 1 << (betas.shape[2] - 1)
    real, imag, tangents = np.empty(size), np.empty(size), np.empty(MOST_QUBITS)
    tangents[:] = 0.0
    probabilities = np.empty(circuits * outcomes)
    for i in range(circuits):
        evolve(real, imag, energies[i], gammas[i], betas[i], tangents)
        _square(real, imag, size / outcomes, probabilities[i * outcomes : (i + 1) * outcomes])
    return probabilities.reshape(circuits, outcomes)


def _simulate_in_parts(
    energies: np.ndarray, gammas: np.ndarray, betas: np.ndarray, engine: Engine
) -> np.ndarray:
    """The steps of `evolve`, each cut into parts that touch different amplitudes."""

    def side_by_side(function: Callable[..., None], calls: list[tuple[Any, ...]]) -> None:
        list(engine.map(_call, calls, shared=[function]))

    size, qubits = len(energies), betas.shape[1]
    real, imag, tangents = _aligned(size), _aligned(size), np.zeros(MOST_QUBITS)
    parts = [(start, start + size // PARTS) for start in range(0, size, size // PARTS)]
    slabs = range(0, size // 2, 1 << SLAB_BITS)
    side_by_side(_fill, [(real[a:b], imag[a:b], size**-0.5) for a, b in parts])
    for gamma, layer_betas in zip(gammas, betas, strict=True):
        layer = State(real, imag, energies, tangents), gamma, prepare_mixer(layer_betas, tangents)
        side_by_side(advance_slab, [(*layer, start, SLAB_BITS) for start in slabs])
        for bit in range(SLAB_BITS, qubits - 1, PASS_BITS):
            side_by_side(rotate_three, [(real, imag, tangents, bit, a, b) for a, b in parts])
    side_by_side(_square, [(real[a:b], imag[a:b], 1.0, real[a:b]) for a, b in parts])
    return real


def _call(function: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    check_interrupt()
    function(*arguments)


def _aligned(size: int) -> np.ndarray:
    """An empty array that starts on a cache line, which NumPy does not promise."""
    buffer = np.empty(size + 8)
    start = -buffer.ctypes.data % 64 // 8
    return buffer[start : start + size]


@kernel(allocates=False)
def _fill(real: np.ndarray, imag: np.ndarray, amplitude: float) -> None:
    for k in range(len(real)):
        real[k] = amplitude
        imag[k] = 0.0


@kernel(allocates=False)
def _square(real: np.ndarray, imag: np.ndarray, weight: float, probabilities: np.ndarray) -> None:
    for k in range(len(probabilities)):
        probabilities[k] = weight * (real[k] * real[k] + imag[k] * imag[k])
