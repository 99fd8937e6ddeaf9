"""Lost actors and nodes, added nodes, and clusters that cannot do the work."""

import os
import signal
import time
from collections import Counter

import psutil
import pytest

from cluster.local import LocalCluster
from distdt.engine import RefLost, open_engine
from distdt.engine.actors import TRIES
from distdt.errors import ClusterError
from tests.engine import tasks
from tests.ray_fixtures import NODE_ENVIRONMENT, wait_until


def test_lost_work_is_redone_and_a_lost_ref_is_reported(ray_engine, tmp_path, capfd):
    handles = list(ray_engine.map(tasks.put_range, [200_000] * 2, keys="ab"))
    results = ray_engine.map(tasks.die_once, range(8), shared=[str(tmp_path)], keys="abababab")
    assert list(results) == list(range(8))
    assert (tmp_path / "died").exists()
    assert list(ray_engine.map(tasks.sum_ref, handles[:1])) == [19_999_900_000]
    # A worker that reads the value before its node hears of the death may keep it alive.
    wait_until(lambda: len(set(ray_engine.map(tasks.process_id, range(4)))) == 2)
    with pytest.raises(RefLost):
        wait_until(lambda: not list(ray_engine.map(tasks.sum_ref, handles[1:])))
    assert capfd.readouterr().out == ""


def test_an_idle_actor_that_died_is_replaced(ray_engine):
    first = set(ray_engine.map(tasks.process_id, range(4)))
    os.kill(min(first), signal.SIGKILL)
    wait_until(lambda: len(set(ray_engine.map(tasks.process_id, range(4))) | first) == 3)


def test_a_task_that_kills_its_workers_is_given_up_and_stops_no_other(ray_engine):
    outcomes = dict(ray_engine.outcomes(tasks.die_on_three, range(6)))
    assert [outcomes[index].value for index in range(6)] == [0, 1, 2, None, 4, 5]
    with pytest.raises(ClusterError, match=f"{TRIES} workers were lost"):
        outcomes[3].result()


def test_a_new_node_is_used_and_its_loss_is_survived(ray_cluster):
    keys = range(30)
    with open_engine("ray", None, ray_cluster.address) as engine:

        def spread():
            return sorted(Counter(engine.map(tasks.node_id, keys, keys=keys)).values())

        assert spread() == [30]
        node = ray_cluster.add_node(cpus=1)
        try:
            wait_until(lambda: spread() == [10, 20])
            results = engine.map(tasks.add_slowly, range(300), shared=[0])
            assert next(results) == 0
        finally:
            ray_cluster.kill(node)
        assert list(results) == list(range(1, 300))
        assert spread() == [30]
        wait_until(lambda: list(engine.map(abs, [1])) and engine.workers == 2)


def test_a_task_larger_than_any_node_is_refused(ray_engine):
    with pytest.raises(ClusterError, match=r"needs 1048576\.0 GiB"):
        list(ray_engine.map(abs, [1], memory=2**50))


def test_a_pool_that_cannot_be_scheduled_gives_up(ray_cluster, monkeypatch):
    with open_engine("ray", 2, ray_cluster.address) as holder:
        assert list(holder.map(abs, [-1])) == [1]
        monkeypatch.setenv("DISTDT_WORKER_WAIT", "1")
        with open_engine("ray") as starved, pytest.raises(ClusterError, match="no free CPU"):
            list(starved.map(abs, [-1]))
        # The inner engine found Ray initialised, so it left it running.
        assert list(holder.map(abs, [-2])) == [2]


def test_running_out_of_memory_ends_in_a_message():
    # Ray's monitor is told that the machine is always full, so it kills any busy worker.
    environment = {
        **NODE_ENVIRONMENT,
        "RAY_memory_usage_threshold": "0.001",
        "RAY_min_memory_free_bytes": str(psutil.virtual_memory().total),
        "RAY_memory_monitor_refresh_ms": "1000",
    }
    with (
        LocalCluster(head_cpus=1, jobs=False, environment=environment) as cluster,
        open_engine("ray", 1, cluster.address) as engine,
        pytest.raises(ClusterError, match="ran out of memory"),
    ):
        list(engine.map(time.sleep, [60]))


def test_a_node_with_another_version_is_not_used(ray_cluster, monkeypatch):
    monkeypatch.setattr("distdt.engine.pool.__version__", "0.0.0")
    monkeypatch.setattr("distdt.engine.pool._FAILED_STARTS", 1)
    with (
        open_engine("ray", 1, ray_cluster.address) as engine,
        pytest.raises(ClusterError, match=r"the driver has 0\.0\.0"),
    ):
        list(engine.map(abs, [-1]))
