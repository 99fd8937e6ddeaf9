"""Solvers that answer from samples: QAOA, and its classical controls."""

from distdt.cart.split.sampled.controls import Anneal, HillClimb, Uniform
from distdt.cart.split.sampled.qaoa import QAOA
from distdt.cart.split.sampled.restoring import SOLVERS, solver_from
from distdt.cart.split.sampled.solver import SampledSolver

__all__ = ["QAOA", "SOLVERS", "Anneal", "HillClimb", "SampledSolver", "Uniform", "solver_from"]
