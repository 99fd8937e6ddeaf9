"""The actors of a Ray engine, kept at strength as machines come and go.

An actor has no state that matters, so Ray is never asked to restart one or to retry a call: its
retries run out on a dead node, and its restarts can wait for ever. The pool replaces a lost actor
with a new one, and the queue hands that actor's tasks to the others.
"""

import os
import pickle
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import ray
from ray import cloudpickle

from distdt import __version__
from distdt.engine.base import attempt
from distdt.engine.refs import inside_actor
from distdt.errors import ClusterError, InputError

WAIT_VARIABLE = "DISTDT_WORKER_WAIT"
DEFAULT_WAIT_SECONDS = 300  # with no worker at all; long enough for an autoscaler to boot a node

_SETTLE_SECONDS = 10.0  # that the first worker waits for the others which have a free CPU
_REFRESH_SECONDS = 1.0  # between looks at the cluster's nodes
_MOST_WAITING = 64  # workers that a small cluster lacks CPUs for; a large one may double
_FAILED_STARTS = 3  # in a row, for each worker


class ByValue:
    """A value that Ray delivers as a pair: an ordinary copy, and the bytes that it took.

    Ray would make each array in it read-only, and Numba would compile every kernel again for that.
    """

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickled during Ray's own pass, which is what lets it count references to refs.
        return _delivered, (pickle.PickleBuffer(cloudpickle.dumps(self._value, protocol=5)),)


def _delivered(pickled: Any) -> tuple[Any, int]:
    return pickle.loads(pickled), memoryview(pickled).nbytes


class _Actor:
    def node(self, version: str) -> str:
        if version != __version__:
            raise RuntimeError(f"a node has distdt {__version__}, and the driver has {version}.")
        return str(ray.get_runtime_context().get_node_id())

    def run(self, function: Callable[..., Any], task: Any, *shared: Any) -> ByValue:
        inside_actor.set(True)
        outcome = attempt(function, *shared, task[0])
        if outcome.error is not None:
            frames = "".join(traceback.format_tb(outcome.error.__traceback__))
            outcome.error.add_note(f"On a Ray worker:\n{frames}")
        return ByValue(outcome)


@dataclass(eq=False)
class Worker:
    actor: Any
    health_check: Any  # a reference to its answer; it takes no new task until that has come
    node: str | None = None  # None until it has started
    joined: float = 0.0


class Pool:
    def __init__(self, wanted: int | None) -> None:
        """wanted: how many workers; None for one on each CPU that the cluster has at the time."""
        self.start_timeout = _start_timeout()
        self.workers: list[Worker] = []
        self.n_tasks: Counter[Worker] = Counter()  # that each has finished
        self.bytes_received = 0
        self.node_memory: dict[str, int] = {}  # bytes, for each live node that has a CPU
        self._wanted = wanted
        self._actor_class = ray.remote(num_cpus=1)(_Actor)
        self._failed_starts = 0
        self._refreshed = -_REFRESH_SECONDS
        self._free_cpus = int(ray.available_resources().get("CPU", 0))
        self._refresh()

    @property
    def started(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.node is not None]

    def settle(self) -> None:
        """Let the first workers start, or the earliest would be given every key."""
        began = time.monotonic()
        while len(self.started) < min(self._free_cpus, len(self.workers)):
            since = min((worker.joined for worker in self.started), default=began)
            if time.monotonic() - since > _SETTLE_SECONDS:
                break
            self.wait([])
        self._free_cpus = 0
        self.wait([], timeout=0)

    def wait(self, calls: Iterable[Any], timeout: float = _REFRESH_SECONDS) -> Any:
        """Wait for a call to end, and return it; or None after any change in the pool."""
        self._refresh()
        asked = {w.health_check: w for w in self.workers if w.health_check is not None}
        ready, _ = ray.wait([*asked, *calls], timeout=timeout)
        if not ready:
            return None
        if ready[0] not in asked:
            return ready[0]
        self._hear(asked[ready[0]])
        return None

    def remove(self, worker: Worker) -> None:
        if worker not in self.workers:
            return
        self.workers.remove(worker)
        ray.kill(worker.actor)
        self._refreshed = -_REFRESH_SECONDS
        # If the node is gone, a task sent to each of its actors in turn would use up its tries.
        for other in self.started:
            if other.node == worker.node and other.health_check is None:
                other.health_check = other.actor.node.remote(__version__)

    def close(self) -> None:
        for worker in self.workers:
            ray.kill(worker.actor)
        self.workers.clear()

    def _hear(self, worker: Worker) -> None:
        try:
            node = ray.get(worker.health_check)
        except ray.exceptions.RayError as error:
            self.remove(worker)
            self._failed_starts += worker.node is None
            if self._failed_starts >= _FAILED_STARTS * (len(self.workers) + 1):
                raise ClusterError(f"Ray cannot start distdt's workers: {_cause(error)}") from error
            return
        worker.health_check = None
        if worker.node is None:
            worker.node, worker.joined = node, time.monotonic()
            self._failed_starts = 0
            if node not in self.node_memory:
                self._refreshed = -_REFRESH_SECONDS
                self._refresh()

    def _refresh(self) -> None:
        """Ask for the missing workers. One that has to wait is the autoscaler's cue."""
        if time.monotonic() - self._refreshed < _REFRESH_SECONDS:
            return
        self._refreshed = time.monotonic()
        nodes = {
            node["NodeID"]: node["Resources"]
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        }
        self.node_memory = {node: int(has.get("memory", 0)) for node, has in nodes.items()}
        cpus = sum(int(has["CPU"]) for has in nodes.values())
        wanted = min(self._wanted or max(1, cpus), cpus + max(cpus, _MOST_WAITING))
        while len(self.workers) < wanted:
            actor = self._actor_class.options(scheduling_strategy="SPREAD").remote()
            self.workers.append(Worker(actor, actor.node.remote(__version__)))
        waiting = [worker for worker in self.workers if worker.node is None]
        for worker in waiting[: len(self.workers) - wanted]:  # the cluster has shrunk
            self.remove(worker)


def _cause(error: Exception) -> str:
    """The gist of one of Ray's long reports."""
    if isinstance(error, ray.exceptions.OutOfMemoryError):
        return "their node ran out of memory."
    if "ModuleNotFoundError" in str(error):
        return "install distdt on every node, or use `ray job submit --working-dir`."
    return str(error).strip().rpartition("\n")[2]


def _start_timeout() -> float:
    text = os.environ.get(WAIT_VARIABLE, str(DEFAULT_WAIT_SECONDS))
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"{WAIT_VARIABLE} must be a whole number of seconds from 1, not {text!r}.")
    return int(text)
