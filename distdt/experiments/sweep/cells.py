"""What each kind of grid must supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from distdt.data.reading import ReadOptions
from distdt.runs.manifest import digest
from distdt.tree import Tree

Row = dict[str, Any]


class Grown(NamedTuple):
    tree: Tree
    row: Row  # its measurements
    description: Any = None  # of its model


@dataclass(frozen=True)
class Source:
    """An input. It is read once, however many cells use it; the result has a `fingerprint()`."""

    name: str
    description: dict[str, Any]  # two sources of one name must agree in this
    load: Callable[[], Any] = field(compare=False)
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True, eq=False)
class Cell(ABC):
    source: str | None  # its name; None if the cell makes its own input

    @property
    @abstractmethod
    def columns(self) -> Row:
        """What tells this cell from the others, as columns of metrics.parquet."""

    @abstractmethod
    def run(self, source: Any, reference: Tree | None) -> Grown:
        """`reference` is the reference cell's tree."""

    @property
    def reference(self) -> "Cell | None":
        """The cell whose tree this one is compared with."""
        return None

    def memory(self, source: Any) -> int:
        """The peak bytes, if they can be far more than the source's."""
        return 0

    @property
    def identity(self) -> Any:
        """As JSON, everything but the source's content that decides the result."""
        return self.columns

    @cached_property
    def key(self) -> str:
        """Equal for cells that would do the same work."""
        return digest(self.identity)
