"""The promises that every engine keeps."""

import itertools
import os
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from distdt.compiled import frozen
from distdt.engine import open_engine
from distdt.engine.base import LOOKAHEAD
from distdt.errors import InputError
from tests.engine import tasks


@pytest.fixture(scope="module", params=["serial", "threads", "ray"])
def engine(request):
    if request.param == "ray":
        arguments = "ray", 2, request.getfixturevalue("ray_cluster").address
    else:
        arguments = "local", 1 if request.param == "serial" else 3
    with open_engine(*arguments) as opened:
        yield opened


@pytest.mark.parametrize("keys", [None, [number % 7 for number in range(100)]])
def test_results_come_in_order(engine, keys):
    results = engine.map(tasks.add_slowly, range(100), shared=[1000], keys=keys)
    assert list(results) == list(range(1000, 1100))
    assert list(engine.map(abs, [])) == []


def test_tasks_are_drawn_lazily_and_a_map_can_be_abandoned(engine):
    numbers = itertools.count()
    results = engine.map(tasks.add_slowly, numbers, shared=[0])
    assert list(itertools.islice(results, 5)) == [0, 1, 2, 3, 4]
    results.close()
    assert next(numbers) <= 5 + LOOKAHEAD * engine.workers
    assert list(engine.map(abs, [-1])) == [1]


def test_one_map_can_feed_another(engine):
    inner = engine.map(tasks.add_slowly, range(40), shared=[-40])
    assert list(engine.map(abs, inner)) == list(range(40, 0, -1))


def test_the_first_error_in_task_order_is_raised_as_it_was(engine):
    results = engine.map(tasks.refuse_odd, range(6))
    assert next(results) == 0
    with pytest.raises(InputError) as raised:
        next(results)
    assert type(raised.value) is InputError
    assert str(raised.value) == "1 is odd"


def test_outcomes_carry_on_past_errors(engine):
    outcomes = dict(engine.outcomes(tasks.refuse_odd, range(4)))
    assert [outcomes[index].value for index in range(4)] == [0, None, 2, None]
    assert str(outcomes[3].error) == "3 is odd"


@pytest.mark.parametrize("length", [3, 300_000])
def test_arrays_keep_their_writability(engine, length):
    sent = [np.arange(length), frozen(np.arange(length))]
    received = list(engine.map(tasks.echo, sent, shared=[np.ones(length)]))
    assert [array.flags.writeable for array in received] == [True, False]
    assert all(map(np.array_equal, sent, received))


def test_a_ref_can_be_read_by_any_later_task(engine):
    lengths = [10, 200_000, 30]
    handles = list(engine.map(tasks.put_range, lengths))
    totals = list(engine.map(tasks.sum_ref, handles * 2))
    assert totals == [length * (length - 1) // 2 for length in lengths] * 2


def test_tasks_that_need_most_of_the_memory_run_one_at_a_time(engine, monkeypatch):
    if engine.shares_memory:
        memory = 10**9
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=memory))
    else:
        import ray

        memory = int(ray.cluster_resources()["memory"])
    spans = sorted(engine.map(tasks.interval, range(6), memory=memory * 2 // 3))
    assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(spans))


def test_work_runs_in_as_many_processes_as_there_are_actors(engine):
    processes = set(engine.map(tasks.process_id, range(20)))
    if engine.shares_memory:
        assert processes == {os.getpid()}
    else:
        assert len(processes - {os.getpid()}) == 2


def test_equal_keys_stay_in_one_process(engine):
    keys = ["a", "b", "c", "d"]
    homes = list(engine.map(tasks.process_id, keys, keys=keys))
    assert list(engine.map(tasks.process_id, keys * 3, keys=keys[::-1] * 3)) == homes[::-1] * 3
    assert homes.count(homes[0]) == (4 if engine.shares_memory else 2)
