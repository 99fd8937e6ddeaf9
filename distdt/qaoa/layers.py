"""One QAOA layer, exp(−i Σ_q β_q X_q) exp(−iγH), applied in place to a state vector.

Every H here has H(z) = H(~z), so ψ(z) = ψ(~z) and only the half with qubit 0 clear is kept:
index k stands for z = 2k, and bit b of k is qubit b + 1. Flipping qubit 0 then leads from k to
~k, its *mirror*. A state is two float64 arrays, `real` and `imag`, of at least SMALLEST entries.

A rotation cos β − i sin β X is applied as 1 − i tan β X, one multiply-add a float. The cosines
are gathered into one `scale`, which rides on the phase.

To stay in cache, a *tile* (L1 and L2) is finished as far as it can be before the next is touched,
then a *slab* of tiles (L3); only the highest qubits need passes over the whole state.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from distdt.compiled import kernel, subroutine, trailing_zeros
from distdt.qaoa.lanes import LANE_BITS, LANES, exchange, load, nearest_integer, store

PASS_BITS = 3  # qubits a pass: eight registers of amplitudes, which leaves room for the angles
SMALLEST = LANES << PASS_BITS
TILE_BITS = LANE_BITS + 3 * PASS_BITS
SLAB_BITS = LANE_BITS + 5 * PASS_BITS
MOST_QUBITS = 36  # beyond this, a product of tangents could overflow

# Taylor series in r² of sin(πr/2) / r and cos(πr/2), good to 1e-16 for |r| <= 1/2.
SINE = tuple((-1) ** n * (math.pi / 2) ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(8))
COSINE = tuple((-1) ** n * (math.pi / 2) ** (2 * n) / math.factorial(2 * n) for n in range(8))


class State(NamedTuple):
    """A state, with the arrays that a layer reads."""

    real: np.ndarray
    imag: np.ndarray
    energies: np.ndarray
    tangents: np.ndarray  # of the coming layer, for each qubit


@subroutine
def apply_layer(state: State, gamma: float, scale: float) -> None:
    """Apply a whole layer; `scale` and the state's tangents come from `prepare_mixer`."""
    real, imag, _, tangents = state
    bits = trailing_zeros(len(real))
    slab_bits = min(SLAB_BITS, bits - 1 - (bits - 1 - LANE_BITS) % PASS_BITS)
    for start in range(0, len(real) // 2, 1 << slab_bits):
        advance_slab(state, gamma, scale, start, slab_bits)
    origin: Any = np.int64(0)  # a literal would have the callee compiled a second time
    for bit in range(slab_bits, bits, PASS_BITS):
        rotate_three(real, imag, tangents, bit, origin, len(real))


@kernel(allocates=False)
def prepare_mixer(betas: np.ndarray, tangents: np.ndarray) -> float:
    """Write each qubit's tangent, and return the product of the cosines."""
    cosines = sines = 1.0
    for qubit in range(len(betas)):
        tangents[qubit] = math.tan(betas[qubit])
        cosine = math.cos(betas[qubit])
        cosines *= cosine
        sines *= cosine * tangents[qubit]
    if abs(cosines) >= abs(sines):
        return cosines
    # A further quarter turn of every qubit maps z to ~z, so it changes only the global phase.
    for qubit in range(len(betas)):
        tangents[qubit] = -1.0 / tangents[qubit]
    return sines


@kernel(allocates=False)
def advance_slab(state: State, gamma: float, scale: float, start: int, slab_bits: int) -> None:
    """In a slab and its mirror, apply the phase and mix qubit 0 and the bits below `slab_bits`."""
    lane_bits, tile_bits = min(LANE_BITS, slab_bits), min(TILE_BITS, slab_bits)
    stop = start + (1 << slab_bits)
    for first in range(start, stop, 1 << tile_bits):
        last = first + (1 << tile_bits)
        _open_layer(state, gamma, scale, first, last)
        _rotate_with_mirror(state, lane_bits, tile_bits, first, last)
    _rotate_with_mirror(state, tile_bits, slab_bits, start, stop)


@kernel(allocates=False)
def rotate_three(
    real: np.ndarray, imag: np.ndarray, tangents: np.ndarray, bit: int, start: int, stop: int
) -> None:
    """Mix `bit` and the next two, or as many of them as there are.

    This updates `stop - start` amplitudes, and disjoint ranges update disjoint amplitudes. They
    are those of the range itself when it is made of whole blocks of 2^(bit + 3).
    """
    lowest = min(bit, trailing_zeros(len(real)) - PASS_BITS)
    t0 = tangents[lowest + 1] if lowest == bit else 0.0
    t1 = tangents[lowest + 2] if lowest + 1 >= bit else 0.0
    t2 = tangents[lowest + 3]
    first, last = start >> PASS_BITS, stop >> PASS_BITS
    _rotate_octets(real, imag, t0, t1, t2, 1 << lowest, first, last)
    _rotate_octets(imag, real, -t0, -t1, -t2, 1 << lowest, first, last)


@subroutine
def _rotate_with_mirror(state: State, low_bit: int, high_bit: int, start: int, stop: int) -> None:
    real, imag, _, tangents = state
    for bit in range(low_bit, high_bit, PASS_BITS):
        rotate_three(real, imag, tangents, bit, start, stop)
    for bit in range(low_bit, high_bit, PASS_BITS):
        rotate_three(real, imag, tangents, bit, len(real) - stop, len(real) - start)


@subroutine
def _rotate_octets(
    even: np.ndarray,
    odd: np.ndarray,
    t0: float,
    t1: float,
    t2: float,
    step: int,
    first: int,
    last: int,
) -> None:
    """Half of three rotations, on groups of eight amplitudes that lie `step` apart.

    −iX couples a real part only to the imaginary part one bit flip away. So the real parts at the
    corners of even parity and the imaginary parts at the others form a closed system, and so does
    the rest, with the angles negated.
    """
    for octet in range(first, last, LANES):
        k = (octet & -step) << PASS_BITS | octet & (step - 1)
        a, b = _rotate(load(even, k), load(odd, k + step), t0)
        d, c = _rotate(load(even, k + 3 * step), load(odd, k + 2 * step), t0)
        f, e = _rotate(load(even, k + 5 * step), load(odd, k + 4 * step), t0)
        g, h = _rotate(load(even, k + 6 * step), load(odd, k + 7 * step), t0)
        a, c = _rotate(a, c, t1)
        d, b = _rotate(d, b, t1)
        g, e = _rotate(g, e, t1)
        f, h = _rotate(f, h, t1)
        store(even, k, a + t2 * e)
        store(odd, k + step, b - t2 * f)
        store(odd, k + 2 * step, c - t2 * g)
        store(even, k + 3 * step, d + t2 * h)
        store(odd, k + 4 * step, e - t2 * a)
        store(even, k + 5 * step, f + t2 * b)
        store(even, k + 6 * step, g + t2 * c)
        store(odd, k + 7 * step, h - t2 * d)


@subroutine(inline=True)
def _rotate(even: Any, odd: Any, tangent: float) -> tuple[Any, Any]:
    return even + tangent * odd, odd - tangent * even


@subroutine
def _open_layer(state: State, gamma: float, scale: float, start: int, stop: int) -> None:
    """In a range and its mirror, apply the phase and mix qubit 0 and the two bits of the lanes."""
    real, imag, energies, tangents = state
    frequency = gamma / (2 * math.pi)
    t0, t1, t2 = tangents[0], tangents[1], tangents[2]
    for k in range(start, stop, LANES):
        mirror = len(real) - LANES - k
        _shift_phase(real, imag, k, frequency * load(energies, k), scale)
        _shift_phase(real, imag, mirror, frequency * load(energies, mirror), scale)
    for k in range(start, stop, LANES):
        mirror = len(real) - LANES - k
        x, y, u, v = load(real, k), load(imag, k), load(real, mirror), load(imag, mirror)
        _store_mixed(real, imag, k, x + t0 * exchange(v, 3), y - t0 * exchange(u, 3), t1, t2)
        _store_mixed(real, imag, mirror, u + t0 * exchange(y, 3), v - t0 * exchange(x, 3), t1, t2)


@subroutine(inline=True)
def _shift_phase(real: np.ndarray, imag: np.ndarray, k: int, turns: Any, scale: float) -> None:
    """Multiply by scale · exp(−2πi · turns), from a quarter of the angle, doubled twice."""
    rest = turns - nearest_integer(turns)
    square = rest * rest
    sine, cosine = rest * _polynomial(SINE, square), _polynomial(COSINE, square)
    half_sine, cosine = sine * cosine, 1.0 - 2.0 * sine * sine
    sine, cosine = 4.0 * scale * half_sine * cosine, scale - 8.0 * scale * half_sine * half_sine
    x, y = load(real, k), load(imag, k)
    store(real, k, x * cosine + y * sine)
    store(imag, k, y * cosine - x * sine)


@subroutine(inline=True)
def _polynomial(c: tuple[float, ...], x: Any) -> Any:
    """Estrin's scheme, whose chains of dependent operations are half as long as Horner's."""
    square = x * x
    low = c[0] + c[1] * x + (c[2] + c[3] * x) * square
    high = c[4] + c[5] * x + (c[6] + c[7] * x) * square
    return low + high * (square * square)


@subroutine(inline=True)
def _store_mixed(
    real: np.ndarray, imag: np.ndarray, k: int, x: Any, y: Any, t1: float, t2: float
) -> None:
    x, y = x + t1 * exchange(y, 1), y - t1 * exchange(x, 1)
    store(real, k, x + t2 * exchange(y, 2))
    store(imag, k, y - t2 * exchange(x, 2))
