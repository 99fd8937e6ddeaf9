"""Better than greedy: search subtrees on workers, and graft whatever is cheaper.

Both methods start with rollouts, from the root down, and then solve subtrees exactly, from small
to large. `refine` gives each exact search a fixed amount of work, and `optimal` all that it needs.
Work is counted and not timed, so only a deadline can make two runs differ.
"""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import takewhile
from math import isqrt
from typing import NamedTuple

import numpy as np

from distdt.engine import Engine
from distdt.identification.cells import Cells, Sparse
from distdt.identification.plan import Plan, Subproblem
from distdt.identification.problem import Problem
from distdt.identification.search import TOLERANCE, Deadline, Effort, Found, search
from distdt.identification.search.bounds import balanced_table

MAX_SEARCHED_CELLS = 2**25  # above a subtree of this many items x tests, the tree stays as it is

_ROLLOUT = Effort(exact_size=6, lookahead=12)
_SHARED_LEVELS = 8  # at most so many of the top levels are rolled out by all workers together
_FIRST_EXACT_SIZE = 32
_GLANCE_WORK = 2**24  # enough to prove an easy table at once
_PASS_WORK = 2**29  # for one pass over the tree, but no less than...
_ITEM_WORK = 2**14  # ...this for each item


class _Task(NamedTuple):
    node: int
    subproblem: Subproblem
    effort: Effort
    incumbent: float
    has_groups: bool
    max_work: float


def improve(
    problem: Problem,
    plan: Plan,
    *,
    exactly: bool,
    engine: Engine,
    deadline: Deadline,
    progress: Callable[[float], None] | None = None,
) -> Plan:
    """A plan that costs no more. The deadline and Ctrl-C end the search, and keep its gains."""
    improver = _Improver(problem, plan, engine, deadline)
    with _stopping_at_interrupt(deadline, at_once=not engine.shares_memory):
        for fraction in improver.steps(exactly):
            if progress:
                progress(fraction)
            if improver.plan.proven[0] or deadline.has_passed:
                break
    return improver.plan


