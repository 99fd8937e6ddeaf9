"""Task functions, in a module that a Ray worker can import quickly."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from distdt.engine import put
from distdt.errors import InputError


def process_id(_):
    return os.getpid()


def node_id(_):
    import ray

    time.sleep(0.02)
    return ray.get_runtime_context().get_node_id()


def add_slowly(offset, number):
    time.sleep(0.002 * (number % 5))
    return offset + number


def refuse_odd(number):
    if number % 2:
        time.sleep(0.05 if number == 1 else 0)
        raise InputError(f"{number} is odd")
    return number


def echo(_, task):
    return task


def put_range(length):
    return put(np.arange(length))


def sum_ref(handle):
    return int(handle.get().sum())


def interval(_):
    start = time.monotonic()
    time.sleep(0.03)
    return start, time.monotonic()


def die_once(folder, number):
    """Kill the worker the first time that it meets 3."""
    marker = Path(folder) / "died"
    if number == 3 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def die_on_three(number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return number
