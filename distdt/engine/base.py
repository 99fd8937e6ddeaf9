"""What every engine offers: an ordered, lazy map of one function over many tasks.

Vocabulary: a *worker* runs one *task* at a time; an *outcome* is a task's result or its error;
a *queue* holds the unfinished tasks of one map.
"""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

Result = TypeVar("Result")

# An ordered map runs this many tasks a worker past a slow one, which bounds the results it holds.
LOOKAHEAD = 16

SMALL_MEMORY = 2**26  # bytes that any worker can spare for a task


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """The result of a task, or the error that ended it."""

    value: Result | None = None
    error: Exception | None = None

    def result(self) -> Result:
        if self.error is not None:
            raise self.error
        return cast(Result, self.value)


def attempt(function: Callable[..., Result], *arguments: Any) -> Outcome[Result]:
    try:
        return Outcome(function(*arguments))
    except Exception as error:
        return Outcome(error=error)


@dataclass(frozen=True)
class Work:
    """What the tasks of one map have in common; `Engine.map` explains the fields."""

    function: Callable[..., Any]
    shared: tuple[Any, ...]
    memory: int
    keys: Sequence[Hashable] | None


class TaskQueue(Protocol):
    def has_room(self) -> bool:
        """Whether another task should be added now."""

    def add(self, index: int, task: Any) -> None: ...

    def take(self) -> tuple[int, Outcome[Any]]:
        """Wait until any task has ended, and remove it."""

    def close(self) -> None:
        """Drop the tasks that have not started."""


class Engine(ABC):
    """Runs tasks side by side. Use it from one thread; a task that needs one uses `SERIAL`."""

    shares_memory: bool
    """Whether tasks run in this process, so that they see and may write the caller's arrays."""

    @property
    @abstractmethod
    def workers(self) -> int:
        """How many tasks can run at once. On a cluster this changes with time."""

    def usage(self) -> dict[str, Any]:
        """What it has done so far, for a run's `execution`."""
        return {"engine": "local", "workers": self.workers}

    def __deepcopy__(self, _: object) -> "Engine":
        return self  # so that clones of an estimator share it

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers cannot be pickled, so a copy is the serial engine."""
        return pkgutil.resolve_name, ("distdt.engine:SERIAL",)

    @abstractmethod
    def _run(
        self, work: Work, tasks: Iterable[Any], *, ordered: bool
    ) -> Generator[tuple[int, Outcome[Any]], None, None]:
        """Yield the position and outcome of every task."""

    def map(
        self,
        function: Callable[..., Result],
        tasks: Iterable[Any],
        *,
        shared: Iterable[Any] = (),
        memory: int = 0,
        keys: Iterable[Hashable] | None = None,
    ) -> Iterator[Result]:
        """Yield `function(*shared, task)` for each task, in order, raising the first error.

        function: defined at module level, and safe to run twice, as it is after a worker's loss.
        shared: values sent to each machine once. They must not change while the engine is open,
            and their arrays may arrive read-only. Tasks and results arrive as they were sent.
        memory: the most bytes that one task needs; it limits how many run on a machine at once.
        keys: one for each task. Equal keys go to the same process, in this map and later ones,
            until a lost or added worker makes them move.
        """
        work = Work(function, tuple(shared), memory, None if keys is None else list(keys))
        with closing(self._run(work, tasks, ordered=True)) as outcomes:
            for _, outcome in outcomes:
                yield outcome.result()

    def outcomes(
        self,
        function: Callable[..., Result],
        tasks: Iterable[Any],
        *,
        shared: Iterable[Any] = (),
        memory: int = 0,
    ) -> Iterator[tuple[int, Outcome[Result]]]:
        """Yield each task's position and outcome as it ends; a failed task stops no other."""
        return self._run(Work(function, tuple(shared), memory, None), tasks, ordered=False)


class PooledEngine(Engine):
    """An engine that keeps a queue of tasks under way on its workers."""

    @abstractmethod
    def _queue(self, work: Work) -> TaskQueue: ...

    def _run(
        self, work: Work, tasks: Iterable[Any], *, ordered: bool
    ) -> Generator[tuple[int, Outcome[Any]], None, None]:
        numbered = enumerate(tasks)
        ended: dict[int, Outcome[Any]] = {}
        added = yielded = 0
        with closing(self._queue(work)) as queue:
            while True:
                # Refill before yielding, so that the workers are busy while the caller is.
                while added - yielded < LOOKAHEAD * self.workers and queue.has_room():
                    if (entry := next(numbered, None)) is None:
                        break
                    queue.add(*entry)
                    added += 1
                if added == yielded:
                    return
                due = yielded if ordered else next(iter(ended), -1)
                if due in ended:
                    yielded += 1
                    yield due, ended.pop(due)
                else:
                    index, outcome = queue.take()
                    ended[index] = outcome
