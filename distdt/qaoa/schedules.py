"""Schedules: how a circuit's angles follow from its Hamiltonian, fixed before any tree grows.

A *plain* schedule is the textbook's: one γ and one β for each layer.

A *weighted* schedule gives each qubit its own β. A qubit of small influence needs a large γ to
feel any phase, and that γ would scramble the others. So early layers mix the strong qubits, and
later ones leave those alone and mix ever weaker ones under a growing γ. With x_q the base-2
logarithm of qubit q's influence, clipped to the range of KNOTS:

    β[layer, q] = betas[layer], a broken line through KNOTS, read at x_q
    γ[layer]    = gammas[layer] · exp(stretch[layer] · (CENTRE − mean of x))
"""

import functools
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Any, NamedTuple, Self

import numpy as np

from distdt.compiled import kernel
from distdt.errors import InputError
from distdt.qaoa.hamiltonians import Hamiltonians

WEAKEST, STRONGEST = -7, 1
KNOTS = np.arange(WEAKEST, STRONGEST + 1.0)
CENTRE = -2.0
FORMAT = 1
LARGEST_ANGLE, LARGEST_STRETCH = 1e6, 20.0  # so that no phase overflows


class Circuits(NamedTuple):
    """A batch of circuits of one width."""

    hamiltonians: Hamiltonians
    gammas: np.ndarray  # float64 [circuit, layer]
    betas: np.ndarray  # float64 [circuit, layer, qubit]


@dataclass(frozen=True)
class Schedule:
    """Sequences of any kind are accepted, and kept as tuples."""

    gammas: tuple[float, ...]
    betas: tuple[Any, ...]  # plain: a float for each layer; weighted: a float for each knot too
    stretch: tuple[float, ...] | None = None  # None in a plain schedule
    qubits: int = 1  # the width that it was fitted for

    def __post_init__(self) -> None:
        layers = len(_numbers("gammas", self.gammas, None))
        shapes: dict[str, tuple[int, ...]] = {"gammas": (layers,), "betas": (layers,)}
        if self.stretch is not None:
            shapes |= {"betas": (layers, len(KNOTS)), "stretch": (layers,)}
        for name, shape in shapes.items():
            rows = _numbers(name, getattr(self, name), shape).tolist()
            object.__setattr__(self, name, tuple(map(tuple, rows) if shape[1:] else rows))
        if not isinstance(self.qubits, int) or self.qubits < 1:
            raise InputError(f"a schedule's qubits must be a whole number, not {self.qubits!r}.")

    @property
    def layers(self) -> int:
        return len(self.gammas)

    @property
    def mixer(self) -> str:
        return "plain" if self.stretch is None else "weighted"

    def circuits(self, hamiltonians: Hamiltonians) -> Circuits:
        gammas = np.empty((len(hamiltonians), self.layers))
        betas = np.empty((*gammas.shape, hamiltonians.qubits))
        if self.stretch is None:
            gammas[:], betas[:] = self.gammas, np.array(self.betas)[:, None]
        else:
            _weigh(*self._arrays, strengths_of(hamiltonians), gammas, betas)
        return Circuits(hamiltonians, gammas, betas)

    @functools.cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.array(self.gammas), np.array(self.betas), np.array(self.stretch)

    def resized(self, layers: int) -> Self:
        """The same curves, read at another number of evenly spaced layers."""
        if layers == self.layers:
            return self
        old, new = np.linspace(0, 1, self.layers), np.linspace(0, 1, layers)
        blend = np.array([np.interp(new, old, unit) for unit in np.eye(self.layers)]).T
        curves: dict[str, Any] = {"gammas": blend @ self.gammas, "betas": blend @ self.betas}
        if self.stretch is not None:
            curves["stretch"] = blend @ self.stretch
        return replace(self, **curves)

    def describe(self) -> dict[str, Any]:
        fields = {"gammas": self.gammas, "betas": self.betas, "stretch": self.stretch}
        lists = {name: np.array(value).tolist() for name, value in fields.items() if value}
        return {"qubits": self.qubits, **lists}


def strengths_of(hamiltonians: Hamiltonians) -> np.ndarray:
    """x[circuit, qubit]."""
    return np.log2(np.minimum(np.maximum(hamiltonians.influences(), 2.0**WEAKEST), 2.0**STRONGEST))


@kernel(allocates=False)
def _weigh(
    base_gammas: np.ndarray,
    lines: np.ndarray,
    stretch: np.ndarray,
    strengths: np.ndarray,
    gammas: np.ndarray,
    betas: np.ndarray,
) -> None:
    circuits, layers, qubits = betas.shape
    for i in range(circuits):
        mean = 0.0
        for qubit in range(qubits):
            mean += strengths[i, qubit] / qubits
            knot = min(int(strengths[i, qubit] - WEAKEST), STRONGEST - WEAKEST - 1)
            share = strengths[i, qubit] - WEAKEST - knot
            for layer in range(layers):
                low, high = lines[layer, knot], lines[layer, knot + 1]
                betas[i, layer, qubit] = low + share * (high - low)
        for layer in range(layers):
            gammas[i, layer] = base_gammas[layer] * math.exp(stretch[layer] * (CENTRE - mean))


def nearest(schedules: Iterable[Schedule], layers: int, qubits: int) -> Schedule:
    """The schedule closest in layers, then in qubits, both by ratio, resized to `layers`."""

    def distance(schedule: Schedule) -> tuple[float, float]:
        return abs(math.log(schedule.layers / layers)), abs(math.log(schedule.qubits / qubits))

    return min(schedules, key=distance).resized(layers)


@functools.cache
def shipped(encoding: str, mixer: str, layers: int, qubits: int) -> Schedule:
    """The default, from those that `distdt tune` fitted on synthetic tables."""
    return nearest(_shipped_file(f"{encoding}-{mixer}.json"), layers, qubits)


@functools.cache
def _shipped_file(name: str) -> tuple[Schedule, ...]:
    return from_json((resources.files("distdt.qaoa") / "angles" / name).read_bytes(), name)


def to_json(schedules: Sequence[Schedule]) -> bytes:
    lines = ",\n".join(json.dumps(one.describe(), separators=(",", ":")) for one in schedules)
    return f'{{"format":{FORMAT},"schedules":[\n{lines}\n]}}\n'.encode()


def from_json(text: bytes, source: str) -> tuple[Schedule, ...]:
    """Read what `to_json` wrote, or one schedule: {"gammas": [...], "betas": [...]}."""
    try:
        content = json.loads(text)
        if content.get("format", FORMAT) != FORMAT:
            raise InputError(f"its format is {content['format']!r}, and ours is {FORMAT}.")
        if not (listed := content.get("schedules", [content])):
            raise InputError("it holds no schedule.")
        return tuple(Schedule(**fields) for fields in listed)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{source} is not a file of angles: {error}") from error


def _numbers(name: str, values: Any, shape: tuple[int, ...] | None) -> np.ndarray:
    try:
        array = np.array(values, np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be a list of numbers.") from error
    most = LARGEST_STRETCH if name == "stretch" else LARGEST_ANGLE
    if array.ndim == 0 or array.size == 0 or not (abs(array) <= most).all():
        raise InputError(f"{name} must be a list of numbers within ±{most:g}, one for each layer.")
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}, where the layers need {shape}.")
    return array
