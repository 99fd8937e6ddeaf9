"""Batches of phase Hamiltonians of one width: diagonal, with H(z) = H(~z), to be maximised.

Each is divided by its standard deviation over all z, so that one set of angles suits them all.
A qubit's *influence* is the typical change in H when that qubit flips. Both are averages, which a
few hundred random z would estimate; neither says where the maximum is, or how high.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from distdt.compiled import kernel
from distdt.hashing import scramble

PROBES = 256


@dataclass(frozen=True)
class Diagonals:
    """Hamiltonians given outcome by outcome."""

    energies: np.ndarray  # float64 [hamiltonian, z // 2]

    @classmethod
    def scaling(cls, costs: np.ndarray) -> Self:
        """Scale `costs[hamiltonian, z // 2]`, which are at least 0, in place and keep them."""
        _divide_by_deviation(costs)
        return cls(costs)

    def __len__(self) -> int:
        return len(self.energies)

    @property
    def qubits(self) -> int:
        return self.energies.shape[1].bit_length()

    def influences(self) -> np.ndarray:
        """The root mean square change, over at most PROBES fixed z, each weighted by H(z)²."""
        influences = np.zeros((len(self), self.qubits))
        _probe(self.energies, influences)
        return influences


@dataclass(frozen=True)
class Isings:
    """H = Σ_{i<j} J_ij Z_i Z_j. Only a simulator needs the 2^T energies."""

    couplings: np.ndarray  # float64 [hamiltonian, i, j]: symmetric, and 0 on the diagonal

    @classmethod
    def scaling(cls, couplings: np.ndarray) -> Self:
        """From symmetric matrices, whose diagonals only add a constant and are dropped."""
        couplings = couplings * (1 - np.eye(couplings.shape[1]))
        deviations = np.sqrt((couplings**2).sum(axis=2).sum(axis=1) / 2)
        return cls(couplings / np.where(deviations > 0, deviations, 1)[:, None, None])

    def __len__(self) -> int:
        return len(self.couplings)

    @property
    def qubits(self) -> int:
        return self.couplings.shape[1]

    def influences(self) -> np.ndarray:
        """The root mean square change over all z."""
        return 2 * np.sqrt((self.couplings**2).sum(axis=2))

    @cached_property
    def energies(self) -> np.ndarray:
        energies = np.zeros((len(self), 1 << (self.qubits - 1)))
        field = np.empty((len(self), energies.shape[1] // 2))
        for qubit in range(1, self.qubits):
            # The field on this qubit from those below it, doubling the outcomes with each.
            field[:, 0] = self.couplings[:, qubit, :qubit].sum(axis=1)
            for lower in range(1, qubit):
                known = 1 << (lower - 1)
                change = 2 * self.couplings[:, qubit, lower, None]
                np.subtract(field[:, :known], change, out=field[:, known : 2 * known])
            known = 1 << (qubit - 1)
            np.subtract(energies[:, :known], field[:, :known], out=energies[:, known : 2 * known])
            energies[:, :known] += field[:, :known]
        return energies


Hamiltonians = Diagonals | Isings


@kernel(allocates=False, fastmath={"reassoc"})
def _divide_by_deviation(costs: np.ndarray) -> None:
    size = costs.shape[1]
    for i in range(len(costs)):
        total = squares = 0.0
        for k in range(size):
            total += costs[i, k]
        for k in range(size):
            squares += (costs[i, k] - total / size) ** 2
        scale = math.sqrt(size / squares) if squares else 0.0
        for k in range(size):
            costs[i, k] *= scale


@kernel(allocates=False)
def _probe(energies: np.ndarray, influences: np.ndarray) -> None:
    size, qubits = energies.shape[1], influences.shape[1]
    for i in range(len(energies)):
        weights = 0.0
        for probe in range(min(size, PROBES)):
            k = probe if size <= PROBES else np.int64(scramble(np.uint64(probe + 1))) & (size - 1)
            energy = energies[i, k]
            weights += energy * energy
            for qubit in range(qubits):
                flipped = k ^ (1 << (qubit - 1) if qubit else size - 1)
                influences[i, qubit] += (energy * (energy - energies[i, flipped])) ** 2
        for qubit in range(qubits):
            influences[i, qubit] = math.sqrt(influences[i, qubit] / weights) if weights else 0.0
