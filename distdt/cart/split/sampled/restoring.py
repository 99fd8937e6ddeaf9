"""Solvers by name, and the inverse of a solver's `describe`."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

from distdt.cart.split.sampled.controls import Anneal, HillClimb, Uniform
from distdt.cart.split.sampled.qaoa import QAOA
from distdt.cart.split.sampled.solver import SampledSolver
from distdt.cart.split.sampled.stored import NotStored
from distdt.qaoa.schedules import Schedule

SOLVERS: dict[str, type[SampledSolver]] = {it.name: it for it in (QAOA, Uniform, HillClimb, Anneal)}


@dataclass(frozen=True, kw_only=True)
class StoredSolver(SampledSolver):
    """Stands for a user's own class in a loaded model. Opening a run never runs code of theirs."""

    description: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._set("name", self.description["name"])

    def describe(self) -> dict[str, Any]:
        return self.description

    def candidates(self, *_: Any, **__: Any) -> NoReturn:
        raise NotStored(f"{self.name} solver").refusal()


def solver_from(description: dict[str, Any]) -> SampledSolver:
    """Fields that are left out take their defaults."""
    fields = dict(description)
    if (name := fields.pop("name")) not in SOLVERS:
        return StoredSolver(shots=fields.get("shots", 1), description=description)
    if fields.get("angles"):
        fields["angles"] = [Schedule(**schedule) for schedule in fields["angles"]]
    for part in "backend", "noise":
        if isinstance(fields.get(part), dict):
            fields[part] = NotStored(**fields[part])
    return SOLVERS[name](**fields)
