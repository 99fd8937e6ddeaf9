"""One rule for each leaf. Every row meets exactly one, and it gives the row's prediction."""

from collections.abc import Iterator

from distdt.drawing.conditions import merged_conditions
from distdt.drawing.outline import Outline
from distdt.drawing.wording import Wording


def rule_lines(outline: Outline) -> Iterator[str]:
    wording = Wording(outline)
    if not outline.children[0]:
        yield f"ALWAYS {wording.outcome(0)}"
    # A clause for each column tested on the path to the node, and how to undo each step of it.
    clauses: dict[int, str] = {}
    undo: list[tuple[int, str | None]] = []
    for node, feature, condition in merged_conditions(outline):
        while len(undo) >= outline.depth[node]:
            undone, earlier = undo.pop()
            if earlier is None:
                del clauses[undone]
            else:
                clauses[undone] = earlier
        undo.append((feature, clauses.get(feature)))
        clauses[feature] = wording.clause(feature, condition)
        if not outline.children[node]:
            yield f"IF {' AND '.join(clauses.values())} THEN {wording.outcome(node)}"
