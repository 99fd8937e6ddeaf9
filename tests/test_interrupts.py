"""Ctrl-C ends work that would otherwise take hours. The benchmark area `limits` times it."""

import signal
import threading

import numpy as np
import pytest

from distdt import QAOA, best_split, interrupts
from distdt.engine import open_engine

COUNTS = np.random.default_rng(0).integers(3, size=(600, 38))
WORK = {
    "groupings": lambda: best_split(COUNTS, exact_limit=40),
    "subsets": lambda: best_split(COUNTS.T[:, :300], exact_limit=40),
    "circuit": lambda: best_split(COUNTS[:20], QAOA(layers=1000, variational=True)),
}


@pytest.mark.parametrize("name", WORK)
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_reaches_a_kernel_on_any_thread(name, workers, monkeypatch):
    check, once = interrupts.check_interrupt, threading.Lock()

    def press_ctrl_c():
        """Kernels look this up by name, so it first runs once one is well under way."""
        if once.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        check()

    monkeypatch.setattr(interrupts, "check_interrupt", press_ctrl_c)
    with open_engine("local", workers) as engine, pytest.raises(KeyboardInterrupt):
        list(engine.map(lambda _: WORK[name](), range(2)))
