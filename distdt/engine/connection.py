"""Reaching Ray: the caller's own, a cluster, or a private instance that stays on this machine.

A cluster decides which Ray its drivers run, so this module uses only Ray's public API.
"""

import logging
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import psutil
import ray

from distdt.errors import ClusterError, InputError
from distdt.locations import inside_ray_job

CONNECT_SECONDS = 5.0  # Ray itself waits a quarter of an hour for a dead address

_GRPC_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_LOOPBACK_ALIASES = {
    "localhost": "[::ffff:127.0.0.1]",
    "127.0.0.1": "[::ffff:127.0.0.1]",
    "::1": "[0::1]",
}


@contextmanager
def connect(address: str | None, cpus: int) -> Iterator[None]:
    """Have Ray initialised inside the block. `cpus` sizes a private instance."""
    with ExitStack() as stack:
        if is_private(address):
            from distdt.engine.private_instance import private_instance

            stack.enter_context(private_instance(_session, cpus))
        elif not ray.is_initialized():
            stack.enter_context(_session(address=_find_head(address or "auto")))
        elif address not in (None, "auto"):
            current = ray.get_runtime_context().gcs_address
            if _verbatim(address) != _verbatim(current):
                raise InputError(f"This program is connected to another Ray than {address}.")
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


class WithoutRay:
    """A stream that Ray's threads cannot write to.

    They report a dead worker on stdout, among the results, whatever the log settings.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        is_ray = threading.current_thread().name.startswith("ray_")
        return len(text) if is_ray else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _session(**options: Any) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(WithoutRay(sys.stdout)))
        on_terminate = signal.getsignal(signal.SIGTERM)  # which Ray replaces for good
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and on_terminate is not None:
            stack.callback(signal.signal, signal.SIGTERM, on_terminate)
        stack.callback(ray.shutdown)
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about GPUs
                ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, RuntimeError, ray.exceptions.AuthenticationError) as error:
            cause = error.__cause__ or error.__context__ or error
            if "AuthenticationError" in f"{error!r} {cause}":  # some Rays only quote it
                raise ClusterError(
                    "The Ray cluster wants a token that this process lacks. Put the cluster's "
                    "token in RAY_AUTH_TOKEN or ~/.ray/auth_token."
                ) from None
            raise ClusterError(f"Cannot use Ray: {cause}") from error
        if is_main:  # displaces Ray's native handler, which prints a stack trace
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        yield


def _find_head(address: str) -> str:
    """The address to give Ray, once it is clear that Ray will not wait in vain."""
    advice = ""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS", "")
    if address in ("", "auto"):
        address = _last_started()
        advice = " The last `ray start` here recorded that address; `ray stop` forgets it."
    if fault := _probe(*_host_and_port(address)):
        raise ClusterError(f"No Ray head answers at {address} ({fault}).{advice}")
    if not _runs_a_node():
        raise ClusterError(
            f"This machine is not a node of the cluster at {address}. Run distdt under "
            f"`ray job submit`, or join first: `ray start --address {address} --num-cpus 0`."
        )
    return _verbatim(address)


def _last_started() -> str:
    default = os.environ.get("TMPDIR", "/tmp") if sys.platform == "linux" else "/tmp"
    record = Path(os.environ.get("RAY_TMPDIR", default), "ray", "ray_current_cluster")
    try:
        return record.read_text().strip()
    except OSError:
        raise ClusterError("No Ray cluster was started on this machine.") from None


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    raise InputError(
        f"The address must be the HOST:PORT of a Ray head, or auto, not {address!r}. To use a "
        "cluster from outside it, run distdt under `ray job submit`."
    )


def _verbatim(address: str) -> str:
    """Ray swaps loopback's usual names for the LAN address, where a loopback head is deaf."""
    host, port = _host_and_port(address)
    return f"{_LOOPBACK_ALIASES[host]}:{port}" if host in _LOOPBACK_ALIASES else address


def _runs_a_node() -> bool:
    commands = (process.info["cmdline"] for process in psutil.process_iter(["cmdline"]))
    return any("raylet" in os.path.basename(command[0]) for command in commands if command)


def _probe(host: str, port: int) -> str | None:
    """Why no Ray head is at an address; None if one seems to be."""
    try:
        with socket.create_connection((host, port), CONNECT_SECONDS) as connection:
            connection.sendall(_GRPC_GREETING)
            reply = connection.recv(4, socket.MSG_WAITALL)
    except OSError as error:
        return str(error.strerror or error).lower()
    return "that is a web server; the head's port is usually 6379" if reply == b"HTTP" else None
