"""What the sampled solvers share: draw shots for each table, and keep the best of those."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from distdt.classification.sampling.objective import Objective
from distdt.classification.sampling.problems import Batch, Problems
from distdt.classification.tables import Tables
from distdt.engine import SERIAL, Engine
from distdt.errors import InputError
from distdt.qaoa.measurement import Samples

MOST_SHOTS = 10**7
MOST_VALUES = 63  # a split is the bits of an int64

# A task's work, counted in outcomes to simulate: some milliseconds, well above a call to an actor.
TASK_COST = 1 << 18

BatchFunction = Callable[[Any, Objective, Engine, Batch], np.ndarray]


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
    def draw(self, batch: Batch, objective: Objective, engine: Engine) -> Samples:
        """The shots for each problem. The engine shares memory."""

    @abstractmethod
    def cost(self, n_values: int) -> int:
        """About how much work one problem is, in the unit of TASK_COST."""

    @abstractmethod
    def memory(self, n_values: int) -> int:
        """About the peak bytes of one problem."""

    @abstractmethod
    def _why_too_wide(self, n_values: int) -> str: ...

    def check_width(self, column_name: str, n_values: int) -> None:
        if n_values > self.max_values and self.wide == "refuse":
            raise InputError(
                f"{column_name!r} has {n_values:,} values, too many for the {self.name} solver: "
                f"{self._why_too_wide(n_values)}. Drop it (--drop), or solve wide attributes "
                'exactly with --wide exact (wide="exact" in Python), which the run records.'
            )

    def solve(
        self, tables: Tables, criterion: int, min_leaf: int, seed: int, engine: Engine = SERIAL
    ) -> np.ndarray:
        """Each table's best sampled z, with bit 0 clear; 0 where no shot had any merit."""
        if not len(tables.n_values):
            return np.empty(0, np.int64)
        return self.for_each_table(_solve, tables, Objective(criterion, min_leaf), seed, engine)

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
        wide: list[tuple[int, int]] = []
        narrow: list[tuple[int, int]] = []
        stop = total_cost = 0
        for width, count in _count_widths(problems.widths):
            start, stop = stop, stop + count
            total_cost += count * self.cost(width)
            step = max(1, TASK_COST // self.cost(width))
            spans = wide if self._is_shared(width) else narrow
            spans += [(first, min(first + step, stop)) for first in range(start, stop, step)]

        def side_by_side(spans: list[tuple[int, int]], pool: Engine) -> list[np.ndarray]:
            if not spans:
                return []
            tasks = ((function, self, objective, SERIAL, problems.batch(*span)) for span in spans)
            memory = self.memory(int(problems.widths[spans[0][0]]))
            return list(pool.map(_call, tasks, memory=memory))

        if engine.shares_memory:  # threads share one wide state, where actors each need their own
            answers = [function(self, objective, engine, problems.batch(*span)) for span in wide]
        else:
            answers = side_by_side(wide, engine)
        answers += side_by_side(narrow, engine if total_cost > TASK_COST else SERIAL)
        return problems.by_table(np.concatenate(answers))

    def _is_shared(self, n_values: int) -> bool:
        """Whether one problem of this width can keep several threads busy."""
        return False

    def _set(self, field: str, value: Any) -> None:
        object.__setattr__(self, field, value)


def _count_widths(widths: np.ndarray) -> list[tuple[int, int]]:
    """Each width that occurs, from the widest down, and how often."""
    return [(width, count) for width, count in enumerate(np.bincount(widths).tolist()) if count][
        ::-1
    ]


def whole_number(name: str, value: Any, lowest: int, highest: int) -> int:
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not is_whole or not lowest <= value <= highest:
        raise InputError(
            f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}"
        )
    return operator.index(value)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def _call(task: tuple[Any, ...]) -> np.ndarray:
    function, *arguments = task
    return function(*arguments)


def _solve(solver: SampledSolver, objective: Objective, engine: Engine, batch: Batch) -> np.ndarray:
    return objective.best_of(batch.tallies, solver.draw(batch, objective, engine).z)[0]
