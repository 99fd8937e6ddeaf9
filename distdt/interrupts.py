"""Ending long work early: at Ctrl-C in the main thread, and on request in any other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_of_thread = threading.local()


class Cancelled(BaseException):
    """Nobody waits for this thread's result any more."""


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    _of_thread.event = event
    try:
        yield
    finally:
        _of_thread.event = None


def check_interrupt() -> None:
    """Call this a few times a second. In the main thread, any Python code lets Ctrl-C through."""
    event = getattr(_of_thread, "event", None)
    if event is not None and event.is_set():
        raise Cancelled
