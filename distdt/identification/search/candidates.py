"""The tests that a frame tries: listing them, and taking them in greedy order."""

import numpy as np

from distdt.compiled import subroutine
from distdt.identification.draft import LEAF, OPEN
from distdt.identification.search.bounds import questions_after
from distdt.identification.search.partition import describe
from distdt.identification.search.scoring import (
    bound_plain,
    count_ones,
    largest_minority,
    least_even_questions,
    score_by_outcome,
    score_by_test,
    score_labelled,
    score_plain,
)
from distdt.identification.search.stacks import CHOOSING, NO_TEST, Effort, Rules, Space, State

_FEW_OUTCOMES = 4
_ROUNDING = 1e-11  # scores this close are tied, so the order of a sum cannot pick the test


@subroutine(inline=True)
def expand(space: Space, rules: Rules, effort: Effort, state: State, depth: int) -> None:
    """List a fresh frame's candidates."""
    frame, registers, scratch = state.frames[depth], state.registers[0], state.scratch
    part, n_tests = state.parts[frame["part"]], len(space.costs)
    size = part["size"]
    frame["stage"], frame["rank"], frame["floor"] = CHOOSING, 0, np.inf
    frame["best_test"], frame["candidates_end"] = NO_TEST, frame["candidates_start"]
    frame["work_before"] = registers["work"]
    registers["work"] += 50 + n_tests * (8 + size) // (8 if rules.is_even else 1)
    if depth == 0:
        describe(space, rules, state, part, depth, size)

    is_exact = size <= effort.exact_size
    # Looking ahead is trying more tests than a trial of the same part would.
    looks_ahead = frame["writes"] and not is_exact and (depth == 0 or effort.everywhere)
    frame["width"] = n_tests if is_exact else effort.lookahead if looks_ahead else 1
    if size == 1 or (rules.is_labelled and part["is_solved"] and part["bound"] == 0):
        frame["best_test"], frame["best_cost"] = LEAF, 0.0
        return
    if depth > 0 and effort.open_sizes[0] <= size <= effort.open_sizes[1]:
        frame["best_test"] = OPEN
        return
    if looks_ahead and depth > 0:
        part["bound"] = 0.0  # the memo speaks of trials, which looking ahead can beat

    if rules.is_plain:
        _count(space, state, depth)
        frame["minority"] = largest_minority(state.ones[depth], size)
    if rules.is_even:
        _list_even_candidates(space, rules, state, depth, is_exact)
        return
    if rules.is_labelled:
        score_labelled(space, rules, state.entries, scratch, part, depth)
    elif rules.is_plain:
        if frame["width"] > 1:
            bound = bound_plain(space, rules, state.entries, scratch, part, state.ones[depth])
            part["bound"] = max(part["bound"], bound)
        if part["bound"] >= frame["budget"]:
            return
        score_plain(space, rules, state.entries, scratch, part, state.ones[depth])
    elif rules.most_outcomes <= _FEW_OUTCOMES:
        score_by_outcome(space, rules, state.entries, scratch, part)
    else:
        score_by_test(space, rules, state.entries, scratch, part)
    if rules.has_unknown:
        for above in range(depth):
            scratch.scores[state.frames[above]["test"]] = -np.inf
    _list_candidates(state, frame, n_tests, is_exact)


@subroutine(inline=True)
def _count(space: Space, state: State, depth: int) -> None:
    """Count the ones of the part, or of its sibling if that is smaller."""
    index, ones = state.frames[depth]["part"], state.ones[depth]
    counted = state.parts[index]
    sibling = state.parts[index + 1 - 2 * counted["outcome"]]
    subtracts = depth > 0 and sibling["size"] < counted["size"]
    start, size = counted["start"], counted["size"]
    if subtracts:
        start, size = sibling["start"], sibling["size"]
    count_ones(space.codes, state.entries.items[start : start + size], ones)
    if subtracts:
        above = state.ones[depth - 1]
        for test in range(len(ones)):
            ones[test] = above[test] - ones[test]


