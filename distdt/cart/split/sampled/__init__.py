"""Solvers that answer from samples: QAOA, and uniform guessing as its control."""

from distdt.cart.split.sampled.qaoa import QAOA
from distdt.cart.split.sampled.restoring import solver_from
from distdt.cart.split.sampled.solver import SampledSolver
from distdt.cart.split.sampled.uniform import Uniform

__all__ = ["QAOA", "SampledSolver", "Uniform", "solver_from"]
