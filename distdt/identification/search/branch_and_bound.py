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
from distdt.identification.search.bounds import least_nodes_cost
from distdt.identification.search.candidates import expand, take_candidate
from distdt.identification.search.memo import recall, remember
from distdt.identification.search.partition import describe, divide
from distdt.identification.search.stacks import (
    CHOOSING,
    FRESH,
    NO_TEST,
    TRYING,
    WRITING,
    Effort,
    Rules,
    Space,
    State,
)

# Why `advance` returned. A positive status names the array that must grow first.
DONE, PAUSED = -1, 0
STACKS = ("entries", "parts", "candidates", "frames", "nodes", "leaf_items")

_TIGHT_SIZE = 24  # an even part this small nearly meets its bound, so solving it can wait


@kernel(allocates=False)
def advance(space: Space, rules: Rules, effort: Effort, state: State, max_work: int) -> int:
    registers = state.registers[0]
    until_work = registers["work"] + max_work
    while registers["depth"] >= 0:
        depth = registers["depth"]
        frame = state.frames[depth]
        if frame["stage"] == FRESH:
            if registers["work"] >= until_work:
                return PAUSED
            short = _short_stack(space, rules, state, depth)
            if short:
                return short
            expand(space, rules, effort, state, depth)
        elif frame["stage"] == CHOOSING:
            if take_candidate(space, rules, effort, state, depth):
                frame["stage"] = TRYING
            else:
                _conclude(space, rules, state, depth)
            if registers["depth"] == depth and frame["stage"] != FRESH:
                _open_children(space, rules, state, depth)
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
def _open_children(space: Space, rules: Rules, state: State, depth: int) -> None:
    frame = state.frames[depth]
    part = state.parts[frame["part"]]
    if rules.is_labelled:
        frame["price"] = least_nodes_cost(rules, 1, depth)
    else:
        frame["price"] = space.costs[frame["test"]] * part["weight"]
    divide(space, rules, state, depth)
    n_children = frame["children_end"] - frame["children_start"]
    item_work = 16 * rules.is_weighted + (4 if rules.is_plain else 4 * n_children)
    state.registers[0]["work"] += 40 * n_children + item_work * part["size"]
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
    part, found = state.parts[frame["part"]], frame["best_test"] != NO_TEST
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
