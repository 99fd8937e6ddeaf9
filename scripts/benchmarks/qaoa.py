"""One QAOA run against Aer's, and a whole QAOA tree against scikit-learn's classical one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from qiskit_aer import AerSimulator
from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier
from distdt.compiled import kernel
from distdt.engine import SERIAL
from distdt.qaoa.backends import Native
from distdt.qaoa.circuits import build_circuit
from distdt.qaoa.hamiltonians import Diagonals
from distdt.qaoa.lanes import LANES, spread, total
from distdt.qaoa.schedules import Circuits, shipped
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, once, seconds

LAYERS, SHOTS = 5, 1024
PHASE_OPERATIONS = 32  # for one amplitude: its sine, its cosine and the complex product


def random_circuit(qubits: int) -> Circuits:
    costs = np.random.default_rng(0).random((1, 1 << (qubits - 1)))
    return shipped("exact", "plain", LAYERS, qubits).circuits(Diagonals.scaling(costs))


def our_seconds(circuits: Circuits) -> float:
    stream = np.zeros(1, np.uint64)
    return seconds(lambda: Native().sample(circuits, SHOTS, stream, SERIAL), budget=0.3)


def aer_seconds(circuit) -> float:
    simulator = AerSimulator(method="statevector", max_parallel_threads=1)
    timer = seconds if circuit.num_qubits < 20 else once
    return timer(lambda: simulator.run(circuit, shots=SHOTS).result().get_counts())


@kernel
def multiply_add(rounds: int, factor: float) -> float:
    """Eight independent chains, enough to fill two arithmetic units."""
    a, b, c, d = spread(1.0), spread(2.0), spread(3.0), spread(4.0)
    e, f, g, h = spread(5.0), spread(6.0), spread(7.0), spread(8.0)
    for _ in range(rounds):
        a, b, c, d = a * factor + 1.0, b * factor + 1.0, c * factor + 1.0, d * factor + 1.0
        e, f, g, h = e * factor + 1.0, f * factor + 1.0, g * factor + 1.0, h * factor + 1.0
    return total(a + b + c + d + e + f + g + h)


def rows() -> Iterator[Row]:
    peak = 8 * LANES * 10**6 / seconds(lambda: multiply_add(10**6, 0.5), budget=0.1)
    for qubits in 10, 13, 16, 20:
        circuits, built = random_circuit(qubits), []
        building = once(lambda: built.append(build_circuit(circuits, 0)))  # noqa: B023
        built[0].measure_all()
        ours, running = our_seconds(circuits), aer_seconds(built[0])
        work = f"One QAOA run, p = {LAYERS}, {qubits} qubits"
        if qubits >= 16:
            yield Row.speedup(work, "Aer, building and running", ours, building + running, 150)
        yield Row.speedup(work, "Aer, running alone", ours, running, 50)
        rate = (LAYERS * (2 * qubits + PHASE_OPERATIONS) << (qubits - 1)) / ours
        detail = f"{rate / 1e9:.3g} / {peak / 1e9:.3g} G operations a second"
        yield Row(work, "this core's multiply-adds", 100 * rate / peak, detail=detail, unit="%")

    X, y = tables.public("uci/connect-4.csv.gz")
    one_hot = np.asfortranarray(pd.get_dummies(X), np.float32)
    ours = seconds(lambda: TreeClassifier(15, solver="qaoa").fit(X, y))
    theirs = seconds(lambda: DecisionTreeClassifier(max_depth=15).fit(one_hot, y))
    yield Row.speedup("Connect-4, depth 15, qaoa", "scikit-learn, one-hot", ours, theirs, 1)
