#!/usr/bin/env python3
"""Run a Ray head and worker nodes on this machine until Ctrl-C, to try jobs on.

They listen on loopback only, want a token, report nothing to anyone, and end with this process.
"""

import argparse
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import psutil

LOOPBACK = "127.0.0.1"
START_SECONDS = 120


class LocalCluster:
    """A context manager. Clients need the variables in `environment`."""

    def __init__(
        self,
        head_cpus: int = 0,
        *,
        jobs: bool = True,
        host: str = LOOPBACK,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """jobs: whether to serve `ray job submit`. environment: more variables for each node."""
        self._head_cpus, self._jobs, self._host = head_cpus, jobs, host
        # Not TMPDIR: Ray's sockets go here, and their paths are limited to about 100 bytes.
        self._scratch = tempfile.TemporaryDirectory(
            prefix="ray", dir=os.environ.get("RAY_TMPDIR", "/tmp"), ignore_cleanup_errors=True
        )
        self.folder = Path(self._scratch.name)
        token = self.folder / "token"
        token.write_text(os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32))
        self._port, self._jobs_port = free_ports(2)
        self.address = f"{host}:{self._port}"
        self.jobs_address = f"http://{LOOPBACK}:{self._jobs_port}"
        self.environment = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": str(token)}
        self._node_environment = {
            **os.environ,
            **self.environment,
            "RAY_TMPDIR": str(self.folder),
            # Despite its name, 0 keeps Ray on loopback on every system.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": str(int(host != LOOPBACK)),
            "RAY_USAGE_STATS_ENABLED": "0",
            # A head reports even that statistics are off, unless it has no URL to report to.
            "RAY_USAGE_STATS_REPORT_URL": "none",
            **(environment or {}),
        }
        self.nodes: list[subprocess.Popen[bytes]] = []  # the head first

    def __enter__(self) -> Self:
        options = ["--head", f"--port={self._port}", f"--include-dashboard={self._jobs}"]
        options += [f"--dashboard-host={LOOPBACK}", f"--dashboard-port={self._jobs_port}"]
        try:
            self._start(options, self._head_cpus, self._host)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes[::-1]:
            self.kill(node)
        self._scratch.cleanup()

    def add_node(
        self,
        cpus: int = 1,
        *,
        options: Sequence[str] = (),
        host: str | None = None,
        prefix: Sequence[str] = (),
    ) -> subprocess.Popen[bytes]:
        """options: more for `ray start`. prefix: a command that runs it on `host`."""
        return self._start(
            [f"--address={self.address}", *options], cpus, host or self._host, prefix
        )

    def kill(self, node: subprocess.Popen[bytes]) -> None:
        """End every process of a node at once, as a power cut would."""
        kill_family(node.pid)
        node.communicate()
        self.nodes.remove(node)

    def _start(
        self, options: Sequence[str], cpus: int, host: str, prefix: Sequence[str] = ()
    ) -> subprocess.Popen[bytes]:
        command = [*prefix, sys.executable, __file__, "node", host, *options]
        command += [f"--num-cpus={cpus}", "--num-gpus=0"]
        # Ray's fixed default ports would clash between the nodes of one machine.
        command += ["--min-worker-port=0", "--max-worker-port=0"]
        # Not 0, with which some versions of Ray cannot find a job's log.
        command += [f"--dashboard-agent-listen-port={free_ports(1)[0]}"]
        with tempfile.TemporaryFile() as log:
            node = subprocess.Popen(
                command,
                env=self._node_environment,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
            self.nodes.append(node)
            assert node.stdout is not None
            deadline = threading.Timer(START_SECONDS, kill_family, [node.pid])
            deadline.daemon = True
            deadline.start()
            started = node.stdout.readline()
            deadline.cancel()
            if not started:
                log.seek(0)
                raise RuntimeError(f"A Ray node did not start:\n{log.read().decode()}")
        return node


def free_ports(count: int) -> list[int]:
    servers = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


def kill_family(pid: int) -> None:
    """Kill a process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _be_node(host: str, options: list[str]) -> None:
    """Run `ray start`, say so on stdout, and end the node when stdin closes."""
    report = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    from ray._private import ray_constants, services
    from ray._private.node import Node
    from ray.scripts.scripts import cli

    start_api_server = Node.start_api_server

    def start_without_cloud_lookup(node: Node, **options: Any) -> None:
        # The API server asks cloud metadata addresses where it is, unless its home says so.
        home = Path(os.environ["RAY_TMPDIR"])
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        if options["include_dashboard"]:
            with patch.dict(os.environ, HOME=str(home)):
                start_api_server(node, **options)

    try:
        with (
            patch.object(Node, "start_api_server", start_without_cloud_lookup),
            patch.object(Node, "start_ray_client_server"),
            # A second node needs this switch, with which Ray would swap loopback for the LAN.
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", True),
            patch.object(services, "get_node_ip_address", return_value=host),
        ):
            cli.main(["start", f"--node-ip-address={host}", *options], standalone_mode=False)
        print("started", file=report, flush=True)
        sys.stdin.read()
    except BaseException as error:
        print(repr(error), file=sys.stderr, flush=True)
    kill_family(os.getpid())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=2, help="worker nodes (default: 2)")
    parser.add_argument("--cpus", type=int, default=1, help="CPUs of each (default: 1)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LocalCluster() as cluster:
        for _ in range(options.nodes):
            cluster.add_node(options.cpus)
        print(f"# The head is at {cluster.address}. For `ray job submit`, in another shell:")
        settings = {**cluster.environment, "RAY_API_SERVER_ADDRESS": cluster.jobs_address}
        print("export", *(f"{name}={shlex.quote(value)}" for name, value in settings.items()))
        sys.stdout.flush()
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    if sys.argv[1:2] == ["node"]:
        _be_node(sys.argv[2], sys.argv[3:])
    else:
        main()
