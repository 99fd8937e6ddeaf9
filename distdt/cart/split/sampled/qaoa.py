"""The QAOA solver: one circuit for each count table, with one qubit for each value."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from distdt.cart.criteria import CRITERIA
from distdt.cart.split.sampled.controls import (
    DEFAULT_LAYERS,
    MOST_LAYERS,
    Anneal,
    HillClimb,
    Uniform,
)
from distdt.cart.split.sampled.objective import Objective, surrogate_couplings
from distdt.cart.split.sampled.problems import TASK_COST, ProblemBatch, Problems
from distdt.cart.split.sampled.solver import MOST_VALUES, SampledSolver
from distdt.cart.split.sampled.stored import NotStored, read_angles
from distdt.cart.split.tables import checked_counts, tables_of
from distdt.checks import one_of, whole_number
from distdt.engine import SERIAL, Engine
from distdt.errors import InputError
from distdt.qaoa import schedules
from distdt.qaoa.backends import Aer, Native, Sampler, is_noise_model, is_sampler, load_qiskit
from distdt.qaoa.hamiltonians import PROBES, Diagonals, Hamiltonians, Isings
from distdt.qaoa.layers import MOST_QUBITS, SMALLEST
from distdt.qaoa.measurement import Samples
from distdt.qaoa.noise import Noise
from distdt.qaoa.schedules import Circuits, Schedule
from distdt.qaoa.simulator import memory_needed
from distdt.qaoa.tuning import VARIATIONAL_STEPS, maximise_expectation

# The most qubits are those that fit here. It is not read from the machine, as it shapes trees.
MEMORY_LIMIT = 4 * 2**30
NOISY_QUBITS = 10  # under noise, time runs out before memory does
QISKIT_BYTES = 160  # for each entry of a diagonal gate, which Qiskit holds as Python objects


@dataclass(frozen=True, kw_only=True)
class QAOA(SampledSolver):
    """Split a categorical attribute by the best of `shots` samples from a QAOA circuit.

    layers: p. The default is 5, or as many as `angles` has.
    mixer: "weighted" (the default) gives each qubit its own β; "plain" is the textbook's circuit.
    angles: `(gammas, betas)` for the plain circuit, or the location of a `distdt tune` run or of a
        JSON file. They decide the mixer. Without them, the shipped schedules are used.
    variational: starting from those angles, maximise <H> for each problem before sampling it.
    encoding: "exact" puts the score itself in the phase; "quadratic" puts a surrogate of ZZ terms.
    backend: "native" (the default without noise), "aer", or a Qiskit `SamplerV2`.
    pass_manager: prepares circuits for that sampler.
    noise: an error rate for CX gates, text such as "cx=0.01,readout=0.02", or an Aer `NoiseModel`.
    wide, max_qubits: as in `SampledSolver`.
    """

    name = "qaoa"

    # Left out, these two follow from the angles; they are never None afterwards.
    layers: int = None  # type: ignore[assignment]
    mixer: str = None  # type: ignore[assignment]
    angles: Any = field(default=None, repr=False)
    variational: bool = False
    encoding: str = "exact"
    backend: Any = None
    pass_manager: Any = None
    noise: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("encoding", self.encoding, ("exact", "quadratic"))
        if not isinstance(self.variational, bool):
            raise InputError(f"variational must be True or False, not {self.variational!r}.")
        self._settle_angles()
        self._settle_backend()
        if self.max_qubits is not None and self.memory(2):
            whole_number("max_qubits", self.max_qubits, 2, MOST_QUBITS)

    @cached_property
    def most_possible(self) -> int:
        if self.noise is not None:
            return NOISY_QUBITS
        return max(n for n in range(2, MOST_VALUES + 1) if self.memory(n) <= MEMORY_LIMIT)

    def probabilities(self, counts: Any, *, criterion: str = "twoing") -> np.ndarray:
        """The chance of each of the 2^T outcomes for `counts[value, class]`, indexed by z.

        A sampler gives only shots, so with one these are the chances of the ideal circuit.
        """
        if not self._is_named:
            ideal = replace(self, backend="native", pass_manager=None, max_qubits=None)
            return ideal.probabilities(counts, criterion=criterion)
        return self.runner.distribution(self._circuit_of(counts, criterion), SERIAL)

    def sample(self, counts: Any, *, criterion: str = "twoing", seed: int = 0) -> dict[int, int]:
        """How often each split came up; z and its complement count as the one with bit 0 clear."""
        samples = self.draw(self._batch_of(counts, seed), _objective(criterion), SERIAL)
        z, places = np.unique(samples.z, return_inverse=True)
        totals = np.bincount(places.ravel(), samples.counts.ravel()).astype(np.int64)
        return dict(zip(z[totals > 0].tolist(), totals[totals > 0].tolist(), strict=True))

    def circuit(self, counts: Any, *, criterion: str = "twoing") -> Any:
        """The Qiskit `QuantumCircuit`, without measurements. Qubit i is value i."""
        load_qiskit()
        from distdt.qaoa.circuits import build_circuit

        # The limit on its width is a device's, since nothing is simulated.
        on_a_device = replace(self, backend=NotStored("sampler"), noise=None)
        return build_circuit(on_a_device._circuit_of(counts, criterion), 0)

    def qasm(self, counts: Any, *, criterion: str = "twoing", version: int = 2) -> str:
        """The measured circuit as OpenQASM 2 or 3, in H, RX, RZ and CX gates."""
        load_qiskit()
        from distdt.qaoa.circuits import to_qasm

        version = whole_number("version", version, 2, 3)
        circuit = self.circuit(counts, criterion=criterion)
        return to_qasm(circuit.measure_all(inplace=False), version)

    def controls(self) -> list[SampledSolver]:
        """They get the same problems; and the same shots, or the work of those."""
        same: Any = {"shots": self.shots, "wide": self.wide, "max_qubits": self.max_values}
        return [Uniform(**same), *(it(layers=self.layers, **same) for it in (HillClimb, Anneal))]

    def evaluations_for(self, n_values: int) -> int:
        """A phase counts as one, and so does scoring a shot."""
        return self.shots * (self.layers + 1) + self.evaluations_for_angles(n_values)

    def evaluations_for_angles(self, n_values: int) -> int:
        n_splits, probed = 1 << (n_values - 1), 0
        if self.encoding == "exact":  # σ, and for influences each probe's neighbours too
            probed = min(n_splits, PROBES * (1 if self.mixer == "plain" else 1 + n_values))
        # A device would find each derivative from a further run of all the shots.
        n_angles = self.layers * (2 if self.mixer == "plain" else 1 + n_values)
        n_runs = VARIATIONAL_STEPS * (1 + n_angles) if self.variational else 0
        return probed + n_runs * self.shots * (self.layers + 1)

    def describe(self) -> dict[str, Any]:
        is_noise_text = self.noise is None or isinstance(self.noise, Noise)
        return {
            "name": self.name,
            "shots": self.shots,
            "layers": self.layers,
            "mixer": self.mixer,
            "angles": self.angles and [schedule.describe() for schedule in self.angles],
            "variational": self.variational,
            "encoding": self.encoding,
            "backend": self.backend if self._is_named else NotStored.describe(self.backend),
            "noise": self.noise and (str if is_noise_text else NotStored.describe)(self.noise),
            "wide": self.wide,
            "max_qubits": self.max_qubits,
        }

    @property
    def runner(self) -> Native:
        for part in self.backend, self.noise:
            if isinstance(part, NotStored):
                raise part.refusal()
        if not self._is_named:
            return Sampler(self.backend, self.pass_manager)
        return Aer(self.noise) if self.backend == "aer" else Native()

    def hamiltonians(
        self, stats: np.ndarray, objective: Objective, engine: Engine = SERIAL
    ) -> Hamiltonians:
        if self.encoding == "quadratic":
            return Isings.scaling(surrogate_couplings(stats))
        return Diagonals.scaling(objective.of_all(stats, engine))

    def circuits(self, hamiltonians: Hamiltonians) -> Circuits:
        if self.angles is None:
            schedule = schedules.shipped(
                self.encoding, self.mixer, self.layers, hamiltonians.qubits
            )
        else:
            schedule = schedules.nearest(self.angles, self.layers, hamiltonians.qubits)
        circuits = schedule.circuits(hamiltonians)
        if self.variational:
            _, gammas, betas = circuits
            for i, energies in enumerate(hamiltonians.energies):
                gammas[i], betas[i] = maximise_expectation(
                    energies, gammas[i], betas[i], tied=self.mixer == "plain"
                )
        return circuits

    def draw(self, batch: ProblemBatch, objective: Objective, engine: Engine) -> Samples:
        circuits = self.circuits(self.hamiltonians(batch.stats, objective, engine))
        return self.runner.sample(circuits, self.shots, batch.streams, engine)

    def cost(self, n_values: int) -> int:
        outcomes = 1 << (n_values - 1)
        if not self._is_named:  # a device takes many circuits in one job, if memory allows
            return max(TASK_COST // 256, 16 * self.memory(n_values) * TASK_COST // MEMORY_LIMIT)
        simulation = max(outcomes, 2 * SMALLEST) * (self.layers + 1) // (DEFAULT_LAYERS + 1)
        if self.backend == "aer" or self.variational:
            return 100 * simulation + TASK_COST // 16
        return simulation + 4 * min(self.shots, outcomes, 256)

    def memory(self, n_values: int) -> int:
        state = memory_needed(n_values)
        needs = [2 * state] if self.variational else [0]
        if self.noise is not None:
            needs.append(16 << (2 * n_values))  # a density matrix
        elif self._is_named:
            needs.append(state if self.backend == "native" else 2 * state)
        if self.backend != "native" and self.encoding == "exact":
            needs.append(QISKIT_BYTES * self.layers << n_values)
        return max(needs)

    @property
    def _is_named(self) -> bool:
        return isinstance(self.backend, str)

    @property
    def _shares_a_problem(self) -> bool:
        return self.backend == "native" and not self.variational

    def _why_too_wide(self, n_values: int) -> str:
        limit = f"the limit is {self.max_qubits or self.most_possible} (--max-qubits)"
        if not (needed := self.memory(n_values)):
            return limit
        return f"{n_values:,} qubits would need {_in_units(needed)} of memory, and {limit}"

    def _settle_angles(self) -> None:
        layers, mixer = DEFAULT_LAYERS, "weighted"
        if self.angles is not None:
            self._set("angles", _as_schedules(self.angles))
            mixer, lengths = self.angles[0].mixer, sorted({one.layers for one in self.angles})
            layers = lengths[0] if len(lengths) == 1 else layers
        layers = layers if self.layers is None else self.layers
        self._set("layers", whole_number("layers", layers, 1, MOST_LAYERS))
        self._set("mixer", mixer if self.mixer is None else self.mixer)
        one_of("mixer", self.mixer, ("weighted", "plain"))
        if self.angles is None:
            return
        if any(one.mixer != self.mixer for one in self.angles):
            raise InputError(f"The angles are not for a {self.mixer} mixer.")
        if self.layers not in lengths:
            listed = " or ".join(map(str, lengths))
            raise InputError(f"layers is {self.layers}, but the angles are for {listed}.")

    def _settle_backend(self) -> None:
        if isinstance(self.noise, str | int | float | np.number):
            self._set("noise", Noise.parse(str(self.noise)) or None)
        if not isinstance(self.noise, Noise | NotStored | None) and not is_noise_model(self.noise):
            raise InputError(f"noise must be a rate, text or a NoiseModel, not {self.noise!r}.")
        if self.backend is None:
            self._set("backend", "native" if self.noise is None else "aer")
        if self._is_named:
            one_of("backend", self.backend, ("native", "aer"))
        elif not isinstance(self.backend, NotStored) and not is_sampler(self.backend):
            raise InputError(f"backend must be native, aer or a SamplerV2, not {self.backend!r}.")
        if self.noise is not None and self.backend != "aer":
            raise InputError("noise needs the aer back end.")
        if self.pass_manager is not None and self._is_named:
            raise InputError("pass_manager needs a Qiskit sampler as the back end.")

    def _batch_of(self, counts: Any, seed: int) -> ProblemBatch:
        counts = checked_counts(counts)
        if len(counts) < 2:
            raise InputError("counts must have at least two values.")
        if len(counts) > (self.max_qubits or self.most_possible):
            raise InputError(f"counts has too many values: {self._why_too_wide(len(counts))}.")
        present = counts[:, counts.any(axis=0)]
        return Problems(tables_of([present]), seed).batch(0, 1)

    def _circuit_of(self, counts: Any, criterion: str) -> Circuits:
        stats = self._batch_of(counts, 0).stats
        return self.circuits(self.hamiltonians(stats, _objective(criterion)))


def _objective(criterion: str) -> Objective:
    one_of("criterion", criterion, tuple(CRITERIA))
    return Objective(CRITERIA[criterion])


def _as_schedules(angles: Any) -> tuple[Schedule, ...]:
    if isinstance(angles, str | os.PathLike):
        angles = read_angles(angles)
    parts = list(angles) if np.iterable(angles) else [angles]
    if parts and all(isinstance(part, Schedule) for part in parts):
        return tuple(parts)
    if len(parts) != 2:
        raise InputError("angles must be (gammas, betas), or the location of tuned angles.")
    return (Schedule(*parts),)


def _in_units(size: int) -> str:
    for power, unit in enumerate(("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")):
        if size < 1024 ** (power + 1):
            return f"{size / 1024**power:.4g} {unit}"
    return f"about 2^{size.bit_length()} bytes"
