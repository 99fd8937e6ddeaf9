"""A Ray of our own: on loopback, behind a token, and silent towards the outside.

Ray has no public switches for that, so this module, and no other, uses its internals.
"""

import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from ipaddress import ip_address
from typing import Any
from unittest.mock import patch

import psutil
import ray

from distdt.errors import ClusterError

# What a node can start, by the names of its `start_` methods. Anything else might not be silent.
_KNOWN_PARTS = {
    *("api_server", "gcs_server", "head_processes", "log_monitor", "monitor"),
    *("ray_client_server", "ray_processes", "raylet", "reaper_process"),
}


@contextmanager
def private_instance(
    session: Callable[..., AbstractContextManager[None]], cpus: int
) -> Iterator[None]:
    """session: calls `ray.init` with the options that it is given."""
    with ExitStack() as stack:
        try:
            _confine(stack)
        except (AttributeError, ImportError, TypeError) as error:
            raise ClusterError(
                f"distdt cannot keep Ray {ray.__version__} to this machine ({error}), so it starts "
                "no private instance. Use the local engine, or give the address of a cluster."
            ) from error
        # Not TMPDIR: Ray's sockets go here, and their paths are limited to about 100 bytes.
        parent = os.environ.get("RAY_TMPDIR", "/tmp")
        os.makedirs(parent, exist_ok=True)
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="ray", dir=parent, ignore_cleanup_errors=True)
        )
        stack.enter_context(session(address="local", num_cpus=cpus, num_gpus=0, _temp_dir=scratch))
        stack.callback(_end_processes, ray._private.worker._global_node.all_processes)
        yield


def _confine(stack: ExitStack) -> None:
    """Change Ray's settings until `stack` closes, and check that the changes take effect."""
    from ray._private import ray_constants
    from ray._private.node import Node
    from ray._raylet import AuthenticationTokenLoader, Config, get_authentication_mode

    stack.callback(Config.initialize, "")  # which rereads the restored environment
    stack.enter_context(
        _environment(
            RAY_AUTH_MODE="token",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # despite its name: loopback only
            RAY_USAGE_STATS_ENABLED="0",
            # The thread that exports metrics outlives the instance and logs each failure.
            # A line logged while the process exits crashes it.
            RAY_enable_metrics_collection="0",
            RAY_enable_open_telemetry="0",
            PYTHONPATH=os.pathsep.join(map(os.path.abspath, sys.path)),
        )
    )
    Config.initialize("")
    if not AuthenticationTokenLoader.instance().has_token(ignore_auth_mode=True):
        # Ray would write one in the home folder. This stays set, as Ray keeps it cached.
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    for owner, name, value in (
        (ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, Ray would copy the project and build a second environment.
        (ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # The API server asks cloud metadata addresses where it is, even with statistics off.
        (Node, "start_api_server", lambda *_, **__: None),
    ):
        stack.enter_context(patch.object(owner, name, value))

    parts = {name.removeprefix("start_") for name in dir(Node) if name.startswith("start_")}
    if (
        parts - _KNOWN_PARTS
        or "start_api_server" not in Node.start_head_processes.__code__.co_names
    ):
        raise TypeError("it starts its processes in an unknown way")
    if not ip_address(ray.util.get_node_ip_address()).is_loopback:
        raise TypeError("it would listen on the network")
    if get_authentication_mode() != ray._raylet.AuthenticationMode.TOKEN:
        raise TypeError("it would ask for no token")


def _end_processes(started: dict[str, list[Any]]) -> None:
    """Shut the instance down, and end the agents and workers that would linger after it."""
    family = []
    for infos in started.values():
        for info in infos:
            with suppress(psutil.NoSuchProcess):
                family += psutil.Process(info.process.pid).children(recursive=True)
    ray.shutdown()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def _environment(**settings: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
