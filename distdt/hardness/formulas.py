"""Formulas in conjunctive normal form, and DIMACS files.

Variables count from 1, and a literal is negative if negated. An *assignment* is a boolean array
with variable v at place v − 1.
"""

import math
import re
import time
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from distdt.data.unpacking import read_unpacked
from distdt.errors import InputError
from distdt.interrupts import check_interrupt
from distdt.locations import Location, shown
from distdt.tree import Ragged

MAX_VARIABLES = 3_000_000  # the reduction lists 178 ones a variable, under 32-bit indexes

_CONFLICTS_PER_CALL = 5_000  # CaDiCaL has no clock, so we look at ours between calls

_HEADER = re.compile(rb"\s*p\s+cnf\s+(\d{1,18})\s+(\d{1,18})(?!\S)")
_COMMENT = re.compile(rb"^[ \t]*c.*", re.MULTILINE)
_END = re.compile(rb"^[ \t]*%", re.MULTILINE)  # SATLIB's, followed by a 0 that is no clause


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    n_variables: int
    clauses: Ragged  # of literals

    def __repr__(self) -> str:
        return f"<Formula: {self.n_variables:,} variables, {len(self.clauses):,} clauses>"

    @classmethod
    def of_triples(cls, n_variables: int, literals: np.ndarray) -> Self:
        starts = np.arange(0, literals.size + 1, 3)
        return cls(n_variables, Ragged(starts, literals.ravel().astype(np.int32)))

    @classmethod
    def read(cls, location: Location) -> Self:
        """From a DIMACS CNF file, which may be compressed."""
        return cls.parse(read_unpacked(location).data, shown(location))

    @classmethod
    def parse(cls, dimacs: bytes | str, source: str = "The formula") -> Self:
        text = dimacs.encode() if isinstance(dimacs, str) else dimacs
        text = _END.split(_COMMENT.sub(b"", text.removeprefix(b"\xef\xbb\xbf")), maxsplit=1)[0]
        if not (header := _HEADER.match(text)):
            raise InputError(f"{source} does not start with a line `p cnf VARIABLES CLAUSES`.")
        n_variables, n_clauses = map(int, header.groups())
        check_size(n_variables)
        try:
            numbers = np.array(text[header.end() :].split(), np.int64)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{source} has something that is no literal: {error}.") from None
        if len(numbers) and numbers[-1] != 0:
            numbers = np.append(numbers, 0)  # the last clause may end with the file
        for stray in numbers[(numbers > n_variables) | (numbers < -n_variables)]:
            raise InputError(
                f"{source} declares {n_variables:,} variables, but has literal {stray}."
            )
        ends = np.flatnonzero(numbers == 0)
        if len(ends) != n_clauses:
            raise InputError(f"{source} declares {n_clauses:,} clauses, but has {len(ends):,}.")
        lengths, literals = np.diff(ends, prepend=-1) - 1, numbers[numbers != 0].astype(np.int32)
        return cls(n_variables, Ragged.from_lengths(lengths, literals))

    def to_dimacs(self) -> str:
        numbers = np.insert(self.clauses.values, self.clauses.starts[1:], 0).tolist()
        body = "".join([f"{number} " if number else "0\n" for number in numbers])
        return f"p cnf {self.n_variables} {len(self.clauses)}\n{body}"

    def n_satisfied(self, assignment: np.ndarray) -> int:
        """How many clauses an assignment satisfies."""
        literals = self.clauses.values
        is_true = self.checked(assignment)[np.abs(literals) - 1] == (literals > 0)
        return int(np.count_nonzero(np.bincount(self.clauses.owners[is_true])))

    def checked(self, assignment: np.ndarray) -> np.ndarray:
        values = np.asarray(assignment)
        if values.shape != (self.n_variables,) or not np.isin(values, (0, 1)).all():
            raise InputError(f"An assignment needs {self.n_variables:,} values, true or false.")
        return values.astype(bool)

    def solve(self, time_limit: float | None = None) -> np.ndarray | None:
        """A satisfying assignment from CaDiCaL, or None if there is none.

        Raises TimeoutError if neither is known after `time_limit` seconds.
        """
        import pysolvers
        from pysat.solvers import Cadical195

        deadline = time.monotonic() + (math.inf if time_limit is None else time_limit)
        with Cadical195() as solver:
            literals, starts = self.clauses.values.tolist(), self.clauses.starts.tolist()
            for start, end in pairwise(starts):
                solver.add_clause(literals[start:end])
            is_satisfiable = None
            while is_satisfiable is None:
                solver.conf_budget(_CONFLICTS_PER_CALL)
                try:
                    is_satisfiable = solver.solve_limited()
                except pysolvers.error:  # its word for Ctrl-C
                    raise KeyboardInterrupt from None
                check_interrupt()
                if is_satisfiable is None and time.monotonic() >= deadline:
                    raise TimeoutError("The SAT solver ran out of time.")
            if not is_satisfiable:
                return None
            model = np.array(solver.get_model(), np.int64)
        assignment = np.zeros(self.n_variables, bool)
        assignment[model[model > 0] - 1] = True
        return assignment


def check_size(n_variables: int) -> None:
    if n_variables > MAX_VARIABLES:
        raise InputError(f"That takes {n_variables:,} variables; the limit is {MAX_VARIABLES:,}.")
