"""The inverse of a solver's `describe`."""

from typing import Any

from distdt.cart.split.sampled.qaoa import QAOA
from distdt.cart.split.sampled.solver import SampledSolver
from distdt.cart.split.sampled.stored import NotStored
from distdt.cart.split.sampled.uniform import Uniform
from distdt.checks import one_of
from distdt.qaoa.schedules import Schedule


def solver_from(description: dict[str, Any]) -> SampledSolver:
    """Fields that are left out take their defaults."""
    fields = dict(description)
    name = fields.pop("name")
    one_of("solver", name, (QAOA.name, Uniform.name))
    if name == Uniform.name:
        return Uniform(**fields)
    if fields.get("angles"):
        fields["angles"] = [Schedule(**schedule) for schedule in fields["angles"]]
    for part in "backend", "noise":
        if isinstance(fields.get(part), dict):
            fields[part] = NotStored(**fields[part])
    return QAOA(**fields)
