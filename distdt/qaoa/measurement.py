"""Shots from known probabilities.

Each circuit has a *stream*, a 64-bit word that fixes its random numbers (SplitMix64), so a result
never depends on which circuits share a batch.
"""

import math
from typing import NamedTuple

import numpy as np

from distdt.compiled import kernel, subroutine
from distdt.hashing import random_fraction, random_word


class Samples(NamedTuple):
    """What each circuit's shots gave. Rows are padded with z = 0 and a count of 0."""

    z: np.ndarray  # int64 [circuit, place], with bit 0 clear
    counts: np.ndarray  # int64 [circuit, place]


def measure(probabilities: np.ndarray, shots: int, streams: np.ndarray) -> Samples:
    """Draw `shots` times from each row of `probabilities[circuit, z // 2]`."""
    shape = len(streams), min(shots, probabilities.shape[1])
    samples = Samples(np.zeros(shape, np.int64), np.zeros(shape, np.int64))
    _draw(probabilities, shots, streams.copy(), *samples)
    return samples


def guess(qubits: int, shots: int, streams: np.ndarray) -> Samples:
    """Draw `shots` times with every z equally likely."""
    outcomes = 1 << (qubits - 1)
    if outcomes <= shots:
        return measure(np.full((len(streams), outcomes), 1 / outcomes), shots, streams)
    z = np.empty((len(streams), shots), np.int64)
    _fill_at_random(z, 2 * outcomes - 2, streams.copy())
    return Samples(z, np.ones_like(z))


@kernel(allocates=False)
def _fill_at_random(z: np.ndarray, mask: int, streams: np.ndarray) -> None:
    for i in range(len(z)):
        for shot in range(z.shape[1]):
            z[i, shot] = np.int64(random_word(streams[i:])) & mask


@kernel(allocates=False)
def _draw(
    probabilities: np.ndarray, shots: int, streams: np.ndarray, z: np.ndarray, counts: np.ndarray
) -> None:
    """An exact multinomial draw that pays for each outcome seen, not for each shot.

    Lay the outcomes end to end on [0, 1] and let the shots fall on it. Find the lowest shot not
    yet counted, and then how many of the others fell in the rest of the same outcome.
    """
    last = probabilities.shape[1] - 1
    for i in range(len(probabilities)):
        stream, left = streams[i:], shots
        outcome, edge, place = -1, 0.0, 0
        while left:
            lowest = 1.0 - (1.0 - edge) * random_fraction(stream) ** (1.0 / left)
            while True:
                outcome += 1
                edge += probabilities[i, outcome]
                if edge > lowest or outcome == last:
                    break
            hits = left
            if outcome < last and edge < 1.0:
                hits = 1 + _binomial(left - 1, (edge - lowest) / (1.0 - lowest), stream)
            z[i, place], counts[i, place] = 2 * outcome, hits
            left -= hits
            place += 1


@subroutine
def _binomial(n: int, chance: float, stream: np.ndarray) -> int:
    p = min(chance, 1.0 - chance)
    k = _binomial_by_inversion(n, p, stream) if n * p < 10 else _binomial_by_rejection(n, p, stream)
    return k if p == chance else n - k


@subroutine
def _binomial_by_inversion(n: int, p: float, stream: np.ndarray) -> int:
    rest = random_fraction(stream)
    if rest <= 1.0 - n * p:  # a lower bound on the chance of 0, which spares most calls a power
        return 0
    k, mass = 0, (1.0 - p) ** float(n)
    while rest > mass and k < n:
        rest -= mass
        k += 1
        mass *= (n - k + 1) * p / (k * (1.0 - p))
    return k


@subroutine
def _binomial_by_rejection(n: int, p: float, stream: np.ndarray) -> int:
    """Hörmann's transformed rejection with squeeze (BTRS, 1993), for p <= 1/2 and n p >= 10."""
    deviation = math.sqrt(n * p * (1.0 - p))
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * p
    mode = math.floor((n + 1) * p)
    while True:
        u, v = random_fraction(stream) - 0.5, random_fraction(stream)
        margin = 0.5 - abs(u)
        k = math.floor((2.0 * a / margin + b) * u + n * p + 0.5)
        if k < 0 or k > n:
            continue
        if margin >= 0.07 and v <= 0.92 - 4.2 / b:
            return k
        height = v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b)
        log_ratio = math.lgamma(mode + 1.0) + math.lgamma(n - mode + 1.0)
        log_ratio -= math.lgamma(k + 1.0) + math.lgamma(n - k + 1.0)
        if math.log(height) <= log_ratio + (k - mode) * math.log(p / (1.0 - p)):
            return k
