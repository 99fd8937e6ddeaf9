"""Engines inside this process: the calling thread alone, or a pool of threads."""

import threading
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

from distdt.engine.base import (
    SMALL_MEMORY,
    Engine,
    Outcome,
    PooledEngine,
    Result,
    TaskQueue,
    Work,
    attempt,
)
from distdt.interrupts import cancelled_by


class SerialEngine(Engine):
    """Runs each task in the calling thread, when its result is asked for."""

    shares_memory = True

    @property
    def workers(self) -> int:
        return 1

    def map(
        self,
        function: Callable[..., Result],
        tasks: Iterable[Any],
        *,
        shared: Iterable[Any] = (),
        memory: int = 0,
        keys: Iterable[Hashable] | None = None,
    ) -> Iterator[Result]:
        # Wrapping each result in an outcome is a visible part of a small fit.
        yield from map(partial(function, *shared), tasks)

    def _run(
        self, work: Work, tasks: Iterable[Any], *, ordered: bool
    ) -> Generator[tuple[int, Outcome[Any]], None, None]:
        for index, task in enumerate(tasks):
            yield index, attempt(work.function, *work.shared, task)


SERIAL = SerialEngine()


class ThreadEngine(PooledEngine):
    """Runs tasks on threads, which is parallel as far as they are `nogil` kernels."""

    shares_memory = True

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor = ThreadPoolExecutor(workers, thread_name_prefix="distdt")
        self._n_tasks: Counter[int] = Counter()  # by thread

    @property
    def workers(self) -> int:
        return self._workers

    def usage(self) -> dict[str, Any]:
        return super().usage() | {"tasks": list(self._n_tasks.values())}

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _queue(self, work: Work) -> TaskQueue:
        limit = 2 * self._workers  # one running and one queued, so that no thread waits for us
        if work.memory > SMALL_MEMORY:
            import psutil

            fitting = max(1, psutil.virtual_memory().available // work.memory)
            if fitting < self._workers:
                limit = fitting
        return _ThreadQueue(self._executor, work, limit, self._n_tasks)


class _ThreadQueue:
    def __init__(
        self, executor: ThreadPoolExecutor, work: Work, limit: int, n_tasks: Counter[int]
    ) -> None:
        self._executor, self._work, self._n_tasks = executor, work, n_tasks
        self._is_closed = threading.Event()
        self._limit = limit
        self._indexes: dict[Future[Outcome[Any]], int] = {}

    def has_room(self) -> bool:
        return len(self._indexes) < self._limit

    def add(self, index: int, task: Any) -> None:
        self._indexes[self._executor.submit(self._attempt, task)] = index

    def take(self) -> tuple[int, Outcome[Any]]:
        future = wait(self._indexes, return_when=FIRST_COMPLETED).done.pop()
        return self._indexes.pop(future), future.result()

    def close(self) -> None:
        # Running tasks may write the caller's arrays, so they must not outlive the map.
        self._is_closed.set()
        wait([future for future in self._indexes if not future.cancel()])

    def _attempt(self, task: Any) -> Outcome[Any]:
        self._n_tasks[threading.get_ident()] += 1
        with cancelled_by(self._is_closed):
            return attempt(self._work.function, *self._work.shared, task)
