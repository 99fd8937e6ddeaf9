"""A key: an identification tree with its instance, its cost and a certificate."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import log
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.errors import InputError
from distdt.identification.cells import Coded
from distdt.identification.draft import is_uniform
from distdt.identification.instance import Instance
from distdt.locations import Location
from distdt.tree import Ragged, Tree

if TYPE_CHECKING:
    from distdt.runs import Run, RunWriter

METHODS = ("greedy", "refine", "optimal")

Item = str | int  # a name, or a row's place from 0

_MAX_PAIRED_ITEMS = 10_000


class Step(NamedTuple):
    test: str
    answer: str  # several are joined by " or "


@dataclass(frozen=True, eq=False, repr=False)
class Key:
    instance: Instance
    tree: Tree
    method: str
    cost: float  # over all items, weight x expected cost of its questions
    lower_bound: float  # no tree for the instance costs less
    worst_cost: float  # of the dearest path
    seconds: float

    def __repr__(self) -> str:
        verdict = "optimal" if self.optimal else f"at most {100 * self.gap:.3g}% above the optimum"
        return f"<Key: {len(self.instance.items):,} items, cost {self.cost:,.12g}, {verdict}>"

    def _repr_svg_(self) -> str:
        from distdt.drawing import notebook_svg

        return notebook_svg(self.tree)

    @property
    def optimal(self) -> bool:
        """Whether the tree is proven to be the cheapest."""
        return self.cost == self.lower_bound

    @property
    def gap(self) -> float:
        """How far the cost is above the lower bound, as a fraction of that."""
        if self.optimal:
            return 0.0
        return self.cost / self.lower_bound - 1 if self.lower_bound else np.inf

    @property
    def mean_cost(self) -> float:
        """Of one identification, with items drawn by weight. With unit costs, the questions."""
        return self.cost / float(self.instance.problem.item_weights.sum())

    @property
    def guarantee(self) -> float | None:
        """ln n + 1, the most that cost / optimum can be, where the paper proves it; else None."""
        n_items = len(self.instance.items)
        is_covered = self.method in METHODS and self._is_plain and self.tree.n_leaves == n_items
        return log(n_items) + 1 if is_covered else None

    @cached_property
    def test_uses(self) -> np.ndarray:
        """How many nodes ask each test."""
        return np.bincount(self.tree.feature + 1, minlength=len(self.tree.schema) + 1)[1:]

    @cached_property
    def unused_tests(self) -> list[str]:
        return self.tree.schema.names.filter(self.test_uses == 0).to_pylist()

    @cached_property
    def groups(self) -> list[list[str]]:
        """The sets of items that share a leaf, since the answers on the way fit them all."""
        held = self._leaf_items
        leaves = np.flatnonzero(held.lengths > 1).tolist()
        distinct = dict.fromkeys(tuple(held[leaf]) for leaf in leaves)
        return [self.instance.items.take(list(group)).to_pylist() for group in distinct]

    def items_under(self, node: int) -> np.ndarray:
        """The rows of the items that are still possible at a node, ascending."""
        tree, held = self.tree, self._leaf_items
        first, end, levels = node, node + 1, []
        while first < end:
            levels.append(held.values[held.starts[first] : held.starts[end]])
            first = tree.first_child[first]
            end = tree.first_child[end - 1] + tree.n_children[end - 1]
        return np.unique(np.concatenate(levels))

    def paths(self, item: Item) -> list[list[Step]]:
        """Every way to an item: one, unless it has unknown cells or its name is repeated."""
        leaves = (leaf for place in self._places(item) for leaf in self._item_leaves[place])
        return [[self._step(node) for node in descent(self.tree, leaf)] for leaf in leaves]

    def path(self, item: Item) -> list[Step]:
        """The longest way to an item."""
        return max(self.paths(item), key=len)

    def path_table(self) -> pa.Table:
        """One row for each item and leaf: `item`, `questions`, `cost` and `path`."""
        tree, leaves = self.tree, self._item_leaves.values
        texts, costs = [""], [0.0]
        for node, parent in enumerate(tree.parent[1:].tolist(), 1):
            texts.append(f"{texts[parent]}; {' = '.join(self._step(node))}".removeprefix("; "))
            costs.append(costs[parent] + self.instance.problem.test_costs[tree.feature[parent]])
        columns = {
            "item": self.instance.items.take(self._item_leaves.owners),
            "questions": tree.depth[leaves],
            "cost": np.array(costs)[leaves],
            "path": pa.array([texts[leaf] for leaf in leaves], pa.large_string()),
        }
        return pa.table(columns)

    def pair_cost(self, first: Item, second: Item) -> Fraction:
        """What the paper's proof charges two items: c (1/a + 1/b) at the node that parts them."""
        self._require_plain()
        places = [self._places(item) for item in (first, second)]
        if len(places[0]) + len(places[1]) > 2:
            raise InputError("A repeated name stands for several items; give the row's number.")
        descents = (descent(self.tree, self._item_leaves[place][0]) for [place] in places)
        for node, other in zip(*descents, strict=False):
            if node != other:
                return self._charge(self.tree.parent[node])
        return Fraction(0)

    def pair_costs(self) -> np.ndarray:
        """Every pair cost, as a symmetric matrix. Those above the diagonal sum to the cost."""
        self._require_plain()
        tree, held, n_items = self.tree, self._leaf_items, len(self.instance.items)
        if n_items > _MAX_PAIRED_ITEMS:
            raise InputError(f"The matrix is for up to {_MAX_PAIRED_ITEMS:,} items; use pair_cost.")
        matrix = np.zeros((n_items, n_items))
        under = [held[node] for node in range(len(tree))]
        for node in np.flatnonzero(~tree.is_leaf)[::-1]:
            left, right = under[tree.first_child[node]], under[tree.first_child[node] + 1]
            matrix[np.ix_(left, right)] = float(self._charge(node))
            under[node] = np.concatenate((left, right))
        return matrix + matrix.T

    def metrics(self) -> dict[str, Any]:
        """The row of metrics.parquet."""
        return {
            "method": self.method,
            "items": len(self.instance.items),
            "tests": len(self.instance.schema),
            "nodes": len(self.tree),
            "depth": self.tree.height,
            "cost": self.cost,
            "lower_bound": self.lower_bound,
            "gap": self.gap,
            "optimal": self.optimal,
            "mean_cost": self.mean_cost,
            "worst_cost": self.worst_cost,
            "seconds": self.seconds,
        }

    def save(self, location: Location, *, overwrite: bool = False) -> None:
        """Store the key as a run, for `distdt.load` and the command line."""
        from distdt.runs import RunWriter

        options = {"method": self.method}
        with RunWriter(location, kind="identify", options=options, overwrite=overwrite) as run:
            self.store(run)

    def store(self, run: "RunWriter") -> None:
        from distdt.identification.storing import write_instance

        write_instance(run, self.instance)
        run.write_tree(self.tree)
        run.write_metrics([self.metrics()])

    @classmethod
    def from_run(cls, run: "Run", name: str | None = None) -> "Key":
        """A key that `identify` or `reduce` stored; `name` chooses among the run's trees."""
        from distdt.identification.storing import stored_instance

        instance, tree = stored_instance(run), run.tree(name)
        sizes = len(instance.items), len(instance.schema)
        if tree.items is None or (len(tree.labels), len(tree.schema)) != sizes:
            raise run.damaged("its tree is not one of its items and tests")
        [row] = (row for row in run.metrics.to_pylist() if row.get("tree") == name)
        figures = "method", "cost", "lower_bound", "worst_cost", "seconds"
        return cls(instance, tree, *map(row.get, figures))

    @property
    def _leaf_items(self) -> Ragged:
        assert self.tree.items is not None
        return self.tree.items

    @property
    def _is_plain(self) -> bool:
        problem = self.instance.problem
        return not isinstance(problem.cells, Coded) and is_uniform(problem.item_weights)

    def _require_plain(self) -> None:
        if not self._is_plain or (self.tree.n_children == 1).any():
            raise InputError("Pair costs need two-way splits, no unknown cells and equal weights.")

    def _charge(self, node: int) -> Fraction:
        tree, problem = self.tree, self.instance.problem
        left, right = tree.n_rows[tree.first_child[node] :][:2].tolist()
        price = Fraction(problem.test_costs[tree.feature[node]]) * Fraction(problem.item_weights[0])
        return price * Fraction(left + right, left * right)

    @cached_property
    def _places_by_name(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.instance.items.to_pylist()):
            places.setdefault(name, []).append(place)
        return places

    def _places(self, item: Item) -> list[int]:
        if isinstance(item, str) and item in self._places_by_name:
            return self._places_by_name[item]
        if isinstance(item, int | np.integer) and 0 <= item < len(self.instance.items):
            return [int(item)]
        raise InputError(f"There is no item {item!r}.")

    @cached_property
    def _item_leaves(self) -> Ragged:
        held = self._leaf_items
        lengths = np.bincount(held.values, minlength=len(self.instance.items))
        return Ragged.from_lengths(lengths, held.owners[np.argsort(held.values, kind="stable")])

    def _step(self, node: int) -> Step:
        tree = self.tree
        test = tree.schema.name(tree.feature[tree.parent[node]])
        return Step(test, " or ".join(answers_to(tree, node)))


def descent(tree: Tree, node: int) -> list[int]:
    """The nodes from below the root down to this one."""
    nodes = []
    while node > 0:
        nodes.append(node)
        node = tree.parent[node]
    return nodes[::-1]


def answers_to(tree: Tree, node: int) -> list[str]:
    """The outcomes of its parent's test that lead to a node."""
    outcomes = tree.schema.values(tree.feature[tree.parent[node]])
    return [outcomes[code].as_py() for code in tree.categories[node]]
