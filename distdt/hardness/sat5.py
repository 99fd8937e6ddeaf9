"""3SAT5: every clause has three distinct variables, and every variable is in five clauses."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from distdt.errors import InputError
from distdt.hardness.formulas import Formula, check_size

# No unsatisfiable 3SAT5 formula is smaller. All but one of its clauses can be satisfied.
_UNSATISFIABLE = np.array(
    [
        [(-1, 2, -3), (1, -2, -3), (1, 2, -3), (-1, -2, -7), (-1, 4, 6)],
        [(-2, -6, 9), (3, 4, 8), (3, -7, -8), (-4, -5, 6), (-4, 5, 6)],
        [(-4, -6, 8), (-5, 7, -9), (5, 7, -9), (-5, -8, -9), (7, -8, 9)],
    ]
).reshape(-1, 3)


class Converted(NamedTuple):
    formula: Formula  # in 3SAT5 form, and satisfiable exactly when the original is
    copies: np.ndarray  # for each original variable, the place of one that stands for it, or -1

    def original_assignment(self, assignment: np.ndarray) -> np.ndarray:
        return self.formula.checked(assignment)[self.copies] & (self.copies >= 0)


def violation(formula: Formula) -> str | None:
    """What keeps a formula from being 3SAT5, if anything."""
    lengths = formula.clauses.lengths
    if not len(lengths):
        return "it has no clauses"
    for clause in np.flatnonzero(lengths != 3):
        return f"clause {clause + 1} has {lengths[clause]} literals, not 3"
    variables = np.abs(formula.clauses.values)
    for clause in np.flatnonzero(_has_repeats(variables.reshape(-1, 3))):
        return f"clause {clause + 1} repeats a variable"
    counts = np.bincount(variables - 1, minlength=formula.n_variables)
    for variable in np.flatnonzero(counts != 5):
        return f"variable {variable + 1} is in {counts[variable]} clauses, not 5"
    return None


def to_3sat5(formula: Formula) -> Converted:
    """Feige's transformation of any 3-CNF. A formula that is already 3SAT5 stays as it is."""
    if violation(formula) is None:
        return Converted(formula, np.arange(formula.n_variables))
    literals, lengths = formula.clauses.values, formula.clauses.lengths
    for clause in np.flatnonzero(lengths > 3):
        raise InputError(f"Clause {clause + 1} has {lengths[clause]} literals; the most is 3.")

    # Each occurrence gets a variable of its own, and a cycle of equivalences ties the copies.
    order = np.argsort(np.abs(literals), kind="stable")
    counts = np.bincount(np.abs(literals) - 1, minlength=formula.n_variables)
    firsts, is_used = np.cumsum(counts) - counts, counts > 0
    following = np.roll(order, -1)
    following[(firsts + counts - 1)[is_used]] = order[firsts[is_used]]
    this, that = (1 + places[following != order] for places in (order, following))
    rewritten = np.zeros((len(lengths), 3), np.int64)
    rewritten[np.arange(3) < lengths[:, None]] = np.sign(literals) * np.arange(1, len(literals) + 1)
    ties = [np.column_stack((sign * this, -sign * that, 0 * this)) for sign in (1, -1)]
    clauses = np.concatenate((rewritten, *ties))

    # Each gap is filled with "not y", and four clauses on fresh p and q force y to be true.
    n_gaps = np.count_nonzero(clauses == 0)
    y, p, q = 1 + len(literals) + np.arange(3 * n_gaps).reshape(-1, 3).T
    clauses[clauses == 0] = -y
    forcing = [np.column_stack((y, a * p, b * q)) for a in (1, -1) for b in (1, -1)]
    clauses = np.concatenate((clauses, *forcing))

    # Fresh variables, all of which can be true, make up the occurrences that are still missing.
    n_variables = len(literals) + 3 * int(n_gaps)
    shortfall = 5 - np.bincount(np.abs(clauses).ravel() - 1, minlength=n_variables)
    short = np.repeat(np.arange(1, n_variables + 1), shortfall)
    n_fresh = max(3, -(-2 * len(short) // 5))
    n_fresh += -(n_variables + n_fresh) % 3
    check_size(n_variables + n_fresh)
    fresh = 1 + n_variables + np.arange(5 * n_fresh) % n_fresh
    joined = np.column_stack((short, fresh[: 2 * len(short)].reshape(-1, 2)))
    clauses = np.concatenate((clauses, joined, fresh[2 * len(short) :].reshape(-1, 3)))

    copies = np.full(formula.n_variables, -1)
    copies[is_used] = order[firsts[is_used]]
    return Converted(Formula.of_triples(n_variables + n_fresh, clauses), copies)


def planted(n_variables: int, seed: int = 0) -> tuple[Formula, np.ndarray]:
    """A random 3SAT5 formula, and an assignment that satisfies it."""
    check_count(n_variables, 3)
    rng = np.random.default_rng(seed)
    variables = rng.permutation(np.arange(5 * n_variables) // 5).reshape(-1, 3)
    while len(bad := np.flatnonzero(_has_repeats(variables))):
        redone = np.union1d(bad, rng.integers(len(variables), size=len(bad)))
        variables[redone] = rng.permutation(variables[redone].ravel()).reshape(-1, 3)
    assignment = rng.random(n_variables) < 0.5
    is_true = rng.integers(1, 8, (len(variables), 1)) >> np.arange(3) & 1
    literals = np.where(assignment[variables] == is_true, variables + 1, -variables - 1)
    return Formula.of_triples(n_variables, literals), assignment


def unsatisfiable(n_variables: int, seed: int = 0) -> Formula:
    """A 3SAT5 formula in which the best assignment fails one clause for every nine variables.

    Random ones are nearly always satisfiable, so this disguises copies of the smallest that is not.
    """
    check_count(n_variables, 9)
    n_copies, n_left = divmod(n_variables, 9)
    offsets = n_left + 9 * np.arange(n_copies)[:, None, None]
    literals = (_UNSATISFIABLE + np.sign(_UNSATISFIABLE) * offsets).reshape(-1, 3)
    if n_left:
        rest, _ = planted(n_left, seed)
        literals = np.concatenate((literals, rest.clauses.values.reshape(-1, 3)))
    rng = np.random.default_rng(seed)
    renamed = (1 + rng.permutation(n_variables)) * rng.choice((-1, 1), n_variables)
    literals = np.sign(literals) * renamed[np.abs(literals) - 1]
    return Formula.of_triples(n_variables, rng.permutation(literals))


def check_count(n_variables: int, least: int) -> None:
    if not isinstance(n_variables, Integral) or n_variables < least or n_variables % 3:
        raise InputError(
            f"The number of variables must be a multiple of 3, from {least}, not {n_variables!r}."
        )
    check_size(n_variables)


def _has_repeats(triples: np.ndarray) -> np.ndarray:
    return (triples == np.roll(triples, 1, axis=1)).any(axis=1)
