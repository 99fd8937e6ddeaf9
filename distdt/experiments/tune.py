"""Fit a schedule for each number of layers and of qubits, and test it on tables it never saw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from distdt.cart.criteria import CRITERIA
from distdt.cart.split.sampled import QAOA
from distdt.cart.split.sampled.controls import MOST_LAYERS
from distdt.cart.split.sampled.objective import Objective
from distdt.checks import whole_number
from distdt.engine import SERIAL, Engine
from distdt.errors import InputError
from distdt.experiments.examples import solved, synthetic_tables
from distdt.qaoa.schedules import Schedule, nearest
from distdt.qaoa.tuning import chances, fit_schedule, ramp

MOST_OUTCOMES = 1 << 27  # in all the tables of one width: 1 GiB of energies
PART_OUTCOMES = 1 << 16  # in one task
FIRST_WIDTH = 8  # cheap, yet wide enough that its schedule is a good start for the others


@dataclass(frozen=True)
class TuningOptions:
    layers: Sequence[int]
    qubits: Sequence[int]
    mixer: str = "weighted"
    encoding: str = "exact"
    criterion: str = "twoing"
    tables: int = 256
    steps: int = 60
    seed: int = 0

    def __post_init__(self) -> None:
        for layers in self.layers:
            whole_number("layers", layers, 1, MOST_LAYERS)
        for qubits in self.qubits:
            if self.tables << (whole_number("qubits", qubits, 2, 28) - 1) > MOST_OUTCOMES:
                raise InputError(
                    f"{self.tables:,} tables of {qubits} qubits would take over 1 GiB. Use fewer "
                    "tables, or fewer qubits: a schedule also serves wider attributes."
                )


class Tuned(NamedTuple):
    schedules: list[Schedule]
    metrics: list[dict[str, Any]]  # medians of the best split's probability, on unseen tables


def tune(
    options: TuningOptions,
    engine: Engine = SERIAL,
    *,
    known: Sequence[Schedule] = (),
    progress: Callable[[float], None] | None = None,
) -> Tuned:
    """Each fit starts from a ramp or from the nearest schedule so far, whichever does better.

    known: schedules to start from. Those that the options does not replace are kept in the result.
    """
    solver = QAOA(encoding=options.encoding, mixer=options.mixer)
    if any(schedule.mixer != options.mixer for schedule in known):
        raise InputError(f"The angles to start from are not for a {options.mixer} mixer.")
    objective = Objective(CRITERIA[options.criterion])
    widths = sorted(set(options.qubits), key=lambda qubits: abs(math.log(qubits / FIRST_WIDTH)))
    lengths = sorted(set(options.layers))
    fitted = {(schedule.layers, schedule.qubits): schedule for schedule in known}
    metrics = []
    done, work = 0, sum(layers << qubits for layers, qubits in product(lengths, widths))
    for qubits in widths:
        size = max(1, PART_OUTCOMES >> (qubits - 1))
        random = np.random.default_rng([options.seed, qubits])
        training, unseen = (
            solved(synthetic_tables(qubits, count, random), solver, objective, size)
            for count in (options.tables, options.tables // 2 + 1)
        )
        for layers in lengths:
            starts = [ramp(layers, options.mixer)]
            if fitted:
                starts.append(nearest(fitted.values(), layers, qubits))
            start = max(starts, key=lambda one: np.log(chances(training, one, engine)).mean())
            schedule = fit_schedule(training, replace(start, qubits=qubits), options.steps, engine)
            fitted[layers, qubits] = schedule
            metrics.append(
                {
                    "layers": layers,
                    "qubits": qubits,
                    "uniform": 2.0 ** (1 - qubits),
                    "before": float(np.median(chances(unseen, start, engine))),
                    "after": float(np.median(chances(unseen, schedule, engine))),
                }
            )
            done += layers << qubits
            if progress:
                progress(done / work)
    metrics.sort(key=lambda row: (row["layers"], row["qubits"]))
    return Tuned([fitted[key] for key in sorted(fitted)], metrics)
