"""Ray and S3 for tests: on loopback, with a token, and silent towards the outside.

`ray_cluster` is started once. Reach it with `--address ray_cluster.address`, with `submit`, or
through the `ray_engine` fixture.
"""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import pytest

from cluster.local import LOOPBACK, LocalCluster, free_ports
from distdt.engine import open_engine

ROOT = Path(__file__).resolve().parent.parent

# Ray caches its token in each process, so all of this process's clusters share one.
os.environ.update(
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
    # Or each connection leaves a thread that can crash this process as it exits.
    RAY_enable_metrics_collection="0",
    RAY_enable_open_telemetry="0",
    AWS_EC2_METADATA_DISABLED="true",
)
for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
    os.environ.pop(name, None)

NODE_ENVIRONMENT = {
    "PYTHONPATH": str(ROOT),
    # Declare a dead node dead after 2 s, not 15.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "400",
}


@pytest.fixture(scope="session")
def ray_cluster():
    """A head with two CPUs that takes jobs. A test that adds nodes must kill them."""
    with LocalCluster(head_cpus=2, environment=NODE_ENVIRONMENT) as cluster:
        yield cluster


@pytest.fixture
def ray_engine(ray_cluster):
    with open_engine("ray", 2, ray_cluster.address) as engine:
        yield engine


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """After the fixtures, pytest replaces the stdout that `ray_engine` keeps Ray away from."""
    if "ray_engine" not in pyfuncitem.fixturenames:
        return (yield)
    from distdt.engine.connection import WithoutRay

    with redirect_stdout(WithoutRay(sys.stdout)):
        return (yield)


def submit(cluster, *entrypoint, working_dir=ROOT):
    """Run a real `ray job submit` to its end. The job's output is in `.stdout`."""
    command = [Path(sys.executable).with_name("ray"), "job", "submit"]
    command += ["--address", cluster.jobs_address, "--working-dir", working_dir]
    command += ["--", sys.executable, *entrypoint]
    return subprocess.run(
        list(map(str, command)),
        env={**os.environ, **cluster.environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )


@contextmanager
def s3_server(host=LOOPBACK):
    """Run moto's S3 server. Yield a function from a key to its URI, credentials included."""
    import pyarrow.fs

    (port,) = free_ports(1)
    server = subprocess.Popen(
        [sys.executable, "-m", "moto.server", "-H", host, "-p", str(port)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )

    def uri(key):
        query = f"scheme=http&endpoint_override={host}:{port}&region=us-east-1"
        return f"s3://test-key:test-secret@bucket/{key}?{query}"

    try:
        wait_until(lambda: _is_listening(host, port))
        filesystem, _ = pyarrow.fs.FileSystem.from_uri(uri("") + "&allow_bucket_creation=true")
        filesystem.create_dir("bucket")
        yield uri
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="session")
def s3():
    with s3_server() as uri:
        yield uri


def _is_listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def isolated(*command):
    """`command` with a network, mounts and processes of its own. Skips if that is barred."""
    unshare = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--mount-proc"]
    prefix = [*unshare, "--kill-child", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    try:
        subprocess.run([*prefix, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs Linux namespaces, unshare and iproute2")
    return [*prefix, *map(str, command)]
