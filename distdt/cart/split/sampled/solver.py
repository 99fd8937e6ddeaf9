"""What the sampled solvers share: draw candidates for each table, and keep the best of those."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from distdt.cart.rules import Rules
from distdt.cart.split.sampled import decomposition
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
MOST_VALUES = 63  # a candidate is the bits of an int64

# The default width where wider tables can be solved too. It is the same for every solver, so that
# they get the same problems, and its circuits take under a millisecond.
USUAL_WIDTH = 16

LEAST_SHARED_COST = 1 << 16  # less work than this takes no longer than a call to an actor

BatchFunction = Callable[[Any, Objective, Engine, ProblemBatch], np.ndarray]


class Answers(NamedTuple):
    sides: np.ndarray  # uint8 for each value of one table after another; all 0 if none was found
    n_runs: np.ndarray  # for each table, how often the solver ran: more than once if it is wide


@dataclass(frozen=True, kw_only=True)
class SampledSolver:
    """A solver of your own needs a `name`, and `candidates`. Its further fields are its options.

    shots: how many candidates to draw for a table.
    max_qubits: the most values in a table that it is given.
    wide: for a column with more values at a node. "decompose" solves it through tables of at most
        that width, and "exact" by the exact solver. "refuse" stops before any work.
    """

    name: ClassVar[str]

    shots: int = 1024
    wide: str = "decompose"
    max_qubits: int | None = None

    def __post_init__(self) -> None:
        self._set("shots", whole_number("shots", self.shots, 1, MOST_SHOTS))
        one_of("wide", self.wide, ("decompose", "exact", "refuse"))
        if self.max_qubits is not None:
            self._set("max_qubits", whole_number("max_qubits", self.max_qubits, 2, MOST_VALUES))

    def candidates(self, counts: np.ndarray, random: np.random.Generator) -> Sequence[int]:
        """Splits of `counts[value, class]`, each a z whose bit i sends value i right."""
        raise NotImplementedError(f"The {self.name} solver defines no `candidates`.")

    def draw(self, batch: ProblemBatch, objective: Objective, engine: Engine) -> Samples:
        """The candidates of a whole batch. The engine shares memory."""
        found, every = [], (1 << batch.qubits) - 1
        for stats, stream in zip(*batch, strict=True):
            counts = stats[:, :-2]
            random = np.random.default_rng(stream)
            found.append(self.candidates(counts[:, counts.any(axis=0)], random))
        z = np.zeros((len(found), max(1, *map(len, found))), np.int64)
        for row, own in zip(z, found, strict=True):
            if not all(0 <= one <= every for one in own):
                raise InputError(f"The {self.name} solver gave a z outside 0 to {every:,}.")
            row[: len(own)] = own
        return Samples(np.where(z & 1, z ^ every, z), np.ones_like(z))

    @property
    def max_values(self) -> int:
        """The widest table that it is given."""
        usual = MOST_VALUES if self.wide == "refuse" else USUAL_WIDTH
        return self.max_qubits or min(usual, self.most_possible)

    @property
    def widest_taken(self) -> int:
        """The exact solver gets any wider table."""
        return self.max_values if self.wide == "exact" else 2**31 - 1

    @property
    def most_possible(self) -> int:
        return MOST_VALUES

    def describe(self) -> dict[str, Any]:
        """As JSON, for `solver_from`."""
        return {"name": self.name, **asdict(self)}

    def evaluations_for(self, n_values: int) -> int:
        """The scores that one run on a table works out, as a device would."""
        return self.shots

    def cost(self, n_values: int) -> int:
        """About how much work one run is here, in the unit of `problems.TASK_COST`."""
        return 4 * self.evaluations_for(n_values)

    def memory(self, n_values: int) -> int:
        """About the peak bytes of one run."""
        return 24 * self.shots

    def refuse_if_too_wide(self, column_name: str, n_values: int) -> None:
        if n_values > self.max_values and self.wide == "refuse":
            raise InputError(
                f"{column_name!r} has {n_values:,} values, too many for the {self.name} solver: "
                f"{self._why_too_wide(n_values)}. Drop it (--drop), or pass --wide decompose or "
                '--wide exact (wide="exact" in Python).'
            )

    def answers(self, tables: Tables, rules: Rules, seed: int, engine: Engine = SERIAL) -> Answers:
        """The best split found for each table. Those that are too wide are decomposed."""
        widths, is_wide = tables.n_values, tables.n_values > self.max_values
        starts, n_runs = np.cumsum(widths) - widths, np.ones(len(widths), np.int64)
        z, wide = np.zeros(len(widths), np.int64), np.flatnonzero(is_wide)
        narrow = tables.take(np.flatnonzero(~is_wide)) if len(wide) else tables
        z[~is_wide] = self.solve(narrow, rules, seed, engine)
        values = np.arange(widths.sum()) - np.repeat(starts, widths)
        sides = (np.repeat(z, widths) >> values.clip(max=MOST_VALUES) & 1).astype(np.uint8)
        if len(wide):
            wide = wide[np.argsort(-widths[wide], kind="stable")]
            n_tasks = min(len(wide), max(8 * engine.workers, len(wide) // 64))
            parts = [wide[first::n_tasks] for first in range(n_tasks)]
            tasks = ((self, rules, int(seed), tables.take(part)) for part in parts)
            found = engine.map(_decompose, tasks, memory=self.memory(self.max_values))
            for part, results in zip(parts, found, strict=True):
                for table, (right, n_runs[table]) in zip(part, results, strict=True):
                    sides[starts[table] : starts[table] + len(right)] = right
        return Answers(sides, n_runs)

    def solve(self, tables: Tables, rules: Rules, seed: int, engine: Engine = SERIAL) -> np.ndarray:
        """Each table's best sampled z, with bit 0 clear; 0 where no candidate had any gain."""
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

    def _why_too_wide(self, n_values: int) -> str:
        return f"its limit is {self.max_values}"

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


def _decompose(task: tuple[SampledSolver, Rules, int, Tables]) -> list[tuple[np.ndarray, int]]:
    solver, rules, seed, tables = task
    solve = partial(solver.solve, rules=rules)
    return decomposition.decompose(tables, solve, solver.max_values, Objective.of(rules), seed)
