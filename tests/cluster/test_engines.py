"""One answer: every kind of command stores the same bytes on every engine."""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace

import pytest

from distdt.cart.options import Options
from distdt.engine import Outcome, open_engine
from distdt.runs import tree_from_files
from scripts.workloads import N_SHARDS, WORKLOADS, misleading_shard, result_of
from tests.cart.fitting import grow, rows_of


def traced(function, *arguments):
    return os.getpid(), function(*arguments)


def compiled_here(_):
    """The kernels that this process had to compile."""
    modules = [module for name, module in sys.modules.items() if name.startswith("distdt.")]
    members = [member for module in modules for member in vars(module).values()]
    kernels = [it for it in members if type(getattr(it, "_cache", 0)).__name__ == "_ContentCache"]
    return sorted({kernel.__name__ for kernel in kernels if kernel.stats.cache_misses})


@pytest.fixture(scope="module", params=[("local", 2), ("ray", 1), ("ray", 2)], ids=str)
def engine(request, workloads):
    kind, workers = request.param
    address = request.getfixturevalue("ray_cluster").address if kind == "ray" else None
    with open_engine(kind, workers, address) as opened:
        yield opened


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_result_is_that_of_one_thread(name, engine, workloads, cli, tmp_path, monkeypatch):
    processes, run = set(), engine._run

    def spy(work, tasks, *, ordered):
        work = replace(work, function=traced, shared=(work.function, *work.shared))
        for index, outcome in run(work, tasks, ordered=ordered):
            process, value = outcome.result()
            processes.add(process)
            yield index, Outcome(value)

    # Starting actors is what takes time, so the commands share an engine.
    monkeypatch.setattr("distdt.engine.open_engine", lambda *_: nullcontext(engine))
    monkeypatch.setattr(engine, "_run", spy)
    assert cli(*workloads[name].arguments, "--out", tmp_path).status == 0
    assert result_of(tmp_path) == workloads[name].expected
    if not engine.shares_memory:
        assert len(processes - {os.getpid()}) == engine.workers
        assert not any(engine.map(compiled_here, range(engine.workers)))


def test_each_shard_misleads_and_together_they_do_not(workloads):
    for shard in range(N_SHARDS):
        alone = grow(rows_of(misleading_shard(shard, 5000), "y"), Options(max_depth=1))
        assert alone.schema.name(alone.feature[0]) == "decoy"
    trees, _ = workloads["shards"].expected
    assert tree_from_files(trees.get).to_frame()["feature"][0] == "signal"
    assert trees == workloads["fit"].expected[0]
