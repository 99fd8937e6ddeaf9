"""The control for QAOA: the same number of shots, with every split equally likely."""

from dataclasses import asdict, dataclass
from typing import Any

from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import ProblemBatch
from distdt.cart.split.sampled.solver import MOST_VALUES, SampledSolver
from distdt.checks import whole_number
from distdt.engine import Engine
from distdt.qaoa.measurement import Samples, guess


@dataclass(frozen=True, kw_only=True)
class Uniform(SampledSolver):
    """Split a categorical attribute by the best of `shots` blind guesses.

    wide: what to do with an attribute of more than `max_qubits` values: "refuse" it before any
        work, or solve it by the "exact" method at every node.
    """

    name = "uniform"

    max_qubits: int = MOST_VALUES

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("max_qubits", whole_number("max_qubits", self.max_qubits, 2, MOST_VALUES))

    @property
    def max_values(self) -> int:
        return self.max_qubits

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def draw(self, batch: ProblemBatch, objective: Objective, engine: Engine) -> Samples:
        return guess(batch.qubits, self.shots, batch.streams)

    def cost(self, n_values: int) -> int:
        return 4 * min(self.shots, 1 << n_values)

    def memory(self, n_values: int) -> int:
        return 24 * min(self.shots, 1 << n_values)

    def _why_too_wide(self, n_values: int) -> str:
        return f"its limit is {self.max_qubits}"
