"""The numbers that a tree is built from, free of names."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distdt.identification.cells import Cells
from distdt.identification.draft import Draft, Subproblem


class Labelling(NamedTuple):
    """Makes a problem one of ConDT: stop at items of one label, and pay by the node."""

    labels: np.ndarray  # int32 for each item
    node_price: float  # of an inner node at the root
    depth_price: float  # what each level further down adds to that


@dataclass(frozen=True, eq=False)
class Problem:
    """An inner node's *price* is its test's cost times the weight that reaches it.

    A tree's *cost* is the sum of its prices.
    """

    cells: Cells
    test_costs: np.ndarray  # float64, from 0
    item_weights: np.ndarray  # float64, above 0
    labelling: Labelling | None = None

    def restrict(self, subproblem: Subproblem) -> "Problem":
        """The problem that is left at a node, with its items numbered from 0."""
        cells = self.cells.take(subproblem.items)
        if len(subproblem.asked):
            cells = cells.zero_tests(subproblem.asked)
        labelling = self.labelling
        if labelling is not None:
            labels, node_price, depth_price = labelling
            node_price += depth_price * subproblem.depth
            labelling = Labelling(labels[subproblem.items], node_price, depth_price)
        weights = self.item_weights[subproblem.items] * subproblem.shares
        return Problem(cells, self.test_costs, weights, labelling)

    def subtree_costs(self, draft: Draft) -> np.ndarray:
        """The cost of the subtree under each node."""
        if self.labelling is None:
            prices = draft.weights(self.item_weights) * self.test_costs[draft.test]
        else:
            prices = self.labelling.node_price + self.labelling.depth_price * draft.depth
        return draft.subtree_sums(np.where(draft.is_leaf, 0.0, prices))
