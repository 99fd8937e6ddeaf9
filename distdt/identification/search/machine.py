"""Memoised branch and bound, as a loop that can stop and go on at any step.

OPT(S) is the least, over the tests that split S, of the node's price plus OPT of each child.
A frame has a budget. It solves a candidate's children one by one, each with what the bounds of
the others leave, and drops the candidate as soon as they reach the budget. It ends with either
the exact cost or a bound that is no less than the budget.

Limiting how many candidates a frame tries turns the same loop into rollouts, and into the greedy
rule. Of equally cheap trees the first in greedy order wins, whatever the memo holds, so the
result does not depend on how the work was shared out.

A frame that *writes* is a node of the result: it chooses its test in that way, and then has each
child write in turn, mostly from the memo.
"""

import numpy as np

from distdt.compiled import kernel, subroutine
from distdt.identification.plan import LEAF, OPEN
from distdt.identification.search.bounds import least_nodes_cost, questions_after
from distdt.identification.search.dividing import describe, divide
from distdt.identification.search.layout import (
    CHOOSING,
    FRESH,
    TRYING,
    WRITING,
    Effort,
    Rules,
    Space,
    State,
)
from distdt.identification.search.memo import recall, remember
from distdt.identification.search.scoring import (
    bound_plain,
    count_ones,
    largest_minority,
    least_even_questions,
    score_coded,
    score_labelled,
    score_plain,
)

# Why `advance` returned. A positive status names the array that must grow first.
DONE, PAUSED = -1, 0
STACKS = ("entries", "parts", "candidates", "frames", "nodes", "leaf_items")

_NO_TEST = -3
_TIGHT_SIZE = 24  # an even part this small nearly meets its bound, so solving it can wait


@kernel(allocates=False)
def advance(space: Space, rules: Rules, effort: Effort, state: State, until_work: int) -> int:
    registers = state.registers[0]
    while registers["depth"] >= 0:
        depth = registers["depth"]
        frame = state.frames[depth]
        if frame["stage"] == FRESH:
            if registers["work"] >= until_work:
                return PAUSED
            short = _short_stack(space, rules, state, depth)
            if short:
                return short
            _expand(space, rules, effort, state, depth)
        elif frame["stage"] == CHOOSING:
            if _take_candidate(space, rules, effort, state, depth):
                frame["stage"] = TRYING
            else:
                _conclude(space, rules, state, depth)
            if registers["depth"] == depth and frame["stage"] != FRESH:
                _open_children(space, rules, effort, state, depth)
        elif frame["stage"] == TRYING:
            _try(rules, state, depth)
        elif frame["next_child"] < frame["children_end"]:
            child = state.parts[frame["next_child"]]
            budget = child["bound"] + 2 * rules.tolerance if child["is_solved"] else np.inf
            _push(state, depth, frame["next_child"], budget, True)
            frame["next_child"] += 1
        else:
            registers["depth"] -= 1
    return DONE


@subroutine(inline=True)
def _short_stack(space: Space, rules: Rules, state: State, depth: int) -> int:
    """One more than the place in STACKS of an array that this frame could overflow, or 0."""
    frame, registers = state.frames[depth], state.registers[0]
    entries = state.parts[frame["part"]]["size"] * (rules.most_outcomes if rules.has_unknown else 1)
    leaf_items = registers["leaf_items"] + len(space.members)
    shortages = (
        frame["entries_start"] + entries > len(state.entries.items),
        frame["children_start"] + rules.most_outcomes > len(state.parts),
        frame["candidates_start"] + len(space.costs) > len(state.candidates),
        depth + 2 > len(state.frames),
        registers["nodes"] >= len(state.nodes),
        leaf_items > len(state.leaf_items),
    )
    for place in range(len(shortages)):
        if shortages[place]:
            return place + 1
    return 0


@subroutine(inline=True)
def _push(state: State, depth: int, part: int, budget: float, writes: bool) -> None:
    above, frame = state.frames[depth], state.frames[depth + 1]
    frame["part"], frame["stage"], frame["budget"], frame["writes"] = part, FRESH, budget, writes
    frame["minority"], frame["candidates_start"] = above["minority"], above["candidates_end"]
    frame["entries_start"], frame["children_start"] = above["entries_end"], above["children_end"]
    state.registers[0]["depth"] = depth + 1


