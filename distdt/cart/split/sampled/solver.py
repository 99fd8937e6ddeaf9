"""What the sampled solvers share: draw shots for each table, and keep the best of those."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from distdt.cart.rules import Rules
from distdt.cart.split.sampled.objective import Objective
from distdt.cart.split.sampled.problems import ProblemBatch, Problems
from distdt.cart.split.tables import Tables
from distdt.checks import one_of, whole_number
from distdt.engine import SERIAL, Engine
from distdt.errors import InputError
from distdt.interrupts import check_interrupt
from distdt.qaoa.measurement import Samples
from distdt.qaoa.simulator import SHARED_QUBITS

MOST_SHOTS = 10**7
MOST_VALUES = 63  # a split is the bits of an int64

LEAST_SHARED_COST = 1 << 16  # less work than this takes no longer than a call to an actor

BatchFunction = Callable[[Any, Objective, Engine, ProblemBatch], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class SampledSolver(ABC):
    name: ClassVar[str]

    shots: int = 1024
    wide: str = "refuse"

    def __post_init__(self) -> None:
        self._set("shots", whole_number("shots", self.shots, 1, MOST_SHOTS))
        one_of("wide", self.wide, ("refuse", "exact"))

    @property
    @abstractmethod
    def max_values(self) -> int:
        """The widest table that it takes."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """As JSON, for `solver_from`."""

    @abstractmethod
    def draw(self, batch: ProblemBatch, objective: Objective, engine: Engine) -> Samples:
        """The shots for each problem. The engine shares memory."""

    @abstractmethod
    def cost(self, n_values: int) -> int:
        """About how much work one problem is, in the unit of `problems.TASK_COST`."""

    @abstractmethod
    def memory(self, n_values: int) -> int:
        """About the peak bytes of one problem."""

    @abstractmethod
    def _why_too_wide(self, n_values: int) -> str: ...

    def refuse_if_too_wide(self, column_name: str, n_values: int) -> None:
        if n_values > self.max_values and self.wide == "refuse":
            raise InputError(
                f"{column_name!r} has {n_values:,} values, too many for the {self.name} solver: "
                f"{self._why_too_wide(n_values)}. Drop it (--drop), or solve wide attributes "
                'exactly with --wide exact (wide="exact" in Python), which the run records.'
            )

    def solve(self, tables: Tables, rules: Rules, seed: int, engine: Engine = SERIAL) -> np.ndarray:
        """Each table's best sampled z, with bit 0 clear; 0 where no shot had any gain."""
        if not len(tables.n_values):
            return np.empty(0, np.int64)
        return self.for_each_table(_solve, tables, Objective.of(rules), int(seed), engine)

    def for_each_table(
        self,
        function: BatchFunction,
        tables: Tables,
        objective: Objective,
        seed: int,
        engine: Engine,
    ) -> np.ndarray:
        """Spread `function(self, objective, engine, batch)`, which gives a row for each problem."""
        problems = Problems(tables, seed)
        widths = problems.widths
        costs = np.zeros(widths[0] + 1)
        for width in np.flatnonzero(np.bincount(widths)).tolist():
            costs[width] = self.cost(width)

        def side_by_side(start: int, stop: int) -> list[np.ndarray]:
            if start == stop:
                return []
            work = costs[widths[start:stop]]
            pool = engine if work.sum() > LEAST_SHARED_COST else SERIAL
            tasks = (
                (function, self, objective, [problems.batch(*span) for span in spans])
                for spans in problems.deal(start, work, pool.workers)
            )
            return list(pool.map(_run_task, tasks, memory=self.memory(int(widths[start]))))

        n_wide = int(np.count_nonzero(widths >= SHARED_QUBITS))
        if engine.shares_memory and self._shares_a_problem:
            batches = (problems.batch(one, one + 1) for one in range(n_wide))
            answers = [function(self, objective, engine, batch) for batch in batches]
        else:  # apart from the rest, whose workers need not reserve so much memory
            answers = side_by_side(0, n_wide)
        answers += side_by_side(n_wide, len(widths))
        return problems.by_table(np.concatenate(answers))

    @property
    def _shares_a_problem(self) -> bool:
        """Whether several threads can work on one wide problem."""
        return False

    def _set(self, field: str, value: Any) -> None:
        object.__setattr__(self, field, value)


def _run_task(
    task: tuple[BatchFunction, SampledSolver, Objective, list[ProblemBatch]],
) -> np.ndarray:
    function, solver, objective, batches = task
    return np.concatenate([function(solver, objective, SERIAL, batch) for batch in batches])


def _solve(
    solver: SampledSolver, objective: Objective, engine: Engine, batch: ProblemBatch
) -> np.ndarray:
    check_interrupt()
    return objective.best_of(batch.stats, solver.draw(batch, objective, engine).z)[0]
