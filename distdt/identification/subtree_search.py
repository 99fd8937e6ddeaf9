"""One pass over a draft: workers search under some of its nodes, and what is cheaper is grafted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from distdt.engine import Engine
from distdt.identification.draft import Draft, Subproblem
from distdt.identification.problem import Problem
from distdt.identification.search import TOLERANCE, Deadline, Effort, Found, search
from distdt.identification.search.bounds import balanced_table

_BATCH_ITEMS = 2**12  # small tasks travel together, up to so many items


class _Task(NamedTuple):
    node: int
    subproblem: Subproblem
    effort: Effort
    incumbent: float
    has_groups: bool
    max_work: float


class Improver:
    """Holds the best draft so far, and the best lower bound that a search has proven."""

    def __init__(self, problem: Problem, draft: Draft, engine: Engine) -> None:
        self._problem, self._engine = problem, engine
        self.bound = 0.0
        self._adopt(draft)

    @property
    def cost(self) -> float:
        return float(self._costs[0])

    def search_under(
        self,
        nodes: Sequence[int],
        effort: Effort,
        deadline: Deadline,
        *,
        item_work: float = np.inf,
        below: float = np.inf,
    ) -> float:
        """Seek cheaper subtrees, and return the fraction of their items whose search finished.

        No node may be under another. `item_work` limits a search by its number of items, and
        `below` confines it to trees that cost less than that.
        """
        draft, workers = self.draft, self._engine.workers
        nodes = sorted((n for n in nodes if not draft.is_optimal[n]), key=lambda n: -draft.size[n])
        if not nodes:
            return 1.0
        # Workers take turns at a root's tests only if none can run out of work, for otherwise
        # the result would depend on their number.
        total = int(draft.size[nodes].sum())
        turns = {
            node: -(-int(draft.size[node]) * workers // total) if item_work == np.inf else 1
            for node in nodes
        }
        in_time = takewhile(lambda _: not deadline.has_passed, nodes)
        tasks = (
            task
            for node in in_time
            for task in self._tasks(node, effort._replace(turns=turns[node]), item_work, below)
        )
        batches = _batched(tasks, min(total // (16 * workers), _BATCH_ITEMS))
        results: dict[int, list[Found]] = {}
        finished = 0
        try:
            for batch in self._engine.map(_search_all, batches, shared=(self._problem, deadline)):
                for node, found in batch:
                    founds = results.setdefault(node, [])
                    founds.append(found)
                    if sum(found.is_complete for found in founds) == turns[node]:
                        finished += draft.size[node]
        finally:  # Ctrl-C must not lose what has come back
            self._graft(results, turns)
        return finished / total

    def _tasks(self, node: int, effort: Effort, item_work: float, below: float) -> Iterator[_Task]:
        draft = self.draft
        subproblem = draft.subproblem(node, has_unknown=self._problem.cells.has_unknown)
        n_held = draft.item_starts[draft.end[node]] - draft.item_starts[node]
        has_groups = bool(n_held > self._n_leaves[node])
        incumbent, max_work = min(float(self._costs[node]), below), item_work * draft.size[node]
        for turn in range(effort.turns):
            own = effort._replace(turn=turn)
            yield _Task(node, subproblem, own, incumbent, has_groups, max_work)

    def _graft(self, results: dict[int, list[Found]], turns: dict[int, int]) -> None:
        subtrees = {}
        for node, founds in results.items():
            tolerance = TOLERANCE * self._costs[node]
            cheaper = [found for found in founds if found.draft is not None]
            cost = min((found.cost for found in cheaper), default=self._costs[node])
            is_optimal = self.draft.is_optimal[node : self.draft.end[node]]
            if cheaper:
                tied = (found for found in cheaper if found.cost <= cost + tolerance)
                subtree = min(tied, key=lambda found: found.rank).draft
                assert subtree is not None
                subtrees[node], is_optimal = subtree, subtree.is_optimal
            bound = min(found.bound for found in founds) if len(founds) == turns[node] else 0.0
            if cost <= bound + 2 * tolerance:
                is_optimal[:] = True
            if node == 0:
                self.bound = max(self.bound, bound)
        if subtrees:
            self._adopt(self.draft.graft(subtrees))

    def _adopt(self, draft: Draft) -> None:
        """Subtrees that are perfectly balanced, and of the cheapest tests, need no search."""
        problem = self._problem
        self._costs = problem.subtree_costs(draft)
        self._n_leaves = draft.n_leaves
        if problem.labelling is None and not problem.cells.has_unknown:
            arity = max(2, int(problem.cells.n_outcomes.max()))
            unit = problem.test_costs.min() * problem.item_weights.min()
            questions = balanced_table(int(self._n_leaves[0]), arity)[self._n_leaves]
            floor = unit * questions * (1 + TOLERANCE)
            draft = replace(draft, is_optimal=draft.is_optimal | (self._costs <= floor))
        self.draft = draft


def _batched(tasks: Iterator[_Task], least_items: int) -> Iterator[list[_Task]]:
    batch, n_items = [], 0
    for task in tasks:
        batch.append(task)
        n_items += len(task.subproblem.items)
        if n_items >= least_items:
            yield batch
            batch, n_items = [], 0
    if batch:
        yield batch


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
        results.append((node, found._replace(draft=found.draft and found.draft.within(subproblem))))
    return results
