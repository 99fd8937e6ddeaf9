"""An indented tree, and a numbered identification key."""

from collections import deque
from collections.abc import Iterator

from distdt.drawing.outline import Outline
from distdt.drawing.wording import WHOLE, Limits, Wording

# A deeper subtree starts again at the margin, or a chain's drawing would grow with its square.
_LEVELS = 24
_LEADER_WIDTH = 24


def text_lines(outline: Outline, limits: Limits = WHOLE) -> Iterator[str]:
    wording, children = Wording(outline, limits), outline.children
    yield wording.size(0) if children[0] else wording.outcome(0)
    tops = deque([0])
    while tops:
        top = tops.popleft()
        if top:
            yield f"\n[node {top}]"
        last_level = outline.depth[top] + _LEVELS
        stack = [(child, "") for child in reversed(children[top])]
        while stack:
            node, indent = stack.pop()
            is_last = node == children[outline.parent[node]].stop - 1
            line = f"{indent}{'└─' if is_last else '├─'} {wording.condition(node)}"
            if not children[node]:
                yield f"{line} → {wording.outcome(node)}"
            elif outline.depth[node] == last_level:
                yield f"{line} → see [node {node}]"
                tops.append(node)
            else:
                yield line
                indent += "   " if is_last else "│  "
                stack += [(child, indent) for child in reversed(children[node])]


def key_lines(outline: Outline) -> Iterator[str]:
    """Numbered questions. Each answer leads to a name or to a later number."""
    wording = Wording(outline)
    questions = [node for node in outline.preorder() if outline.children[node]]
    if not questions:
        yield wording.outcome(0)
    numbers = {node: number for number, node in enumerate(questions, 1)}
    margin = len(str(len(questions))) + 1
    for node, number in numbers.items():
        gap, origin = ("\n", f"  (from {numbers[outline.parent[node]]})") if node else ("", "")
        yield f"{gap}{f'{number}.':<{margin}} {wording.question(node)}{origin}"
        for child in outline.children[node]:
            answer = f"{wording.answer(child).removeprefix('= ')} ".ljust(_LEADER_WIDTH, ".")
            lead = f"go to {numbers[child]}" if child in numbers else wording.outcome(child)
            yield f"{'':{margin}}   {answer}... {lead}"
