"""Choosing an engine, reaching a cluster, and the privacy of a private Ray."""

import json
import os
import re
import socket
import subprocess
import sys

import joblib
import pytest

from distdt.engine import SERIAL, connection, open_engine
from distdt.errors import ClusterError, InputError
from tests.ray_fixtures import ROOT, isolated


def use(*arguments, **options):
    with open_engine(*arguments, **options) as engine:
        return engine


@pytest.fixture
def dead_address():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_the_default_is_threads():
    assert use().shares_memory
    assert use(workers=1) is SERIAL
    assert use("local", 2).workers == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "dask"}, "must be one of"),
        ({"workers": 0}, "whole number"),
        ({"workers": 1.5}, "whole number"),
        ({"kind": "local", "address": "auto"}, "takes no address"),
        ({"address": "http://127.0.0.1:0"}, "ray job submit"),
        ({"address": "127.0.0.1"}, "HOST:PORT"),
        ({"address": "127.0.0.1:port"}, "HOST:PORT"),
        ({"address": "127.0.0.1:65536"}, "HOST:PORT"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        use(**options)


def test_a_dead_address_is_reported(dead_address):
    with pytest.raises(ClusterError, match=f"No Ray head answers at {dead_address}"):
        use(address=dead_address)


def test_a_silent_address_is_reported(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.1)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(ClusterError, match="timed out"),
    ):
        use(address=f"127.0.0.1:{silent.getsockname()[1]}")


def test_the_jobs_port_is_told_from_the_heads(ray_cluster):
    with pytest.raises(ClusterError, match="web server"):
        use(address=ray_cluster.jobs_address.removeprefix("http://"))


def test_a_stale_cluster_file_is_reported(dead_address, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    with pytest.raises(ClusterError, match="No Ray cluster was started"):
        use(address="auto")
    (tmp_path / "ray").mkdir()
    (tmp_path / "ray" / "ray_current_cluster").write_text(dead_address)
    with pytest.raises(ClusterError, match="`ray stop` forgets it"):
        use(address="auto")


def test_a_wrong_token_is_reported(ray_cluster):
    script = f"from distdt.engine import *\nwith open_engine(address={ray_cluster.address!r}): pass"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "RAY_AUTH_TOKEN": "wrong"},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "ClusterError: The Ray cluster wants a token" in done.stderr


def audit(kind, home):
    """With Ray's own defaults, on a made-up host that has a LAN address to stray to."""
    environment = {name: value for name, value in os.environ.items() if "RAY_" not in name}
    done = subprocess.run(
        isolated(sys.executable, "-m", "tests.engine.private_audit", kind),
        env={**environment, "HOME": str(home), "RAY_AUTH_MODE": "disabled"},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stderr == ""
    return json.loads(done.stdout)


def test_a_head_on_loopback_is_reached_there_and_stays_off_stdout(tmp_path):
    assert audit("cluster", tmp_path) == {
        "results": [0, 1, 2, 3],
        "addresses": ["127.0.0.1"],
        "patched": False,
        "packets_sent": 0,
    }


def test_a_private_ray_stays_on_loopback_and_leaves_nothing(tmp_path):
    assert audit("private", tmp_path) == {
        "actors": 2,
        "addresses": ["127.0.0.1"],
        "api_server": False,
        "exports_metrics": False,
        "stranger": "AuthenticationError",
        "packets_sent": 0,
        "processes_left": [],
        "folders_left": [],
    }
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ray._private.ray_constants.ENABLE_RAY_CLUSTER", None),
        ("ray._private.node.Node.start_api_server", None),
        ("ray._raylet.Config", None),
        ("ray._private.node.Node.start_something_new", lambda _: None),
        ("ray._private.node.Node.start_head_processes", lambda _: None),
        ("ray.util.get_node_ip_address", lambda: "10.9.0.1"),
        ("ray._raylet.get_authentication_mode", lambda: None),
    ],
)
def test_a_ray_with_other_internals_is_not_started(name, value, monkeypatch):
    monkeypatch.setattr("ray.init", lambda **_: pytest.fail("Ray was started"))
    if value is None:
        monkeypatch.delattr(name)
    else:
        monkeypatch.setattr(name, value, raising=False)
    before = dict(os.environ)
    with pytest.raises(ClusterError, match="starts no private instance"):
        use("ray")
    assert os.environ == before


def test_only_the_private_instance_touches_rays_internals():
    private = re.compile(
        r"""\bray(\.\w+)*\._(?!_)          # in an import, an expression or a string
        | from\ ray\S*\ import\ (\([^)]*|.*)\b_(?!_)
        | \bray\.init\([^)]*\b_\w+=""",
        re.VERBOSE,
    )
    modules = [path for path in (ROOT / "distdt").rglob("*.py") if private.search(path.read_text())]
    assert [path.name for path in modules] == ["private_instance.py"]


def test_a_machine_outside_the_cluster_is_told_so(ray_cluster, monkeypatch):
    monkeypatch.setattr(connection.psutil, "process_iter", lambda _: [])
    with pytest.raises(ClusterError, match="not a node of the cluster"):
        use(address=ray_cluster.address)


@pytest.mark.parametrize("kind", ["local", "ray"])
def test_this_machine_runs_no_more_workers_than_it_has_cpus(kind):
    with open_engine(kind, 10_000) as engine:
        assert engine.workers == joblib.cpu_count()
