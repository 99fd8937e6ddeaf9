"""Why a column cannot be read, and one message with the options that settle every such column."""

from collections.abc import Callable, Mapping, Sequence

from distdt.errors import InputError
from distdt.text import quoted, visible

_MOST_STRAYS = 12  # in one column; more are no slips, and the column is better left out
_LONGEST_STRAY = 1000
_COLUMNS_EXPLAINED = 20


class ColumnError(Exception):
    def __init__(self, cells: Sequence[str], problem: str) -> None:
        self.cells, self.problem = cells, problem


class StraysError(ColumnError):
    """A few cells are unlike the others."""

    def __init__(self, cells: Sequence[str], expected: str) -> None:
        super().__init__(cells, f"is not {expected}")

    @property
    def can_be_typed(self) -> bool:
        is_plain = all(len(it) <= _LONGEST_STRAY and visible(it) == it for it in self.cells)
        return is_plain and len(self.cells) <= _MOST_STRAYS


class DoubtError(ColumnError):
    """The cells can be read in several ways, each chosen by one value of an option."""

    def __init__(self, cells: Sequence[str], problem: str, option: str, values: list[str]) -> None:
        super().__init__(cells, problem)
        self.option, self.values = option, values


def refusal(
    faults: Mapping[str, ColumnError],
    first_of: Callable[[str, Sequence[str]], tuple[str, str]],
    *,
    can_drop: bool,
) -> InputError:
    """`first_of` says where a column first holds any of some cells, and gives that cell."""
    lines: list[str] = []
    remedies, asked = [], set()
    for name, fault in faults.items():
        advice = ""
        if isinstance(fault, DoubtError) and fault.option not in asked:
            asked.add(fault.option)
            advice = f" Pass {' or '.join(option(fault.option, it) for it in fault.values)}."
        elif isinstance(fault, StraysError) and fault.can_be_typed:
            remedies += [option("--missing", f"{name}={cell}") for cell in fault.cells]
        elif isinstance(fault, StraysError) and can_drop:
            remedies.append(option("--drop", name))
        elif isinstance(fault, StraysError):
            advice = " Write the column as it was in training."
        if len(lines) < _COLUMNS_EXPLAINED or advice:
            place, cell = first_of(name, fault.cells)
            lines.append(f"Column {quoted(name)}, {place}: {quoted(cell)} {fault.problem}.{advice}")
    if remedies:
        keeping = " If a column holds categories, name it with --categorical." if can_drop else ""
        lines.append(f"Mend those cells if you can.{keeping} To go on without them, add:")
        lines.append(f"  {' '.join(remedies)}")
    return InputError("\n".join(lines))


def option(flag: str, value: str) -> str:
    """As a shell takes it."""
    return flag + " '" + value.replace("'", "'\"'\"'") + "'"
