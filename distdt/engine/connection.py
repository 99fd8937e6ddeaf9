"""Reaching Ray: the caller's own, a cluster, or a private instance that stays on this machine."""

import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any
from unittest.mock import patch

import psutil
import ray
from ray._common.network_utils import is_localhost, parse_address
from ray._private import ray_constants, services
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader, Config

from distdt.errors import ClusterError, InputError
from distdt.locations import inside_ray_job

CONNECT_SECONDS = 5.0  # Ray itself waits a quarter of an hour for a dead address

_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}
_GRPC_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"


@contextmanager
def connect(address: str | None, cpus: int) -> Iterator[None]:
    """Have Ray initialised inside the block. `cpus` sizes a private instance."""
    connection: AbstractContextManager[None]
    if ray.is_initialized():
        if address not in (None, "auto", ray.get_runtime_context().gcs_address):
            raise InputError(f"This program is connected to another Ray than {address}.")
        connection = nullcontext()
    elif not is_private(address):
        connection = _cluster(address or "auto")
    else:
        connection = _private_instance(cpus)
    with connection:
        try:
            yield
        except (ray.exceptions.ObjectStoreFullError, ray.exceptions.OutOfDiskError) as error:
            raise ClusterError(
                "Ray's object store is full, and so is the disk that it spills to. Use nodes with "
                "more memory, or shard the data over more of them."
            ) from error


def is_private(address: str | None) -> bool:
    """Whether `connect` would start an instance of its own."""
    return not (ray.is_initialized() or address is not None or inside_ray_job())


def _nothing(*_: Any, **__: Any) -> None:
    pass


@contextmanager
def _session(**options: Any) -> Iterator[None]:
    with ExitStack() as stack:
        # Ray reports a dead worker on stdout, among the results, whatever its log settings.
        stack.enter_context(patch.object(ray._private.worker, "print_to_stdstream", _nothing))
        on_terminate = signal.getsignal(signal.SIGTERM)  # which Ray replaces for good
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and on_terminate is not None:
            stack.callback(signal.signal, signal.SIGTERM, on_terminate)
        stack.callback(ray.shutdown)
        try:
            ray.init(**_QUIET, **options)
        except ray.exceptions.AuthenticationError:
            raise ClusterError(
                "The Ray cluster wants a token that this process lacks. Put the cluster's token "
                "in RAY_AUTH_TOKEN or ~/.ray/auth_token."
            ) from None
        except (ConnectionError, RuntimeError) as error:
            raise ClusterError(f"Cannot use Ray: {error.__cause__ or error}") from error
        if is_main:  # displaces Ray's native handler, which prints a stack trace
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        yield


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    advice = ""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS", "")
    if address in ("", "auto"):
        address = services.find_bootstrap_address(None)
        advice = " The last `ray start` here recorded that address; `ray stop` forgets it."
        if not address:
            raise ClusterError("No Ray cluster was started on this machine.")
    parts = None if "://" in address else parse_address(address)
    if parts is None or not parts[1].isdigit() or int(parts[1]) > 65535:
        raise InputError(
            f"The address must be the HOST:PORT of a Ray head, or auto, not {address!r}. To use a "
            "cluster from outside it, run distdt under `ray job submit`."
        )
    if fault := _probe(parts[0], int(parts[1])):
        raise ClusterError(f"No Ray head answers at {address} ({fault}).{advice}")
    if not services.find_node_ids():
        raise ClusterError(
            f"This machine is not a node of the cluster at {address}. Run distdt under "
            f"`ray job submit`, or join first: `ray start --address {address} --num-cpus 0`."
        )
    # Left alone, Ray swaps a loopback address for the LAN's, where a loopback head is deaf.
    is_remote = not is_localhost(parts[0])
    with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", is_remote), _session(address=address):
        yield


def _probe(host: str, port: int) -> str | None:
    """Why no Ray head is at an address; None if one seems to be."""
    try:
        with socket.create_connection((host, port), CONNECT_SECONDS) as connection:
            connection.sendall(_GRPC_GREETING)
            reply = connection.recv(4, socket.MSG_WAITALL)
    except OSError as error:
        return str(error.strerror or error).lower()
    return "that is a web server; the head's port is usually 6379" if reply == b"HTTP" else None


@contextmanager
def _private_instance(cpus: int) -> Iterator[None]:
    with ExitStack() as stack:
        # Not TMPDIR: Ray's sockets go here, and their paths are limited to about 100 bytes.
        parent = os.environ.get("RAY_TMPDIR", "/tmp")
        os.makedirs(parent, exist_ok=True)
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="ray", dir=parent, ignore_cleanup_errors=True)
        )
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
            (Node, "start_api_server", _nothing),
        ):
            stack.enter_context(patch.object(owner, name, value))
        stack.enter_context(_session(address="local", num_cpus=cpus, num_gpus=0, _temp_dir=scratch))
        stack.callback(_end_processes, ray._private.worker._global_node)
        yield


def _end_processes(node: Node) -> None:
    """Shut the instance down, and end the agents and workers that would linger after it."""
    family = []
    for infos in node.all_processes.values():
        for info in infos:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(info.process.pid)
                family += process.children(recursive=True)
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
