"""Sweeps: grids of experiments from a TOML file, spread over the workers and stored as one run.

A *grid* is one table of that file. Each combination of its values is a *cell*, which grows one
tree from one *source*, and gives one row of metrics.
"""

from distdt.experiments.sweep.config import Sweep, read_sweep
from distdt.experiments.sweep.running import run_sweep

__all__ = ["Sweep", "read_sweep", "run_sweep"]
