"""Solvers that answer from samples: QAOA, and uniform guessing as its control."""

from distdt.classification.sampling.qaoa import QAOA
from distdt.classification.sampling.restoring import solver_from
from distdt.classification.sampling.solver import SampledSolver
from distdt.classification.sampling.uniform import Uniform

__all__ = ["QAOA", "SampledSolver", "Uniform", "solver_from"]