@subroutine(inline=True)
def _expand(space: Space, rules: Rules, effort: Effort, state: State, depth: int) -> None:
    """List a fresh frame's candidates."""
    frame, registers, scratch = state.frames[depth], state.registers[0], state.scratch
    part, n_tests = state.parts[frame["part"]], len(space.costs)
    size = part["size"]
    frame["stage"], frame["rank"], frame["floor"] = CHOOSING, 0, np.inf
    frame["best_test"], frame["candidates_end"] = _NO_TEST, frame["candidates_start"]
    frame["work_before"] = registers["work"]
    registers["work"] += 50 + n_tests * (8 + size) // (8 if rules.is_plain else 1)
    if depth == 0:
        describe(space, rules, state, part, np.int64(0), size)

    is_exact = size <= effort.exact_size
    frame["looks_ahead"] = frame["writes"] and not is_exact and (depth == 0 or effort.everywhere)
    frame["width"] = n_tests if is_exact else effort.lookahead if frame["looks_ahead"] else 1
    if size == 1 or (rules.is_labelled and part["is_solved"] and part["bound"] == 0):
        frame["best_test"], frame["best_cost"] = LEAF, 0.0
        return
    if depth > 0 and effort.open_sizes[0] <= size <= effort.open_sizes[1]:
        frame["best_test"] = OPEN
        return
    if frame["looks_ahead"] and depth > 0:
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
            registers["work"] += n_tests * size // 2
        if part["bound"] >= frame["budget"]:
            return
        score_plain(space, rules, state.entries, scratch, part, state.ones[depth])
    else:
        score_coded(space, rules, state.entries, scratch, part)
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
    best = 0
    for test in range(n_tests):
        if scores[test] > scores[best]:
            best = test
    if scores[best] == -np.inf:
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
def _take_candidate(space: Space, rules: Rules, effort: Effort, state: State, depth: int) -> bool:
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


@subroutine(inline=True)
def _open_children(space: Space, rules: Rules, effort: Effort, state: State, depth: int) -> None:
    frame = state.frames[depth]
    part = state.parts[frame["part"]]
    state.registers[0]["work"] += 50 + 4 * part["size"]
    if rules.is_labelled:
        frame["price"] = least_nodes_cost(rules, 1, depth)
    else:
        frame["price"] = space.costs[frame["test"]] * part["weight"]
    divide(space, rules, state, depth)
    for child in state.parts[frame["children_start"] : frame["children_end"]]:
        describe(space, rules, state, child, depth + 1, frame["minority"])
        if not child["is_solved"]:
            recall(state.memo, child)


@subroutine(inline=True)
def _try(rules: Rules, state: State, depth: int) -> None:
    """Drop the current candidate, accept it, or start on a child, as a rule the smallest."""
    frame, parts = state.frames[depth], state.parts
    total, chosen = frame["price"], -1
    for index in range(frame["children_start"], frame["children_end"]):
        child = parts[index]
        total += child["bound"]
        if not child["is_solved"] and (chosen < 0 or child["size"] < parts[chosen]["size"]):
            chosen = index
    if rules.is_even and chosen >= 0 and parts[chosen]["size"] <= _TIGHT_SIZE:
        sibling = 2 * frame["children_start"] + 1 - chosen
        chosen = chosen if parts[sibling]["is_solved"] else sibling
    if total >= frame["budget"]:
        frame["stage"], frame["floor"] = CHOOSING, min(frame["floor"], total)
    elif chosen < 0:
        frame["stage"], frame["budget"] = CHOOSING, total - rules.tolerance
        frame["best_cost"], frame["best_test"] = total, frame["test"]
        frame["best_rank"] = frame["rank"]
    else:
        # The margin keeps rounding from leaving a failed child's candidate under the budget.
        spare = frame["budget"] - total + rules.tolerance / 64
        _push(state, depth, chosen, parts[chosen]["bound"] + spare, False)


@subroutine(inline=True)
def _conclude(space: Space, rules: Rules, state: State, depth: int) -> None:
    """End the choosing: report a trial to its parent, or write the node."""
    frame, registers = state.frames[depth], state.registers[0]
    part, found = state.parts[frame["part"]], frame["best_test"] != _NO_TEST
    if not frame["writes"]:
        part["bound"], part["is_solved"] = frame["best_cost"] if found else frame["floor"], found
        work = np.float64(registers["work"] - frame["work_before"])
        registers["remembered"] += remember(state.memo, part, work)
        registers["depth"] -= 1
    elif found:
        frame["test"], frame["stage"] = frame["best_test"], WRITING
        frame["next_child"] = frame["children_start"]
        _write(space, rules, state, depth)
        registers["depth"] -= frame["test"] < 0
    elif depth == 0:
        registers["depth"] = -1
    else:  # costs within the tolerance of each other have added up to more than it
        frame["stage"], frame["budget"] = FRESH, np.inf


@subroutine(inline=True)
def _write(space: Space, rules: Rules, state: State, depth: int) -> None:
    frame, registers = state.frames[depth], state.registers[0]
    part, size = state.parts[frame["part"]], 0
    for place in range(part["start"], part["start"] + part["size"]):
        item = state.entries.items[place]
        first, end = space.member_starts[item], space.member_starts[item + 1]
        size += end - first
        if frame["test"] < 0:
            share = state.entries.shares[place] if rules.has_unknown else 1.0
            for member in space.members[first:end]:
                state.leaf_items[registers["leaf_items"]] = member
                state.leaf_shares[registers["leaf_items"]] = share
                registers["leaf_items"] += 1
    node = state.nodes[registers["nodes"]]
    node[0], node[1], node[2], node[3] = frame["test"], part["outcome"], depth, size
    registers["nodes"] += 1
