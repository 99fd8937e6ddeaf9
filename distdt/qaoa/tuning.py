"""Choose angles with SciPy's L-BFGS on exact gradients: once for many problems, or for each."""

import copy
from typing import Any, NamedTuple

import numpy as np

from distdt.engine import SERIAL, Engine
from distdt.qaoa.gradients import expectations_and_gradients
from distdt.qaoa.hamiltonians import Hamiltonians
from distdt.qaoa.schedules import CENTRE, KNOTS, Schedule, strengths_of
from distdt.qaoa.simulator import simulate

SMOOTHING = 0.02  # the price of a bend in a β line; it steadies knots that few qubits fall near
FLOOR = 0.1  # in chances of a blind shot: problems that do worse than this stop pulling
DECIMALS = 3
VARIATIONAL_STEPS = 50


class Examples(NamedTuple):
    """Solved problems to learn from."""

    hamiltonians: Hamiltonians
    answers: np.ndarray  # int64: the z that each should give, with bit 0 clear


def ramp(layers: int, mixer: str) -> Schedule:
    """A first guess, in the manner of an annealing: γ rises and β falls."""
    time = (np.arange(layers) + 0.5) / layers
    fields: tuple[Any, ...] = (0.5 + 0.8 * time, 0.65 - 0.55 * time)
    if mixer == "weighted":
        gammas = 0.5 * 20**time
        phases = gammas[:, None] * 2**KNOTS
        fields = (gammas, 0.6 / (1 + (phases / 1.5) ** 2), 0.3 * time)
    return Schedule(*fields)


def chances(parts: list[Examples], schedule: Schedule, engine: Engine = SERIAL) -> np.ndarray:
    """The probability of each example's answer."""
    tasks = [(index, schedule) for index in range(len(parts))]
    return np.concatenate(list(engine.map(_chances, tasks, shared=[parts])))


def fit_schedule(
    parts: list[Examples], start: Schedule, steps: int, engine: Engine = SERIAL
) -> Schedule:
    """Maximise the mean logarithm of the answer's probability, with one task for each part.

    The logarithm makes hard problems count: a tree is only as good as its worst split.
    """
    count = sum(len(part.answers) for part in parts)
    layers, qubits = start.layers, start.qubits

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        tasks = [(index, _from_vector(vector, layers, qubits)) for index in range(len(parts))]
        gains, slopes = zip(*engine.map(_gain, tasks, shared=[parts]), strict=True)
        price, price_slope = _roughness(vector, layers)
        return price - sum(gains) / count, price_slope - sum(slopes) / count

    best = _minimise(loss, _to_vector(start), steps)
    schedule = _from_vector(best, layers, qubits).describe()
    return Schedule(
        **{name: np.round(value, DECIMALS).tolist() for name, value in schedule.items()}
    )


def maximise_expectation(
    energies: np.ndarray, gammas: np.ndarray, betas: np.ndarray, *, tied: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The variational loop for one problem: from the given angles, climb to a maximum of <H>.

    With `tied`, all qubits of a layer keep one β.
    """
    layers, qubits = betas.shape
    energies = energies[None]

    def angles(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return vector[:layers], vector[layers:].reshape(layers, -1) * np.ones(qubits)

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        batch = (array[None] for array in angles(vector))
        mean, by_gamma, by_beta = expectations_and_gradients(energies, energies, *batch)
        return -mean[0], -np.append(by_gamma, by_beta.sum(axis=2) if tied else by_beta)

    start = np.append(gammas, betas[:, 0] if tied else betas)
    return angles(_minimise(loss, start, VARIATIONAL_STEPS))


def _minimise(loss: Any, start: np.ndarray, steps: int) -> np.ndarray:
    from scipy.optimize import minimize

    options = {"maxfun": steps, "maxcor": 30}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x


def _to_vector(schedule: Schedule) -> np.ndarray:
    """γ spans two orders of magnitude, so the optimiser sees its inverse hyperbolic sine."""
    parts = np.arcsinh(schedule.gammas), np.ravel(schedule.betas), schedule.stretch or ()
    return np.concatenate(parts)


def _from_vector(vector: np.ndarray, layers: int, qubits: int) -> Schedule:
    vector = vector.clip(-14, 14)  # a line search may stray beyond what a Schedule accepts
    fields: tuple[Any, ...] = (vector[layers:], None)
    if len(vector) > 2 * layers:
        fields = (vector[layers:-layers].reshape(layers, -1), vector[-layers:])
    return Schedule(tuple(np.sinh(vector[:layers])), fields[0], fields[1], qubits)


def _chances(parts: list[Examples], task: tuple[int, Schedule]) -> np.ndarray:
    hamiltonians, answers = _own_copy(parts[task[0]])
    _, gammas, betas = task[1].circuits(hamiltonians)
    return simulate(hamiltonians.energies, gammas, betas)[np.arange(len(answers)), answers // 2]


def _own_copy(part: Examples) -> Examples:
    """Shared arrays may be read-only, and the kernels are compiled for writable ones."""
    return copy.deepcopy(part)


def _gain(parts: list[Examples], task: tuple[int, Schedule]) -> tuple[float, np.ndarray]:
    """One part's sum of logarithms, and its gradient in the order of `_to_vector`."""
    (hamiltonians, answers), schedule = _own_copy(parts[task[0]]), task[1]
    energies = hamiltonians.energies
    wanted = np.zeros_like(energies)
    wanted[np.arange(len(answers)), answers // 2] = 1
    _, gammas, betas = schedule.circuits(hamiltonians)
    found, by_gamma, by_beta = expectations_and_gradients(wanted, energies, gammas, betas)
    found += FLOOR / energies.shape[1]
    by_gamma, by_beta = by_gamma / found[:, None], by_beta / found[:, None, None]
    gain, sinh_slope = np.log(found).sum(), np.hypot(1, schedule.gammas)
    if schedule.stretch is None:
        return gain, np.append(by_gamma.sum(axis=0) * sinh_slope, by_beta.sum(axis=(0, 2)))
    strengths = strengths_of(hamiltonians)
    weakness = CENTRE - strengths.mean(axis=1)
    shares = np.maximum(0, 1 - abs(strengths[:, :, None] - KNOTS))
    slopes = (
        (by_gamma * np.exp(weakness[:, None] * schedule.stretch)).sum(axis=0) * sinh_slope,
        np.einsum("clq,cqk->lk", by_beta, shares).ravel(),
        (by_gamma * gammas * weakness[:, None]).sum(axis=0),
    )
    return gain, np.concatenate(slopes)


def _roughness(vector: np.ndarray, layers: int) -> tuple[float, np.ndarray]:
    slope = np.zeros_like(vector)
    if len(vector) == 2 * layers:
        return 0.0, slope
    second_difference = np.diff(np.eye(len(KNOTS)), 2)
    bends = vector[layers:-layers].reshape(layers, -1) @ second_difference
    slope[layers:-layers] = (2 * SMOOTHING / layers * bends @ second_difference.T).ravel()
    return SMOOTHING / layers * (bends**2).sum(), slope
