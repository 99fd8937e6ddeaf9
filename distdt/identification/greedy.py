"""The greedy tree, by the quickest kernel that the table allows, with subtrees on workers."""

import numpy as np

from distdt.engine import SERIAL, Engine
from distdt.identification.cells import Packed, Sparse
from distdt.identification.draft import OPEN, Draft, Subproblem, is_uniform
from distdt.identification.packed import grow_packed
from distdt.identification.problem import Problem
from distdt.identification.search import Effort, refuse_many_copies, search
from distdt.identification.sparse import grow_sparse

_SHARED_CELLS = 2**19  # a smaller table is done before workers could help


def grow_greedy(problem: Problem, engine: Engine = SERIAL) -> Draft:
    """The tree is the same for any engine: a node's test depends on its items alone."""
    cells = problem.cells
    if engine.workers == 1 or len(cells) * cells.n_tests < _SHARED_CELLS:
        draft = _grow(problem)
    else:
        # Subtrees far smaller than a worker's due are not worth sending.
        largest = len(cells) // (4 * engine.workers)
        draft = _grow(problem, (max(largest // 16, 2), largest))
        nodes = np.flatnonzero(draft.test == OPEN).tolist()
        tasks = (draft.subproblem(node, has_unknown=cells.has_unknown) for node in nodes)
        subtrees = engine.map(_grow_subtree, tasks, shared=(problem,))
        draft = draft.graft(dict(zip(nodes, subtrees, strict=True)))
    refuse_many_copies(len(draft.items) - len(cells))
    return draft


def _grow_subtree(problem: Problem, subproblem: Subproblem) -> Draft:
    return _grow(problem.restrict(subproblem)).within(subproblem)


def _grow(problem: Problem, open_sizes: tuple[int, int] = (0, 0)) -> Draft:
    cells = problem.cells
    if problem.labelling is None and is_uniform(problem.item_weights):
        if isinstance(cells, Packed):
            return grow_packed(cells, problem.test_costs, open_sizes)
        if isinstance(cells, Sparse):
            return grow_sparse(cells, problem.test_costs, open_sizes)
    draft = search(problem, Effort(open_sizes=open_sizes)).draft
    assert draft is not None
    return draft
