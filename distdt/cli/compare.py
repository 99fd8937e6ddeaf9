"""`distdt compare`"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note, print_table
from distdt.cli.read_options import print_reading, reads_table
from distdt.cli.solver_options import takes_solver, whole_numbers

if TYPE_CHECKING:
    from distdt.cart.split.sampled import QAOA
    from distdt.data.reading import ReadOptions
    from distdt.experiments.compare import Comparison
    from distdt.tree import Tree


@reads_table()
@takes_solver("qaoa")
@takes_job()
def compare(
    data: options.Data,
    target: options.Target,
    heights: Annotated[str, Option(metavar="H,...", help="The depths to grow to.")] = "3,5,7",
    seeds: Annotated[
        int, Option(min=1, max=1000, help="How many seeds, counting up from --seed.")
    ] = 10,
    evidence: Annotated[
        bool, Option(help="Examine every circuit of the tallest tree, and count the work.")
    ] = True,
    criterion: options.Criterion = "twoing",
    branching: options.Branching = "binary",
    seed: options.Seed = 0,
    *,
    solver: "QAOA",
    read_options: "ReadOptions",
    job: Job,
) -> None:
    """Compare QAOA's trees with the exact ones by Q_tree, beside three classical controls."""
    from distdt.cart.options import Options
    from distdt.data.reading import read_table
    from distdt.experiments.compare import compare_solvers
    from distdt.fit import rows_of_reading
    from distdt.locations import shown, stem

    depths, all_seeds = whole_numbers("--heights", heights), range(seed, seed + seeds)
    wanted = Options(max(depths), criterion, branching, solver, seed=seed)
    described = wanted.describe() | {"heights": depths, "seeds": seeds, "data": shown(data)}
    described["reading"] = vars(read_options)
    with job.writer("compare", described) as run:
        reading = read_table(data, read_options, target=target)
        print_reading(reading)
        with job.working("Growing trees", run) as (pool, report):
            rows = rows_of_reading(reading, wanted, pool)
            result = compare_solvers(
                stem(data), rows, wanted, depths, all_seeds, evidence=evidence, progress=report
            )
        wide = result.models[f"h{depths[0]}-qaoa"].solved_exactly
        if run:
            run.fingerprint = str(rows.fingerprint())
            run.details |= {"target": reading.target, "wide_columns": wide}
            result.store(run)

    _print_summary(result, solver)
    _print_first_difference(result, max(depths))
    if evidence:
        _print_evidence(result)
        _print_work(result)
    if not rows.domain.schema.categorical_columns:
        note("No column is categorical, so no circuit ran and the trees could not differ.")
    if wide:
        note(f"Solved exactly wherever too wide to sample: {', '.join(map(repr, wide))}.")
    job.say_stored("the trees and evidence")


def _print_summary(result: "Comparison", solver: "QAOA") -> None:
    rows = [
        (
            row["height"],
            result.rows("exact", row["height"])[0]["nodes"],
            row["solver"],
            row["q_tree"],
            None if row["low"] is None else f"{row['low']:.3f} to {row['high']:.3f}",
            f"{row['identical']} of {row['seeds']}",
            f"{row['exact_splits']:,.4g} of {row['splits']:,.4g}",
        )
        for row in result.summary()
    ]
    title = (
        f"Against the exact tree: {solver.shots:,} shots, p = {solver.layers}; hill and anneal "
        f"score {solver.shots * solver.layers:,} splits"
    )
    header = "h", "nodes", "solver", "Q_tree", "95% interval", "identical", "exact splits"
    print_table(header, rows, title=title)


def _print_first_difference(result: "Comparison", height: int) -> None:
    exact = result.models[result.rows("exact", height)[0]["tree"]].tree
    for solver in "qaoa", "uniform", "hill", "anneal":
        if parted := [row for row in result.rows(solver, height) if row["q_tree"] < 1]:
            row = min(parted, key=lambda row: row["parts_at_node"])
            node = row["parts_at_node"]
            print(
                f"\nThe {solver} tree of seed {row['seed']} first parts from the exact one at node "
                f"{node}, depth {row['parts_at_depth']}:\n  {'exact':<8} {_test_at(exact, node)}\n"
                f"  {solver:<8} {_test_at(result.models[row['tree']].tree, node)}"
            )


def _test_at(tree: "Tree", node: int) -> str:
    from distdt.drawing.outline import Outline
    from distdt.drawing.wording import BRIEF, Wording

    if tree.is_leaf[node]:
        return "a leaf"
    wording = Wording(Outline(tree, int(tree.depth[node]) + 1), BRIEF)
    return f"score {tree.score[node]:.6g}: {wording.condition(int(tree.first_child[node]))}"


def _print_evidence(result: "Comparison") -> None:
    from distdt.experiments.evidence import by_width

    assert result.splits is not None
    header = ("qubits", "circuits", "found best", "P(best)", "uniform", "shots for 99%", "uniform")
    rows = [
        (*row[:3], f"{row[3]:.3g}", f"{row[4]:.3g}", *map(_count, row[5:]))
        for row in by_width(result.splits)
    ]
    print()
    print_table(header, rows, title="Circuits of the tallest tree (medians)")


def _print_work(result: "Comparison") -> None:
    from distdt.experiments.work import TITLES

    header = list(TITLES.values())
    rows = [[_count(row[key]) for key in TITLES] for row in result.work]
    print()
    print_table(header, rows, title="Score evaluations for one tree, and its widest circuit")


def _count(value: float) -> int | str:
    return round(value) if value < 1e15 else f"{value:.3g}"
