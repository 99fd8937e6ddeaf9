"""`distdt tune`"""

from dataclasses import asdict
from typing import Annotated, Literal

from typer import Option

from distdt.cli import options
from distdt.cli.job import Job, takes_job
from distdt.cli.output import note, print_table
from distdt.cli.solver_options import Encoding, whole_numbers


@takes_job(without=("out",))
def tune(
    out: Annotated[
        str, Option("--out", metavar="RUN", help="Store the angles here, for --angles.")
    ],
    layers: Annotated[str, Option(metavar="P,...", help="Numbers of layers.")] = "5",
    qubits: Annotated[str, Option(metavar="T,...", help="Widths to fit for.")] = "2,3,4,6,8,10,13",
    mixer: Annotated[
        Literal["weighted", "plain"], Option(help="weighted: each qubit has its own β.")
    ] = "weighted",
    qaoa_encoding: Encoding = "exact",
    criterion: options.Criterion = "twoing",
    tables: Annotated[int, Option(min=1, max=100_000, help="Tables of each width.")] = 256,
    steps: Annotated[int, Option(min=1, help="Gradients for each schedule.")] = 60,
    start: Annotated[
        str | None, Option(metavar="ANGLES", help="Start from these angles, and add to them.")
    ] = None,
    seed: options.Seed = 0,
    *,
    job: Job,
) -> None:
    """Fit QAOA angles on synthetic count tables."""
    from distdt.cart.split.sampled.stored import ANGLES_FILE, read_angles
    from distdt.errors import InputError
    from distdt.experiments import tune as tuning
    from distdt.locations import shown
    from distdt.qaoa.schedules import to_json
    from distdt.runs import RunWriter, is_run, open_run

    grid = whole_numbers("--layers", layers), whole_numbers("--qubits", qubits)
    wanted = tuning.TuningOptions(*grid, mixer, qaoa_encoding, criterion, tables, steps, seed)
    known = read_angles(start) if start is not None else ()
    if start is not None and is_run(start):
        earlier = open_run(start).options["encoding"]
        if earlier != qaoa_encoding:
            raise InputError(f"The angles to start from are for --qaoa-encoding {earlier}.")
    recorded = asdict(wanted) | {"start": start}
    with (
        RunWriter(out, kind="tune", options=recorded, overwrite=job.overwrite) as run,
        job.working("Tuning", run) as (pool, report),
    ):
        schedules, metrics = tuning.tune(wanted, pool, known=known, progress=report)
        run.write_bytes(ANGLES_FILE, to_json(schedules))
        run.write_metrics(metrics)
    title = "Median probability of the best split, on tables not used for fitting"
    print_table(list(metrics[0]), [list(row.values()) for row in metrics], title=title)
    note(f"Use them with --angles {shown(out)}")
