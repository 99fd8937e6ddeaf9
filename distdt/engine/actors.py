"""The Ray engine: it hands tasks to the pool's actors, and again to others when one is lost."""

import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from logging import getLogger
from typing import Any

import ray

from distdt.engine.base import Outcome, PooledEngine, TaskQueue, Work
from distdt.engine.placement import Placement
from distdt.engine.pool import WAIT_VARIABLE, ByValue, Pool, Worker
from distdt.errors import ClusterError

TRIES = 4  # a task that loses this many workers is probably what kills them

_SHARED_KEPT = 16  # the most recently used values stay in the object store
_NOTICE_SECONDS = 10.0

_log = getLogger(__name__)


class RayEngine(PooledEngine):
    shares_memory = False

    def __init__(self, workers: int | None) -> None:
        self._pool = Pool(workers)
        self._placement: Placement[Worker] = Placement()
        self._stored: dict[int, tuple[Any, Any]] = {}  # by id; holding the value keeps that unique

    @property
    def workers(self) -> int:
        return max(1, len(self._pool.workers))

    def usage(self) -> dict[str, Any]:
        tasks, received = list(self._pool.n_tasks.values()), self._pool.bytes_received
        return super().usage() | {"engine": "ray", "tasks": tasks, "driver_bytes": received}

    def close(self) -> None:
        self._stored.clear()
        self._pool.close()

    def _queue(self, work: Work) -> TaskQueue:
        shared = [self._store(value) for value in work.shared]
        self._pool.settle()
        return _ActorQueue(self._pool, self._placement, work, shared)

    def _store(self, value: Any) -> Any:
        if isinstance(value, int | float | None):
            return value
        entry = self._stored.pop(id(value), None) or (value, ray.put(value))
        self._stored[id(value)] = entry
        if len(self._stored) > _SHARED_KEPT:
            del self._stored[next(iter(self._stored))]
        return entry[1]


@dataclass(eq=False)
class _Task:
    index: int
    content: Any
    losses: int = 0


class _ActorQueue:
    def __init__(
        self, pool: Pool, placement: Placement[Worker], work: Work, shared: list[Any]
    ) -> None:
        self._pool = pool
        self._placement = placement
        self._work = work
        self._shared = shared
        self._waiting: list[_Task] = []
        self._running: dict[Any, tuple[_Task, Worker]] = {}  # by call, oldest first
        self._homes: dict[Hashable, Worker] = {}
        self._crowded: dict[str | None, int] = {}  # tasks at once on a node that ran out of memory
        self._busy_at = time.monotonic()
        self._has_noted_wait = False

    def has_room(self) -> bool:
        self._hand_out()
        # A keyed task may be waiting for one worker while another has nothing to do.
        return self._work.keys is not None or not self._waiting

    def add(self, index: int, task: Any) -> None:
        self._waiting.append(_Task(index, task))

    def take(self) -> tuple[int, Outcome[Any]]:
        while True:
            self._hand_out()
            if self._waiting and (refusal := self._too_large()):
                return self._waiting.pop(0).index, Outcome(error=refusal)
            self._check_not_stalled()
            call = self._pool.wait(self._running)
            if call is None:
                continue
            task, worker = self._running[call]
            try:
                outcome, n_bytes = ray.get(call)
                self._pool.n_tasks[worker] += 1
                self._pool.bytes_received += n_bytes
            except (ray.exceptions.RayTaskError, ray.exceptions.RaySystemError) as error:
                outcome = Outcome(error=error)  # the task or its result could not be unpickled
            except ray.exceptions.RayError as error:
                if (failure := self._lose(worker, task, error)) is None:
                    continue
                return task.index, Outcome(error=failure)
            del self._running[call]
            self._busy_at = time.monotonic()
            return task.index, outcome

    def close(self) -> None:
        self._waiting.clear()
        self._running.clear()

    def _slots(self, node: str | None) -> int:
        """How many workers on a node may have a task at once."""
        slots = self._crowded.get(node, len(self._pool.workers))
        if self._work.memory:
            return min(slots, self._pool.node_memory.get(node or "", 0) // self._work.memory)
        return slots

    def _hand_out(self) -> None:
        if not self._waiting:
            return
        able = [worker for worker in self._pool.started if self._slots(worker.node)]
        load = Counter(worker for _, worker in self._running.values())
        busy = Counter(worker.node for worker in load)
        keys = self._work.keys
        if keys is not None and able and not set(able).issuperset(self._homes.values() or [None]):
            self._homes = self._placement.spread(keys, able)

        def can_take(worker: Worker) -> bool:
            if worker.health_check is not None:
                return False
            if load[worker]:  # a task that has no choice of worker may as well queue there
                return keys is not None and load[worker] == 1
            return busy[worker.node] < self._slots(worker.node)

        for task in list(self._waiting) if able else ():
            choices = able if keys is None else [self._homes[keys[task.index]]]
            worker = next(filter(can_take, choices), None)
            if worker is None:
                continue
            self._waiting.remove(task)
            call = worker.actor.run.remote(
                self._work.function, ByValue(task.content), *self._shared
            )
            self._running[call] = task, worker
            busy[worker.node] += not load[worker]
            load[worker] += 1

    def _lose(self, worker: Worker, task: _Task, error: Exception) -> ClusterError | None:
        """Take back a lost worker's tasks. Return the error for `task` if it has no tries left."""
        is_memory = isinstance(error, ray.exceptions.OutOfMemoryError)
        if is_memory:
            neighbours = {w for _, w in self._running.values() if w.node == worker.node}
            self._crowded[worker.node] = max(1, len(neighbours) // 2)
        calls = [call for call, (_, holder) in self._running.items() if holder is worker]
        self._waiting[:0] = [self._running.pop(call)[0] for call in calls]
        self._pool.remove(worker)
        self._busy_at = time.monotonic()
        task.losses += 1
        fate = "ran out of memory" if is_memory else "died"
        if task.losses < TRIES:
            _log.warning("A worker %s; its work goes to another.", fate)
            return None
        self._waiting.remove(task)
        return ClusterError(
            f"A task was given up: {TRIES} workers were lost while running it, and the last {fate}."
            + (" Use nodes with more memory." if is_memory else " Ray's logs may say why.")
        )

    def _too_large(self) -> ClusterError | None:
        needed, largest = self._work.memory, max(self._pool.node_memory.values(), default=None)
        if largest is None or needed <= largest:
            return None
        return ClusterError(
            f"A task needs {needed / 2**30:.1f} GiB of memory, and the largest node of the "
            f"cluster has {largest / 2**30:.1f} GiB."
        )

    def _check_not_stalled(self) -> None:
        if self._running:
            self._busy_at = time.monotonic()
            return
        waited = time.monotonic() - self._busy_at
        if waited > self._pool.start_timeout:
            where = " on a node with enough memory" if self._work.memory else ""
            raise ClusterError(
                f"No worker could start in {self._pool.start_timeout} s: the cluster has no free "
                f"CPU{where}. Add a node, or set {WAIT_VARIABLE} to wait longer."
            )
        if waited > _NOTICE_SECONDS and not self._has_noted_wait:
            self._has_noted_wait = True
            _log.info("Waiting up to %d s for a free CPU on the cluster.", self._pool.start_timeout)