def largest_searched(cells: Cells) -> int:
    """The most items in a subtree that is searched."""
    largest = MAX_SEARCHED_CELLS // cells.n_tests
    if isinstance(cells, Sparse):
        largest = max(largest, isqrt(MAX_SEARCHED_CELLS // cells.rows.lengths.max(initial=1)))
    return min(largest, len(cells))


class _Improver:
    def __init__(self, problem: Problem, plan: Plan, engine: Engine, deadline: Deadline) -> None:
        self._problem, self._engine, self._deadline = problem, engine, deadline
        self._largest = largest_searched(problem.cells)
        self._item_work = max(_PASS_WORK / len(problem.cells), _ITEM_WORK)
        self._adopt(plan)

    def steps(self, exactly: bool) -> Iterator[float]:
        """Do the passes, yielding a rough fraction done between them."""
        yield 0.0
        n_items, exact = len(self._problem.cells), Effort(exact_size=self._largest)
        if n_items == self._largest:
            self._pass([0], exact, item_work=_GLANCE_WORK / n_items)
            yield 0.0

        shared_size = max(n_items // 8, _FIRST_EXACT_SIZE)
        for level in range(_SHARED_LEVELS):
            size = self.plan.size
            is_due = (self.plan.depth == level) & (size > shared_size) & (size <= self._largest)
            self._pass(np.flatnonzero(is_due).tolist(), _ROLLOUT)
            yield 0.25 * (level + 1) / _SHARED_LEVELS
        is_left = (self.plan.size <= shared_size) | (self.plan.depth >= _SHARED_LEVELS)
        everywhere = _ROLLOUT._replace(everywhere=True)
        self._pass(self._topmost(is_left), everywhere, item_work=8 * self._item_work)
        yield 0.5

        sizes = [self._largest]
        while sizes[0] > _FIRST_EXACT_SIZE:
            sizes.insert(0, sizes[0] * 2 // 3)
        for place, size_limit in enumerate(sizes):
            nodes = self._topmost(self.plan.size <= size_limit)
            finished = self._pass(nodes, exact, item_work=np.inf if exactly else self._item_work)
            if finished < 0.5:
                return
            yield 0.5 + 0.5 * (place + 1) / len(sizes)

    def _topmost(self, is_wanted: np.ndarray) -> list[int]:
        """The highest searchable nodes that are wanted. So must their descendants be."""
        is_wanted = is_wanted & (self.plan.size <= self._largest)
        is_wanted[1:] &= ~is_wanted[self.plan.parent[1:]]
        return np.flatnonzero(is_wanted & ~self.plan.proven).tolist()

    def _adopt(self, plan: Plan) -> None:
        problem = self._problem
        self._costs = problem.subtree_costs(plan)
        self._leaves = plan.subtree_sums(plan.is_leaf.astype(np.float64)).astype(np.int64)
        if problem.labelling is None and not problem.cells.has_unknown:
            fan = max(2, int(problem.cells.n_outcomes.max()))
            unit = problem.test_costs.min() * problem.item_weights.min()
            floor = unit * balanced_table(int(self._leaves[0]), fan)[self._leaves] * (1 + TOLERANCE)
            plan = replace(plan, proven=plan.proven | (self._costs <= floor))
        self.plan = plan

    def _pass(self, nodes: Sequence[int], effort: Effort, item_work: float = np.inf) -> float:
        """Search under these nodes. Returns the fraction of their items whose search finished."""
        plan = self.plan
        nodes = sorted(
            (node for node in nodes if not plan.proven[node]), key=lambda n: -plan.size[n]
        )
        if not nodes:
            return 1.0
        # Workers take turns at a root's tests only if none can run out of work, for otherwise
        # the result would depend on their number.
        total, workers = int(plan.size[nodes].sum()), self._engine.workers
        turns = {
            node: -(-int(plan.size[node]) * workers // total) if item_work == np.inf else 1
            for node in nodes
        }
        in_time = takewhile(lambda _: not self._deadline.has_passed, nodes)
        tasks = (
            task._replace(effort=effort._replace(turn=turn, turns=turns[task.node]))
            for task in (self._task(node, effort, item_work) for node in in_time)
            for turn in range(turns[task.node])
        )
        results: dict[int, list[Found]] = {}
        bundles = _bundled(tasks, min(total // (16 * workers), 2**12))
        try:
            shared = self._problem, self._deadline
            for bundle in self._engine.map(_search_all, bundles, shared=shared):
                for node, found in bundle:
                    results.setdefault(node, []).append(found)
        finally:
            finished = [
                node
                for node, founds in results.items()
                if sum(found.is_complete for found in founds) == turns[node]
            ]
            self._graft(
                results, {node for node in finished if plan.size[node] <= effort.exact_size}
            )
        return plan.size[finished].sum() / total

    def _task(self, node: int, effort: Effort, item_work: float) -> _Task:
        plan = self.plan
        subproblem = plan.subproblem(node, has_unknown=self._problem.cells.has_unknown)
        has_groups = plan.first_item[plan.end[node]] - plan.first_item[node] > self._leaves[node]
        max_work = item_work * plan.size[node]
        return _Task(node, subproblem, effort, float(self._costs[node]), bool(has_groups), max_work)

    def _graft(self, results: dict[int, list[Found]], solved: set[int]) -> None:
        subtrees = {}
        for node, founds in results.items():
            tolerance = TOLERANCE * self._costs[node]
            cheaper = [found for found in founds if found.plan is not None]
            cost = min((found.cost for found in cheaper), default=self._costs[node])
            proven = self.plan.proven[node : self.plan.end[node]]
            if cheaper:
                tied = (found for found in cheaper if found.cost <= cost + tolerance)
                subtree = min(tied, key=lambda found: found.rank).plan
                assert subtree is not None
                subtrees[node], proven = subtree, subtree.proven
            if node in solved or cost <= founds[0].bound + tolerance:
                proven[:] = True
        if subtrees:
            self._adopt(self.plan.graft(subtrees))


def _bundled(tasks: Iterator[_Task], least_items: int) -> Iterator[list[_Task]]:
    bundle, n_items = [], 0
    for task in tasks:
        bundle.append(task)
        n_items += len(task.subproblem.items)
        if n_items >= least_items:
            yield bundle
            bundle, n_items = [], 0
    if bundle:
        yield bundle


def _search_all(
    problem: Problem, deadline: Deadline, tasks: list[_Task]
) -> list[tuple[int, Found]]:
    results = []
    for node, subproblem, effort, incumbent, has_groups, max_work in tasks:
        if deadline.has_passed:
            break
        found = search(
            problem.restrict(subproblem),
            effort,
            incumbent=incumbent,
            has_groups=has_groups,
            max_work=max_work,
            deadline=deadline,
        )
        results.append((node, found._replace(plan=found.plan and found.plan.within(subproblem))))
    return results


@contextmanager
def _stopping_at_interrupt(deadline: Deadline, *, at_once: bool) -> Iterator[None]:
    """Make Ctrl-C the deadline. Other processes cannot see that, so they are left `at_once`."""

    def stop(*_: object) -> None:
        is_repeated, deadline.at = deadline.has_passed, -np.inf
        if at_once or is_repeated:
            raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, stop)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, before)
