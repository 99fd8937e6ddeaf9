"""One QAOA run whose state is far larger than the caches."""

from collections.abc import Iterator

import numpy as np

from distdt.qaoa.circuits import build_circuit
from distdt.qaoa.layers import PASS_BITS, SLAB_BITS
from scripts.benchmarks.harness import Row, seconds
from scripts.benchmarks.qaoa import LAYERS, aer_seconds, our_seconds, random_circuit

QUBITS = 24


def rows() -> Iterator[Row]:
    circuits = random_circuit(QUBITS)
    ours, work = our_seconds(circuits), f"One QAOA run, p = {LAYERS}, {QUBITS} qubits"

    state = np.ones(1 << QUBITS)  # as many bytes as ours
    one_pass = seconds(lambda: np.negative(state, out=state), budget=0.2)
    # Filling and squaring are one pass each, and reading the energies is a quarter of one.
    passes = 2 + LAYERS * (1.25 + len(range(SLAB_BITS, QUBITS - 1, PASS_BITS)))
    detail = f"{passes:g} passes at {2 * state.nbytes / one_pass / 1e9:.3g} GB/s"
    yield Row(work, "this core's memory", 100 * passes * one_pass / ours, detail=detail, unit="%")

    # Two layers that share one diagonal: five would take Qiskit minutes, and over 10 GB.
    one, two = (
        circuits._replace(gammas=circuits.gammas[:, firsts], betas=circuits.betas[:, firsts])
        for firsts in ([0], [0, 0])
    )
    circuit = build_circuit(one, 0)
    for instruction in circuit.data[QUBITS:]:
        circuit._append(instruction)  # `append` would check all 2^24 entries again
    circuit.measure_all()
    work = f"One QAOA run, p = 2, {QUBITS} qubits"
    yield Row.speedup(work, "Aer, running alone", our_seconds(two), aer_seconds(circuit), 50)
