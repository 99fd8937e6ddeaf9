"""`distdt reduce`"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from distdt.cli import options
from distdt.cli.identify import Method, TimeLimit
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note, print_table

if TYPE_CHECKING:
    from distdt.experiments.reductions import HardInstance
    from distdt.identification import Key

_VALUES_SHOWN = 100


@takes_job()
def reduce(
    formula: Annotated[
        str | None, Argument(metavar="[FORMULA.cnf]", help="Any 3-CNF, as a DIMACS file.")
    ] = None,
    planted: Annotated[
        int | None,
        Option("--planted", metavar="N", help="Generate a satisfiable formula of N variables."),
    ] = None,
    unsatisfiable: Annotated[
        int | None, Option("--unsatisfiable", metavar="N", help="Generate one that is not.")
    ] = None,
    solve: Annotated[
        bool, Option("--solve/--no-solve", help="Give a file's formula to a SAT solver.")
    ] = True,
    method: Method = "greedy",
    time_limit: TimeLimit = None,
    seed: options.Seed = 0,
    *,
    job: Job,
) -> None:
    """Reduce a formula to set cover, and that to an identification table of known optimum."""
    from distdt.errors import InputError
    from distdt.experiments.reductions import HardInstance
    from distdt.hardness import Formula, violation
    from distdt.identification.fit import check_method, find_key

    source = {"formula": formula, "planted": planted, "unsatisfiable": unsatisfiable}
    if sum(value is not None for value in source.values()) != 1:
        raise InputError("Give one of FORMULA.cnf, --planted N and --unsatisfiable N.")
    check_method(method, time_limit)
    described = source | {"seed": seed, "method": method, "time_limit": time_limit}
    with job.writer("reduce", described) as run:
        if planted is not None:
            hard = HardInstance.planted(planted, seed)
        elif unsatisfiable is not None:
            hard = HardInstance.unsatisfiable(unsatisfiable, seed)
        else:
            hard = HardInstance.from_formula(
                Formula.read(str(formula)), solve=solve, time_limit=time_limit
            )
            if fault := violation(hard.original):
                note(f"The formula was converted to 3SAT5, since {fault}.")
        with job.working("Searching", run) as (pool, report):
            key = find_key(hard.instance, method, time_limit, pool, report)
        cascade = hard.cascade()
        if run:
            hard.store(run, key, cascade)
    _print_sizes(hard)
    print_readback(hard, [key] if cascade is None else [key, cascade])
    job.say_stored("the instance")


def _print_sizes(hard: "HardInstance") -> None:
    reduction, formula = hard.reduction, hard.reduction.formula
    verdict = {True: "satisfiable", False: "unsatisfiable", None: "not solved"}[hard.satisfiable]
    print(f"3SAT5: {formula.n_variables:,} variables, {len(formula.clauses):,} clauses, {verdict}.")
    print(f"Set cover: {len(reduction.sets):,} sets. An exact cover has {reduction.exact_size:,}.")
    print(f"DT: {reduction.n_items:,} items, {len(hard.instance.schema):,} tests.", end=" ")
    meaning = "the optimum" if hard.satisfiable else "a lower bound"
    print(f"C = {reduction.cascade_cost:,}, which is {meaning}.\n")


def print_readback(hard: "HardInstance", keys: "list[Key]") -> None:
    """Each tree's cost, and the cover and the assignment that can be read from it."""
    readbacks = [hard.read_back(key.tree) for key in keys]
    lines = [
        (
            *(key.method, round(key.cost), round(key.lower_bound)),
            round(key.cost) - hard.reduction.cascade_cost,
            *(key.tree.height, len(readback.cover), readback.n_satisfied),
        )
        for key, readback in zip(keys, readbacks, strict=True)
    ]
    header = "tree", "cost", "lower bound", "above C", "depth", "cover", "clauses satisfied"
    print_table(header, lines)
    best, n_clauses = readbacks[-1], len(hard.original.clauses)
    print(
        f"\nThe assignment from the {keys[-1].method} tree satisfies "
        f"{best.n_satisfied_originally:,} of the given formula's {n_clauses:,} clauses."
    )
    if len(best.assignment) <= _VALUES_SHOWN:
        print("v", *(v if value else -v for v, value in enumerate(best.assignment, 1)), 0)
