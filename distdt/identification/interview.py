"""Going through a key with someone who may not know an answer, or may take one back."""

import numpy as np

from distdt.identification.cells import UNKNOWN
from distdt.identification.draft import Subproblem
from distdt.identification.fit import find_key
from distdt.identification.instance import Instance
from distdt.identification.key import Key, answers_to, descent

_REPLANNING_SECONDS = 1.0


class Interview:
    def __init__(self, key: Key) -> None:
        self._history = [(key, 0)]

    @property
    def question(self) -> str | None:
        """The test to ask about, or None when no other can rule an item out."""
        key, node = self._history[-1]
        test = key.tree.feature[node]
        return None if test < 0 else key.tree.schema.name(test)

    @property
    def choices(self) -> dict[str, int]:
        """The answers that fit an item, each with the node that it leads to."""
        key, node = self._history[-1]
        first = int(key.tree.first_child[node])
        children = range(first, first + key.tree.n_children[node])
        return {answer: child for child in children for answer in answers_to(key.tree, child)}

    @property
    def n_left(self) -> int:
        key, node = self._history[-1]
        return int(key.tree.n_rows[node])

    def items_left(self) -> list[str]:
        key, node = self._history[-1]
        return key.instance.items.take(key.items_under(node)).to_pylist()

    def answer(self, choice: str) -> None:
        self._history.append((self._history[-1][0], self.choices[choice]))

    def skip(self) -> None:
        """Start anew for the items that are left, without the current test."""
        key, node = self._history[-1]
        tree, instance, items = key.tree, key.instance, key.items_under(node)
        cells = instance.problem.cells.take(items)
        shares, asked = np.ones(len(items)), [tree.feature[node]]
        for step in descent(tree, node):
            test = tree.feature[tree.parent[step]]
            asked.append(test)
            if cells.has_unknown:
                is_unknown = cells.codes(np.array([test]))[:, 0] == UNKNOWN
                shares[is_unknown] *= len(tree.categories[step]) / cells.n_outcomes[test]
        problem = instance.problem.restrict(Subproblem(items, shares, np.array(asked), 0))
        rest = Instance(instance.items.take(items), instance.schema, problem)
        method = "greedy" if key.method == "greedy" else "refine"
        self._history.append((find_key(rest, method, _REPLANNING_SECONDS), 0))

    def undo(self) -> bool:
        """Take back the last answer or skip, if there is one."""
        if len(self._history) == 1:
            return False
        self._history.pop()
        return True
