"""A few trials of scripts/faults.py, on a cluster of two nodes."""

import pytest

from scripts.faults import Drill
from scripts.workloads import prepare


@pytest.fixture(scope="module")
def two_nodes(ray_cluster, workloads):  # the workloads have compiled the kernels
    ray_cluster.add_node()
    yield ray_cluster
    ray_cluster.kill(ray_cluster.nodes[-1])


@pytest.mark.parametrize(
    ("workload", "victim"), [("shards", "node"), ("qaoa", "actor"), ("sweep", "driver")]
)
def test_a_kill_does_not_change_the_result(two_nodes, workload, victim, tmp_path):
    drill = Drill(two_nodes, prepare(workload, tmp_path, scale=0.15), tmp_path)
    trial = drill.strike(victim, moment=0.5)
    assert trial.struck
    assert trial.identical
