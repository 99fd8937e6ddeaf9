"""Classical controls for QAOA: blind guessing at its shots, and two local searches at its work."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from distdt.cart.split.sampled.objective import Objective, gain_of, is_new_best, move, start_stats
from distdt.cart.split.sampled.problems import ProblemBatch
from distdt.cart.split.sampled.solver import MOST_SHOTS, SampledSolver
from distdt.checks import whole_number
from distdt.compiled import kernel, poll_interrupt
from distdt.engine import Engine
from distdt.hashing import random_fraction, random_word
from distdt.qaoa.measurement import Samples, guess

DEFAULT_LAYERS, MOST_LAYERS = 5, 1000

# Annealing's temperature, as a share of the best gain so far.
_HOTTEST, _COLDEST = 0.1, 0.001


@dataclass(frozen=True, kw_only=True)
class Uniform(SampledSolver):
    """Split a categorical attribute by the best of `shots` blind guesses."""

    name = "uniform"

    def draw(self, batch: ProblemBatch, objective: Objective, engine: Engine) -> Samples:
        return guess(batch.qubits, self.shots, batch.streams)

    def cost(self, n_values: int) -> int:
        return 4 * min(self.shots, 1 << n_values)

    def memory(self, n_values: int) -> int:
        return 24 * min(self.shots, 1 << n_values)


@dataclass(frozen=True, kw_only=True)
class _LocalSearch(SampledSolver):
    anneals: ClassVar[bool]

    layers: int = DEFAULT_LAYERS
    evaluations: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("layers", whole_number("layers", self.layers, 1, MOST_LAYERS))
        if self.evaluations is not None:
            most = MOST_SHOTS * MOST_LAYERS
            self._set("evaluations", whole_number("evaluations", self.evaluations, 1, most))

    def draw(self, batch: ProblemBatch, objective: Objective, engine: Engine) -> Samples:
        z, budget = np.zeros((len(batch.streams), 1), np.int64), self.evaluations_for(batch.qubits)
        _walk(objective, batch.stats, batch.streams.copy(), budget, self.anneals, z)
        return Samples(z, np.ones_like(z))

    def evaluations_for(self, n_values: int) -> int:
        return self.evaluations or self.shots * self.layers

    def cost(self, n_values: int) -> int:
        return self.evaluations_for(n_values)

    def memory(self, n_values: int) -> int:
        return 0


@dataclass(frozen=True, kw_only=True)
class HillClimb(_LocalSearch):
    """From a random split, move each value in turn while that helps; then start again.

    evaluations: how many splits it scores for a table. By default QAOA's work, `shots` × `layers`.
    """

    name, anneals = "hill", False


@dataclass(frozen=True, kw_only=True)
class Anneal(_LocalSearch):
    """Simulated annealing: move a random value, and take ever fewer moves that do harm.

    evaluations: how many splits it scores for a table. By default QAOA's work, `shots` × `layers`.
    """

    name, anneals = "anneal", True


@kernel
def _walk(
    objective: Objective,
    stats: np.ndarray,
    streams: np.ndarray,
    budget: int,
    anneals: bool,
    best: np.ndarray,
) -> None:
    """Write the `best` z that each problem's walk scores."""
    n_values, scratch = stats.shape[1], np.empty((3, stats.shape[2]), np.int64)
    node, side, kept, every = scratch[0], scratch[1], scratch[2], (1 << n_values) - 1
    cooling = (_COLDEST / _HOTTEST) ** (1 / budget)
    for i in range(len(stats)):
        start_stats(stats[i], node, side)
        stream, best_gain, heat = streams[i:], 0.0, _HOTTEST
        z, gain, value, n_failures, scored = 0, 0.0, 0, n_values, 0
        for step in range(budget):
            if step % 2**16 == 2**16 - 1:
                poll_interrupt()
            starts = step == 0 or (n_failures == n_values and not anneals)
            value = int(random_fraction(stream) * n_values) if anneals else (value + 1) % n_values
            tried = np.int64(random_word(stream)) & every if starts else z ^ 1 << value
            move(stats[i], scored, tried, side)
            scored, new_gain = tried, gain_of(objective, side, node)
            written = tried ^ every if tried & 1 else tried
            if is_new_best(
                objective, node, (written, new_gain, side), (best[i, 0], best_gain, kept)
            ):
                best[i, 0], best_gain = written, new_gain
            least, heat = gain, heat * cooling
            if anneals:
                least += heat * best_gain * math.log(random_fraction(stream))
            n_failures += 1
            if starts or new_gain > least or (anneals and gain == 0):
                z, gain, n_failures = tried, new_gain, 0 if starts else 1
