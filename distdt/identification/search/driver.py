"""Run the search, pausing it to give it more room and to look at the clock."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from distdt.errors import InputError
from distdt.identification.draft import LEAF, Draft
from distdt.identification.problem import Problem
from distdt.identification.search import memo, stacks
from distdt.identification.search.branch_and_bound import DONE, PAUSED, STACKS, advance
from distdt.identification.search.setup import prepare
from distdt.identification.search.stacks import Effort, Entries, Rules, Scratch, Space, State
from distdt.interrupts import check_interrupt

TOLERANCE = 1e-12  # costs that differ by less than this fraction are equal
MAX_COPIES = 2_000_000  # of items, which unknown cells send down several branches

_MEMO_ENTRIES = 2**23  # 256 MB
_PAUSE_WORK = 2**23  # between pauses


@dataclass
class Deadline:
    """By the wall clock, which the machines of a cluster have in common."""

    at: float = np.inf

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        return cls() if seconds is None else cls(time.time() + seconds)

    def shortened(self, fraction: float) -> "Deadline":
        """Earlier by this fraction of the time that is left."""
        now = time.time()
        return Deadline(now + (1 - fraction) * (self.at - now))

    @property
    def has_passed(self) -> bool:
        return time.time() >= self.at


class Found(NamedTuple):
    draft: Draft | None  # None if nothing beat the incumbent
    cost: float  # at most
    rank: int  # of the root's test in greedy order, which breaks ties between turns
    is_complete: bool  # it tried all that the effort allows
    bound: float  # no tree costs less; of those in this turn, after an exact search


def search(
    problem: Problem,
    effort: Effort,
    *,
    incumbent: float = np.inf,
    has_groups: bool | None = None,
    max_work: float = np.inf,
    deadline: Deadline | None = None,
) -> Found:
    """Look for a tree that is cheaper than the incumbent cost; see `prepare` for `has_groups`."""
    tests = problem.cells.live_tests()
    tests = tests if len(tests) else np.zeros(1, np.int64)
    tolerance = TOLERANCE * incumbent if incumbent < np.inf else 0.0
    space, rules, gaps = prepare(problem, tests, has_groups=has_groups, tolerance=tolerance)
    state = _start(space, rules, gaps, incumbent - tolerance)
    registers, is_complete = state.registers[0], True
    while (status := advance(space, rules, effort, state, _PAUSE_WORK)) != DONE:
        check_interrupt()
        if status != PAUSED:
            state = _with_more_room(state, STACKS[status - 1], len(problem.cells))
        elif is_complete and (registers["work"] >= max_work or (deadline and deadline.has_passed)):
            # Write out the best that has been found, without looking any further.
            is_complete, effort, root = False, effort._replace(everywhere=False), state.frames[0]
            if root["stage"] != stacks.WRITING:
                registers["depth"], root["stage"], root["width"] = 0, stacks.CHOOSING, 0
        elif 4 * registers["remembered"] > len(state.memo) < _MEMO_ENTRIES:
            larger = np.zeros(min(4 * len(state.memo), _MEMO_ENTRIES), memo.ENTRY)
            memo.rehash(state.memo, larger)
            state = state._replace(memo=larger)

    root, draft = state.frames[0], None
    if registers["nodes"]:
        test, outcome, depth, size = state.nodes[: registers["nodes"]].T.copy()
        test[test >= 0] = tests[test[test >= 0]]
        held = slice(registers["leaf_items"])
        items, shares = state.leaf_items[held], state.leaf_shares[held]
        draft = Draft(test, outcome, depth, size, test == LEAF, items, shares)
    bound = state.parts[0]["bound"]
    if is_complete and len(space.codes) <= effort.exact_size:
        bound = max(bound, root["floor"] if draft is None else root["best_cost"])
    return Found(draft, root["best_cost"], root["best_rank"], is_complete, float(bound))


def _start(space: Space, rules: Rules, gaps: np.ndarray, budget: float) -> State:
    n_items, n_tests = space.codes.shape
    n_frames, n_entries, n_members = 32, 8 * n_items + 1024, len(space.members)
    longest = max(n_items, n_tests, rules.most_outcomes) + 1
    state = State(
        registers=np.zeros(1, stacks.REGISTERS),
        entries=Entries(*(np.empty(n_entries, dtype) for dtype in ("i4", "f8", "f8", "u8"))),
        parts=np.zeros(n_frames * min(rules.most_outcomes, 16), stacks.PART),
        candidates=np.empty(8 * n_tests, stacks.CANDIDATE),
        frames=np.zeros(n_frames, stacks.FRAME),
        ones=np.empty((n_frames, n_tests), np.int32),
        memo=np.zeros(min(2 ** (n_items.bit_length() + 7), 2**16, _MEMO_ENTRIES), memo.ENTRY),
        scratch=Scratch(
            scores=np.empty(n_tests),
            bounds=np.empty(n_tests),
            tallies=np.empty((4, longest), np.int32),
            sums=np.empty((3, longest)),
            blocks=np.empty(n_items + 1, stacks.BLOCK),
        ),
        nodes=np.empty((2 * n_items, 4), np.int32),
        leaf_items=np.empty(2 * n_members, np.int32),
        leaf_shares=np.empty(2 * n_members),
    )
    for array, values in zip(state.entries, (np.arange(n_items), gaps, 1, 1), strict=True):
        array[:n_items] = values
    state.parts[0]["size"] = n_items
    root = state.frames[0]
    root["budget"], root["writes"], root["minority"] = budget, True, n_items
    root["entries_start"], root["children_start"] = n_items, 1
    return state


def _with_more_room(state: State, stack: str, n_items: int) -> State:
    if stack == "entries":
        return state._replace(entries=Entries(*map(_doubled, state.entries)))
    refuse_many_copies(state.registers[0]["leaf_items"] - n_items)
    beside = {"frames": ["ones"], "leaf_items": ["leaf_shares"]}.get(stack, [])
    larger: dict[str, Any] = {name: _doubled(getattr(state, name)) for name in (stack, *beside)}
    return state._replace(**larger)


def refuse_many_copies(n_copies: int) -> None:
    if n_copies > MAX_COPIES:
        raise InputError(
            f"The unknown cells would put items in over {MAX_COPIES:,} more leaves. Fill some in, "
            "or drop the items or tests that have the most."
        )


def _doubled(array: np.ndarray) -> np.ndarray:
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
