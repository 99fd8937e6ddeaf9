"""The circuit in Qiskit's terms. Importing this module imports Qiskit."""

import functools
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit.library import DiagonalGate

from distdt.qaoa.hamiltonians import Diagonals, Isings
from distdt.qaoa.schedules import Circuits
from distdt.qaoa.simulator import unfolded

STANDARD_GATES = ("h", "rx", "rz", "cx")
WIDEST_TRANSPILED = 12  # for counting: a diagonal gate's time to transpile doubles with each qubit


def build_circuit(circuits: Circuits, index: int) -> QuantumCircuit:
    """One circuit of a batch, without measurements."""
    hamiltonians = circuits.hamiltonians
    circuit = QuantumCircuit(hamiltonians.qubits)
    circuit.h(circuit.qubits)
    for gamma, layer_betas in zip(circuits.gammas[index], circuits.betas[index], strict=True):
        if isinstance(hamiltonians, Diagonals):
            phases = unfolded(np.exp(-1j * gamma * hamiltonians.energies[index]))
            circuit.append(DiagonalGate(phases), circuit.qubits)
        else:
            for i, j in combinations(range(hamiltonians.qubits), 2):
                circuit.rzz(2 * gamma * hamiltonians.couplings[index, i, j], i, j)
        for qubit, beta in enumerate(layer_betas):
            circuit.rx(2 * beta, qubit)
    return circuit


def in_standard_gates(
    circuit: QuantumCircuit, gates: Sequence[str] = STANDARD_GATES
) -> QuantumCircuit:
    """Transpiled for a device on which every qubit reaches every other.

    A diagonal gate must not be left whole: noise models skip it, and OpenQASM cannot state it.
    """
    return transpile(circuit, basis_gates=list(gates), optimization_level=1, seed_transpiler=0)


def to_qasm(circuit: QuantumCircuit, version: int) -> str:
    return {2: qasm2, 3: qasm3}[version].dumps(in_standard_gates(circuit))


@functools.cache
def gate_counts(encoding: str, qubits: int, layers: int) -> tuple[int, int]:
    """The CX gates and the depth in standard gates, when no angle happens to be zero."""
    if encoding == "exact" and qubits > WIDEST_TRANSPILED:
        cx, depth = gate_counts(encoding, WIDEST_TRANSPILED, layers)
        wider_cx = layers * (2**qubits - 2)
        return wider_cx, depth * wider_cx // cx
    if layers > 2:  # each later layer adds what the second did
        one, two = (np.array(gate_counts(encoding, qubits, count)) for count in (1, 2))
        cx, depth = (one + (layers - 1) * (two - one)).tolist()
        return cx, depth
    random = np.random.default_rng(0).random
    hamiltonians = (
        Diagonals(random((1, 1 << (qubits - 1))))
        if encoding == "exact"
        else Isings(random((1, qubits, qubits)))
    )
    generic = Circuits(hamiltonians, random((1, layers)), random((1, layers, qubits)))
    circuit = in_standard_gates(build_circuit(generic, 0))
    return circuit.count_ops()["cx"], circuit.depth()
