"""What the search reads, and the stacks that it works on.

A *part* is a set of items, held as adjacent *entries*. A *frame* is the work on one part: it tries
*candidate* tests in greedy order, and the parts that the current one makes are its children.
Frame d is at depth d. Each frame's entries, children and candidates lie above its parent's.
"""

from typing import NamedTuple

import numpy as np

# The stages of a frame.
FRESH, CHOOSING, TRYING, WRITING = range(4)

NO_TEST = -3  # in place of a frame's best test

PART = np.dtype(
    [
        ("start", np.int64),
        ("size", np.int64),
        ("weight", np.float64),
        ("digest", np.uint64),  # with `check`, a 128-bit hash
        ("check", np.uint64),
        ("bound", np.float64),  # no tree for this part costs less
        ("outcome", np.int32),
        ("is_solved", np.bool_),  # some tree costs `bound`
    ],
    align=True,
)

CANDIDATE = np.dtype([("score", np.float64), ("bound", np.float64), ("test", np.int64)])

BLOCK = np.dtype(
    [
        ("first", np.int64),  # places in a part
        ("end", np.int64),
        ("layer", np.float64),  # what each question that parts its items is sure to cost
        ("level", np.float64),  # with `opened`, a stack for finding them
        ("opened", np.int64),
    ]
)

FRAME = np.dtype(
    [
        ("part", np.int64),
        ("stage", np.int64),
        ("budget", np.float64),  # only a cheaper tree is of use
        ("floor", np.float64),  # the least bound of the candidates that failed
        ("best_cost", np.float64),
        ("best_test", np.int64),
        ("best_rank", np.int64),
        ("rank", np.int64),  # how many candidates have been taken
        ("width", np.int64),  # how many may be
        ("test", np.int64),  # the current candidate
        ("price", np.float64),
        ("minority", np.int64),  # no test has a larger smaller side, here or below
        ("candidates_start", np.int64),
        ("candidates_end", np.int64),
        ("entries_start", np.int64),  # of its children
        ("entries_end", np.int64),
        ("children_start", np.int64),
        ("children_end", np.int64),
        ("next_child", np.int64),  # to write
        ("work_before", np.int64),
        ("writes", np.bool_),  # it is a node of the result, and not a trial
    ],
    align=True,
)

REGISTERS = np.dtype(
    [
        ("depth", np.int64),
        ("work", np.int64),  # roughly nanoseconds, but the same on every machine
        ("remembered", np.int64),
        ("nodes", np.int64),  # written so far
        ("leaf_items", np.int64),
    ]
)


class Rules(NamedTuple):
    """The kind of problem."""

    is_plain: bool
    has_unknown: bool
    is_weighted: bool  # weights differ, at least once unknown cells have shared them out
    is_even: bool  # plain, unlabelled, and with equal costs and equal weights
    is_labelled: bool
    is_layered: bool  # costs differ, and the entries carry gaps
    is_separable: bool  # every leaf of every tree has one item
    most_outcomes: int
    least_cost: float
    least_weight: float
    node_price: float
    depth_price: float
    tolerance: float  # costs this close are equal


class Effort(NamedTuple):
    """How widely to search. The default is the greedy rule: one candidate everywhere."""

    exact_size: int = 0  # a part of up to this many items tries every test
    lookahead: int = 1  # how many tests the root tries, however large it is
    everywhere: bool = False  # every node of the result looks ahead as the root does
    turn: int = 0  # the root tries only the ranks that leave this remainder...
    turns: int = 1  # ...on division by this
    open_sizes: tuple[int, int] = (0, 0)  # nodes of these sizes are left OPEN


class Space(NamedTuple):
    """A problem laid out for the search, with equal rows merged. Never written."""

    codes: np.ndarray  # (items, tests) CODE
    costs: np.ndarray  # float64
    n_outcomes: np.ndarray  # int32
    weights: np.ndarray  # float64
    w_log_w: np.ndarray  # float64, of the weights, in base 2
    labels: np.ndarray  # int32, ascending
    member_starts: np.ndarray  # the problem's items that each item stands for
    members: np.ndarray
    zobrist: np.ndarray  # (items or tests, 2) random uint64, for Zobrist hashing
    balanced: np.ndarray  # float64 least number of questions for k items, in total
    x_log_x: np.ndarray  # float64 k log2 k


class Entries(NamedTuple):
    items: np.ndarray  # int32
    gaps: np.ndarray  # float64 least cost of a test that parts this item from the one before
    shares: np.ndarray  # float64; with unknown cells only
    path_hashes: np.ndarray  # uint64, of the unknown cells that the item has passed; likewise


class Scratch(NamedTuple):
    scores: np.ndarray  # float64 for each test; -inf if it rules nothing out
    bounds: np.ndarray  # float64 for each test
    tallies: np.ndarray  # (4, tests or outcomes + 1) int32
    sums: np.ndarray  # (3, items + 1, tests or outcomes + 1) float64
    blocks: np.ndarray  # BLOCK for each item


class State(NamedTuple):
    registers: np.ndarray  # one REGISTERS
    entries: Entries
    parts: np.ndarray
    candidates: np.ndarray
    frames: np.ndarray
    ones: np.ndarray  # (frames, tests) int32 items that are 1, in a plain problem
    memo: np.ndarray
    scratch: Scratch
    nodes: np.ndarray  # (nodes, 4) int32 test, outcome, depth and size of the result
    leaf_items: np.ndarray  # int32
    leaf_shares: np.ndarray  # float64
