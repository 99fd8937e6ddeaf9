"""Values that stay with the workers between tasks, so that the driver never holds them."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from distdt.errors import ClusterError

Value = TypeVar("Value")

inside_actor: ContextVar[bool] = ContextVar("inside_actor", default=False)


class RefLost(ClusterError):
    """The worker that made a ref has died. Make the value again."""


@dataclass(frozen=True, eq=False)
class RemoteRef(Generic[Value]):
    """A small handle on a value, which lives as long as some copy of the handle does."""

    _content: Any

    def get(self) -> Value:
        """The value, which must not be changed. Its arrays may be read-only."""
        value: Value = self._content
        return value


class _ObjectStoreRef(RemoteRef[Value]):
    def get(self) -> Value:
        import ray

        try:
            value: Value = ray.get(self._content)
        except ray.exceptions.ObjectLostError:
            raise RefLost("A worker died, and the data that it held was lost.") from None
        return value


def put(value: Value) -> RemoteRef[Value]:
    """Inside a task, keep `value` where it is; return the handle for later tasks to `get`."""
    if not inside_actor.get():
        return RemoteRef(value)
    import ray

    return _ObjectStoreRef(ray.put(value))
