"""The job behind `distdt reduce`: from a formula to a DT instance whose optimum is known."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from distdt.hardness import Formula, Reduction, planted, to_3sat5, unsatisfiable
from distdt.hardness.sat5 import Converted
from distdt.identification import Instance, Key
from distdt.identification.storing import write_instance
from distdt.runs import Run, RunWriter
from distdt.tree import Tree

CASCADE = "cascade"  # the tree's name in a run
_FORMULA, _ORIGINAL = "formula.cnf", "original.cnf"


class Readback(NamedTuple):
    """What a tree says about the formula."""

    cover: np.ndarray
    n_satisfied: int  # clauses of the 3SAT5 formula
    assignment: np.ndarray  # of the original formula's variables
    n_satisfied_originally: int


@dataclass(frozen=True, eq=False)
class HardInstance:
    original: Formula
    converted: Converted
    reduction: Reduction
    satisfiable: bool | None  # None if that is not known
    assignment: np.ndarray | None  # that satisfies the 3SAT5 formula

    @classmethod
    def from_formula(
        cls, formula: Formula, *, solve: bool = True, time_limit: float | None = None
    ) -> Self:
        """From any 3-CNF. With `solve`, a SAT solver decides it, if it can within the limit."""
        converted = to_3sat5(formula)
        assignment = satisfiable = None
        if solve:
            with suppress(TimeoutError):
                assignment = converted.formula.solve(time_limit)
                satisfiable = assignment is not None
        return cls(formula, converted, Reduction(converted.formula), satisfiable, assignment)

    @classmethod
    def planted(cls, n_variables: int, seed: int) -> Self:
        formula, assignment = planted(n_variables, seed)
        return cls(formula, to_3sat5(formula), Reduction(formula), True, assignment)

    @classmethod
    def unsatisfiable(cls, n_variables: int, seed: int) -> Self:
        formula = unsatisfiable(n_variables, seed)
        return cls(formula, to_3sat5(formula), Reduction(formula), False, None)

    @classmethod
    def from_run(cls, run: Run) -> Self:
        name = _ORIGINAL if run.has(_ORIGINAL) else _FORMULA
        return cls.from_formula(Formula.parse(run.bytes(name)), solve=False)

    @property
    def instance(self) -> Instance:
        return self.reduction.instance

    def fingerprint(self) -> str:
        return sha256(self.reduction.formula.clauses.values.data).hexdigest()

    def cascade(self) -> Key | None:
        """A cheapest tree, if an assignment is known."""
        if self.assignment is None:
            return None
        return self.reduction.cascade(self.reduction.exact_cover(self.assignment))

    def read_back(self, tree: Tree) -> Readback:
        cover = self.reduction.cover_of(tree)
        values = self.reduction.assignment_of(cover)
        assignment = self.converted.original_assignment(values)
        n_satisfied = self.reduction.formula.n_satisfied(values)
        return Readback(cover, n_satisfied, assignment, self.original.n_satisfied(assignment))

    def metrics(self, key: Key) -> dict[str, Any]:
        """A row of metrics.parquet. `ratio` is to C, which is the optimum if `satisfiable`."""
        reduction, readback = self.reduction, self.read_back(key.tree)
        return key.metrics() | {
            "variables": reduction.formula.n_variables,
            "clauses": len(reduction.formula.clauses),
            "satisfiable": self.satisfiable,
            "cascade_cost": reduction.cascade_cost,
            "ratio": key.cost / reduction.cascade_cost,
            "excess": key.cost - reduction.cascade_cost,
            "cover": len(readback.cover),
            "satisfied": readback.n_satisfied,
        }

    def store(self, run: RunWriter, key: Key, cascade: Key | None) -> None:
        run.write_bytes(_FORMULA, self.reduction.formula.to_dimacs().encode())
        if self.original is not self.reduction.formula:
            run.write_bytes(_ORIGINAL, self.original.to_dimacs().encode())
        run.write_table("sets", self.reduction.set_table())
        write_instance(run, self.instance)
        run.write_tree(key.tree)
        rows = [{"tree": None} | self.metrics(key)]
        if cascade is not None:
            run.write_tree(cascade.tree, CASCADE)
            rows.append({"tree": CASCADE} | self.metrics(cascade))
            values = self.read_back(cascade.tree).assignment
            columns = {"variable": np.arange(1, len(values) + 1), "value": values}
            run.write_table("assignment", pa.table(columns))
        run.write_metrics(rows)