@subroutine(inline=True)
def _list_even_candidates(
    space: Space, rules: Rules, state: State, depth: int, is_exact: bool
) -> None:
    """With all else equal, a test's smaller side is its score and decides its bound."""
    frame, ones = state.frames[depth], state.ones[depth]
    part, minority = state.parts[frame["part"]], frame["minority"]
    size, unit = part["size"], rules.least_cost * rules.least_weight
    if minority == 0:
        frame["best_test"], frame["best_cost"] = LEAF, 0.0
        return
    least_side = 1 if frame["width"] > 1 else minority
    if rules.is_separable:
        part["bound"] = max(part["bound"], unit * least_even_questions(space.balanced, ones, size))
        if part["bound"] >= frame["budget"]:
            return
        for side in range(minority - 1, least_side - 1, -1):
            bound = unit * (size + questions_after(space.balanced, size, side, minority))
            if bound >= frame["budget"]:
                frame["floor"], least_side = bound, side + 1
                break
    end = frame["candidates_start"]
    for test in range(len(ones)):
        side = min(ones[test], size - ones[test])
        candidate = state.candidates[np.uint64(end)]
        candidate["score"], candidate["bound"], candidate["test"] = side, 0.0, test
        end += side >= least_side
        if frame["width"] == 1 and side == minority:
            break
    _keep_candidates(state, frame, end, is_exact)


@subroutine(inline=True)
def _list_candidates(state: State, frame: np.void, n_tests: int, is_exact: bool) -> None:
    scores, bounds, end = state.scratch.scores, state.scratch.bounds, frame["candidates_start"]
    best, bar = LEAF, -np.inf
    for test in range(n_tests):
        if scores[test] > bar:
            best, bar = test, scores[test] + _ROUNDING * abs(scores[test])
    if best == LEAF:
        frame["best_test"], frame["best_cost"] = LEAF, 0.0
        return
    if frame["width"] == 1:
        candidate = state.candidates[end]
        candidate["score"], candidate["bound"], candidate["test"] = scores[best], 0.0, best
        end += 1
    else:
        # A limited width must take the same tests under any budget.
        budget, floor = frame["budget"] if is_exact else np.inf, np.inf
        for test in range(n_tests):
            bound = bounds[test] if scores[test] > -np.inf else np.inf
            candidate = state.candidates[np.uint64(end)]
            candidate["score"], candidate["bound"], candidate["test"] = scores[test], bound, test
            end += bound < budget
            floor = min(floor, np.inf if bound < budget else bound)
        frame["floor"] = floor
    _keep_candidates(state, frame, end, is_exact)


@subroutine(inline=True)
def _keep_candidates(state: State, frame: np.void, end: int, is_exact: bool) -> None:
    if frame["writes"] and frame["width"] == 1 and not is_exact:  # it needs no trial
        frame["best_test"] = state.candidates[frame["candidates_start"]]["test"]
    else:
        frame["candidates_end"] = end


@subroutine(inline=True)
def take_candidate(space: Space, rules: Rules, effort: Effort, state: State, depth: int) -> bool:
    """Make the best candidate that could beat the budget the current one, if there is any."""
    frame, candidates = state.frames[depth], state.candidates
    start, known = frame["candidates_start"], state.parts[frame["part"]]["bound"]
    if known >= frame["budget"]:
        frame["floor"] = known
        return False
    while frame["candidates_end"] > start and frame["rank"] < frame["width"]:
        best = candidates[start]
        for other in candidates[start + 1 : frame["candidates_end"]]:
            if other["score"] >= best["score"] and (
                other["score"] > best["score"] or other["test"] < best["test"]
            ):
                best = other
        frame["test"], bound = best["test"], best["bound"]
        frame["candidates_end"] -= 1
        last = candidates[frame["candidates_end"]]
        best["score"], best["bound"], best["test"] = last["score"], last["bound"], last["test"]
        frame["rank"] += 1
        if depth == 0 and (frame["rank"] - 1) % effort.turns != effort.turn:
            continue
        if rules.is_even and rules.is_separable and frame["rank"] > 1:
            bound = _probe(space, rules, state, depth)
        if bound < frame["budget"]:
            return True
        frame["floor"] = min(frame["floor"], bound)
    return False


@subroutine(inline=True)
def _probe(space: Space, rules: Rules, state: State, depth: int) -> float:
    """Bound the current candidate by its children's own counts. Most go no further."""
    frame, items, ones = state.frames[depth], state.entries.items, state.ones[depth + 1]
    part, test, above = state.parts[frame["part"]], np.uint32(frame["test"]), state.ones[depth]
    size, start = part["size"], frame["entries_start"]
    end, rarer = start, 2 * above[test] <= size
    for item in items[part["start"] : part["start"] + size]:
        items[np.uint64(end)] = item
        end += space.codes[np.uint32(item), test] == rarer
    count_ones(space.codes, items[start:end], ones)
    questions = size + least_even_questions(space.balanced, ones, end - start)
    for other in range(len(ones)):
        ones[other] = above[other] - ones[other]
    questions += least_even_questions(space.balanced, ones, size - (end - start))
    state.registers[0]["work"] += 50 + size + len(ones) * (end - start + 32) // 32
    return rules.least_cost * rules.least_weight * questions
