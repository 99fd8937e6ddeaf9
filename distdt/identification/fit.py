"""From a table to a key."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from distdt.engine import SERIAL, Engine, open_engine
from distdt.errors import InputError
from distdt.identification.certificate import lower_bound, rounded_up
from distdt.identification.draft import Draft
from distdt.identification.greedy import grow_greedy
from distdt.identification.instance import Instance, instance_of
from distdt.identification.key import METHODS, Key
from distdt.identification.problem import Problem
from distdt.identification.refine import Progress, improve
from distdt.identification.search import TOLERANCE, Deadline
from distdt.identification.storing import read_instance


def identify(
    table: Any,
    test_costs: Any = None,
    item_weights: Any = None,
    method: str = "greedy",
    time_limit: float | None = None,
    *,
    engine: str | Engine = "local",
    workers: int | None = 1,
    address: str | None = None,
    progress: Progress | None = None,
) -> Key:
    """Find a cheap sequence of questions that names the item.

    table: items x tests, as an array, a SciPy sparse matrix, a DataFrame indexed by item name, or
        a file or an Arrow table with the names in its first column, or a run that holds a table.
    test_costs, item_weights: one number each, in order or by name; by default all are 1.
    method: "greedy" is Adler and Heeringa's rule, "refine" improves on it with bounded work, and
        "optimal" searches until it has proof.
    time_limit: seconds after which the search stops with its best tree, as it does at Ctrl-C.
    engine, workers, address: as for `open_engine`, or an engine that is open.
    """
    check_method(method, time_limit)
    instance = read_instance(table) if isinstance(table, str | os.PathLike) else instance_of(table)
    instance = instance.priced(test_costs, item_weights)
    with engine_from(engine, workers, address) as opened:
        return find_key(instance, method, time_limit, opened, progress)


def check_method(method: str, time_limit: float | None) -> None:
    if method not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}, not {method!r}.")
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
        raise InputError(f"The time limit must be 0 seconds or more, not {time_limit!r}.")


@contextmanager
def engine_from(engine: str | Engine, workers: int | None, address: str | None) -> Iterator[Engine]:
    if isinstance(engine, Engine):
        yield engine
    else:
        with open_engine(engine, workers, address) as opened:
            yield opened


def find_key(
    instance: Instance,
    method: str = "greedy",
    time_limit: float | None = None,
    engine: Engine = SERIAL,
    progress: Progress | None = None,
    *,
    heeds_interrupt: bool = True,
) -> Key:
    """A part of a larger job must not heed Ctrl-C, or it would pass for finished."""
    start, problem = time.perf_counter(), instance.problem
    deadline = Deadline.after(time_limit)
    draft = grow_greedy(problem, engine)
    bound = lower_bound(problem, draft)
    if method != "greedy" and _total_and_worst(problem, draft)[0] > bound * (1 + TOLERANCE):
        draft, searched = improve(
            problem, draft, method, engine, deadline, progress, heeds_interrupt=heeds_interrupt
        )
        bound = max(bound, rounded_up(problem, searched))
    return key_of(instance, draft, method, bound, start)


def key_of(
    instance: Instance, draft: Draft, method: str, bound: float, start: float | None = None
) -> Key:
    """`start` is the performance counter when the work began, if that was before now."""
    start = start or time.perf_counter()
    cost, worst_cost = _total_and_worst(instance.problem, draft)
    if draft.is_optimal[0] or cost <= bound * (1 + TOLERANCE):
        draft, bound = replace(draft, is_optimal=np.ones(len(draft), bool)), cost
    tree = draft.to_tree(instance.schema, instance.items)
    return Key(instance, tree, method, cost, bound, worst_cost, time.perf_counter() - start)


def _total_and_worst(problem: Problem, draft: Draft) -> tuple[float, float]:
    """The cost of the tree, and of its dearest path."""
    paths = draft.path_costs(problem.test_costs)
    return float((paths * draft.leaf_weights(problem.item_weights)).sum()), float(paths.max())
