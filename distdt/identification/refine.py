"""Better than greedy: the order of the passes that `refine` and `optimal` make over a draft.

Both start with rollouts, from the root down: a node finishes its most promising tests greedily,
and keeps the best. Then they solve subtrees exactly, from small to large. `refine` gives each of
those searches a fixed amount of work, and `optimal` all that it needs. Work is counted and not
timed, so only a deadline can make two runs differ.
"""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from math import isqrt

import numpy as np

from distdt.engine import Engine
from distdt.identification.cells import Cells, Sparse
from distdt.identification.draft import Draft
from distdt.identification.problem import Problem
from distdt.identification.search import Deadline, Effort
from distdt.identification.subtree_search import Improver

Progress = Callable[[float], None]

MAX_SEARCHED_CELLS = 2**25  # above the subtrees of so many items x tests, the tree stays as it is

_ROLLOUT = Effort(exact_size=8, lookahead=24)
_SHARED_LEVELS = 8  # at most so many of the top levels are rolled out by all workers together
_FIRST_EXACT_SIZE = 64
_FIRST_TRY_WORK = 2**24  # enough to prove an easy table at once
_PASS_WORK = 2**30  # for one pass over the tree, but no less than...
_ITEM_WORK = 2**14  # ...this for each item
_BOUNDING_TIME = 0.1  # the last part of a time limit, if `optimal` has no proof by then


def improve(
    problem: Problem,
    draft: Draft,
    method: str,
    engine: Engine,
    deadline: Deadline,
    progress: Progress | None,
    *,
    heeds_interrupt: bool = True,
) -> tuple[Draft, float]:
    """A draft that costs no more, and a lower bound. Ctrl-C, if heeded, acts as the deadline."""
    improver, largest = Improver(problem, draft, engine), _largest_searched(problem.cells)
    if largest < len(problem.cells):
        logging.getLogger(__name__).info(
            f"The table is too large to search whole; only subtrees of up to {largest:,} rows are."
        )
    raises_bound = method == "optimal" and largest == len(problem.cells)
    searching = deadline.shortened(_BOUNDING_TIME if raises_bound else 0.0)
    stopping = _stopping_at_interrupt([searching, deadline], at_once=not engine.shares_memory)
    with stopping if heeds_interrupt else nullcontext():
        for fraction in _passes(improver, largest, method == "optimal", searching):
            if progress:
                progress(fraction)
            if improver.draft.is_optimal[0] or searching.has_passed:
                break
        while raises_bound and not (improver.draft.is_optimal[0] or deadline.has_passed):
            # Showing that nothing is cheaper than a low figure is quick. Each step is harder.
            goal = improver.bound + (improver.cost - improver.bound) / 12
            goal = min(max(goal, improver.bound * 1.001), improver.cost)
            improver.search_under([0], Effort(exact_size=largest), deadline, below=goal)
    return improver.draft, improver.bound


def _passes(
    improver: Improver, largest: int, is_unlimited: bool, deadline: Deadline
) -> Iterator[float]:
    """Make the passes, yielding a rough fraction done between them."""

    def topmost(is_wanted: np.ndarray) -> list[int]:
        draft = improver.draft
        is_wanted = is_wanted & (draft.size <= largest)
        is_wanted[1:] &= ~is_wanted[draft.parent[1:]]
        return np.flatnonzero(is_wanted & ~draft.is_optimal).tolist()

    n_items, exact = int(improver.draft.size[0]), Effort(exact_size=largest)
    item_work = max(_PASS_WORK / n_items, _ITEM_WORK)
    yield 0.0
    if n_items == largest:
        improver.search_under([0], exact, deadline, item_work=_FIRST_TRY_WORK / n_items)
        yield 0.0

    shared_size = max(n_items // 8, _FIRST_EXACT_SIZE)
    for level in range(_SHARED_LEVELS):
        draft = improver.draft
        is_due = (draft.depth == level) & (draft.size > shared_size) & (draft.size <= largest)
        improver.search_under(np.flatnonzero(is_due).tolist(), _ROLLOUT, deadline)
        yield 0.25 * (level + 1) / _SHARED_LEVELS
    nodes = topmost((improver.draft.size <= shared_size) | (improver.draft.depth >= _SHARED_LEVELS))
    everywhere = _ROLLOUT._replace(everywhere=True)
    improver.search_under(nodes, everywhere, deadline, item_work=8 * item_work)
    yield 0.5

    sizes = [largest]
    while sizes[0] > _FIRST_EXACT_SIZE:
        sizes.insert(0, sizes[0] * 2 // 3)
    for place, size in enumerate(sizes):
        nodes, work = topmost(improver.draft.size <= size), np.inf if is_unlimited else item_work
        if improver.search_under(nodes, exact, deadline, item_work=work) < 0.5:
            return
        yield 0.5 + 0.5 * (place + 1) / len(sizes)


def _largest_searched(cells: Cells) -> int:
    """The most items in a subtree that is searched."""
    largest = MAX_SEARCHED_CELLS // cells.n_tests
    if isinstance(cells, Sparse):  # only the tests that its items are 1 for count
        largest = max(largest, isqrt(MAX_SEARCHED_CELLS // cells.rows.lengths.max(initial=1)))
    return min(largest, len(cells))


@contextmanager
def _stopping_at_interrupt(deadlines: list[Deadline], *, at_once: bool) -> Iterator[None]:
    """Make Ctrl-C the deadline. Other processes cannot see that, so they are left `at_once`."""

    def stop(*_: object) -> None:
        is_repeated = deadlines[-1].has_passed
        for deadline in deadlines:
            deadline.at = -np.inf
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
