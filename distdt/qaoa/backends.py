"""Where circuits run: our simulator, Qiskit Aer, or any Qiskit `SamplerV2`.

Qiskit is imported only when one of its back ends runs.
"""

import functools
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from distdt.engine import Engine
from distdt.engine.base import Outcome, attempt
from distdt.interrupts import check_interrupt
from distdt.qaoa.measurement import Samples, measure
from distdt.qaoa.noise import Noise
from distdt.qaoa.schedules import Circuits
from distdt.qaoa.simulator import simulate, unfolded

SHOTS_A_JOB = 10**7  # IBM's limit

# A user's pass manager and sampler are shared by all threads, and keep state while they run.
_QISKIT_OBJECTS = threading.Lock()


class Native:
    """Our own simulator, and the methods that every back end has."""

    def probabilities(self, circuits: Circuits, engine: Engine) -> np.ndarray:
        """`[circuit, z // 2]`: the chance of z or its complement."""
        return simulate(circuits.hamiltonians.energies, circuits.gammas, circuits.betas, engine)

    def distribution(self, circuits: Circuits, engine: Engine) -> np.ndarray:
        """The chance of every z, for a batch of one."""
        return unfolded(self.probabilities(circuits, engine)[0] / 2)

    def sample(
        self, circuits: Circuits, shots: int, streams: np.ndarray, engine: Engine
    ) -> Samples:
        return measure(self.probabilities(circuits, engine), shots, streams)


@dataclass(frozen=True)
class Aer(Native):
    noise: Any = None  # a Noise, or an Aer NoiseModel

    def probabilities(self, circuits: Circuits, engine: Engine) -> np.ndarray:
        full = self._distributions(circuits)
        return full[:, ::2] + full[:, ::-2]

    def distribution(self, circuits: Circuits, engine: Engine) -> np.ndarray:
        return self._distributions(circuits)[0]

    def sample(
        self, circuits: Circuits, shots: int, streams: np.ndarray, engine: Engine
    ) -> Samples:
        simulator = self._simulator("automatic")
        counts = []
        # One at a time, because Aer derives a circuit's seed from its place in a batch.
        for index, stream in enumerate(streams.tolist()):
            circuit = self._runnable(circuits, index, simulator)
            circuit.measure_all()
            result = _run(simulator, circuit, shots=shots, seed_simulator=stream >> 1)
            counts.append(result.get_counts().int_outcomes())
        return _as_samples(counts, circuits.hamiltonians.qubits)

    def _distributions(self, circuits: Circuits) -> np.ndarray:
        simulator = self._simulator("statevector" if self.noise is None else "density_matrix")
        rows = []
        for index in range(len(circuits.gammas)):
            circuit = self._runnable(circuits, index, simulator)
            circuit.save_probabilities()
            rows.append(_run(simulator, circuit, shots=1).data()["probabilities"])
        if self.noise is None:
            return np.array(rows)
        return _misread(np.array(rows), simulator.options.noise_model)

    def _simulator(self, method: str) -> Any:
        load_qiskit()
        from qiskit_aer import AerSimulator

        model = self.noise.model() if isinstance(self.noise, Noise) else self.noise
        return AerSimulator(method=method, noise_model=model, max_parallel_threads=1)

    def _runnable(self, circuits: Circuits, index: int, simulator: Any) -> Any:
        from distdt.qaoa.circuits import build_circuit, in_standard_gates

        circuit = build_circuit(circuits, index)
        if self.noise is None:
            return circuit
        return in_standard_gates(circuit, simulator.options.noise_model.basis_gates)


@dataclass(frozen=True)
class Sampler(Native):
    """Any `SamplerV2`. The circuits of a batch go in as few jobs as their shots allow."""

    sampler: Any
    pass_manager: Any = None

    def sample(
        self, circuits: Circuits, shots: int, streams: np.ndarray, engine: Engine
    ) -> Samples:
        from distdt.qaoa.circuits import build_circuit, in_standard_gates

        prepare = in_standard_gates if self.pass_manager is None else self.pass_manager.run
        built = (build_circuit(circuits, index) for index in range(len(streams)))
        with _QISKIT_OBJECTS:
            prepared = [prepare(circuit.measure_all(inplace=False)) for circuit in built]
            span = max(1, SHOTS_A_JOB // shots)
            parts = (prepared[start : start + span] for start in range(0, len(prepared), span))
            jobs = [self.sampler.run(part, shots=shots) for part in parts]
        counts = [result.data.meas.get_int_counts() for job in jobs for result in job.result()]
        return _as_samples(counts, circuits.hamiltonians.qubits)


def is_sampler(value: object) -> bool:
    from qiskit.primitives import BaseSamplerV2

    return isinstance(value, BaseSamplerV2)


def is_noise_model(value: object) -> bool:
    from qiskit_aer.noise import NoiseModel

    return isinstance(value, NoiseModel)


@functools.cache
def load_qiskit() -> None:
    """On a thread that never ends, which an engine's threads do.

    Qiskit 2.6's allocator, mimalloc, crashes the process if the thread that loaded it has ended.
    """
    loaded: Future[Outcome[object]] = Future()

    def load_and_stay() -> None:
        loaded.set_result(attempt(import_module, "qiskit"))
        threading.Event().wait()

    threading.Thread(target=load_and_stay, name="distdt-qiskit", daemon=True).start()
    loaded.result().result()


def _run(simulator: Any, circuit: Any, **options: Any) -> Any:
    check_interrupt()
    result = simulator.run(circuit, **options).result()
    if not result.success:  # Aer reports a lack of memory this way, and raises nothing
        raise RuntimeError(f"Aer failed: {result.status}")
    return result


def _misread(distributions: np.ndarray, noise_model: Any) -> np.ndarray:
    """Apply a model's readout errors, which Aer applies to shots but not to probabilities."""
    errors = [error for error in noise_model.to_dict()["errors"] if error["type"] == "roerror"]
    confusions = {
        tuple(qubits): error["probabilities"]
        for error in errors
        for qubits in error.get("gate_qubits", [()])
    }
    shape = distributions.shape
    for qubit in range(shape[1].bit_length() - 1):
        if (confusion := confusions.get((qubit,), confusions.get(()))) is not None:
            by_bit = distributions.reshape(-1, 2, 1 << qubit)
            distributions = np.einsum("atb,tr->arb", by_bit, confusion).reshape(shape)
    return distributions


def _as_samples(counts: list[dict[int, int]], qubits: int) -> Samples:
    shape = len(counts), max(map(len, counts))
    samples = Samples(np.zeros(shape, np.int64), np.zeros(shape, np.int64))
    for row, seen in enumerate(counts):
        samples.z[row, : len(seen)] = [z ^ (2**qubits - 1) if z & 1 else z for z in seen]
        samples.counts[row, : len(seen)] = list(seen.values())
    return samples
