"""Run inside fresh namespaces: use a private Ray, and print what it did to its host."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from distdt.engine import open_engine
from tests.engine import tasks

NETWORK = """
link add lan type veth peer name outside
link set lan addrgenmode none
link set outside addrgenmode none
address add 10.9.0.1/24 dev lan
link set lan up
link set outside up
route add default via 10.9.0.2
"""
STRANGER = """
import sys, ray
try: ray._raylet.GcsClient(address=sys.argv[1]).get_all_node_info(timeout=10)
except Exception as error: print(type(error).__name__)
"""


def main():
    assert list(psutil.net_if_addrs()) == ["lo"], "not in a namespace of its own"
    subprocess.run(["ip", "-batch", "-"], input=NETWORK, text=True, check=True)
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ["RAY_TMPDIR"] = scratch
        before = set(psutil.pids())
        with open_engine("ray", 2) as engine:
            import ray

            actors = set(engine.map(tasks.process_id, range(8)))
            sockets = psutil.net_connections("inet")
            commands = [" ".join(process.cmdline()) for process in psutil.process_iter()]
            (log,) = Path(scratch).glob("*/session_2*/logs/python-core-driver-*.log")
            exports_metrics = "Disabled stats" not in log.read_text()
            stranger = subprocess.run(
                [sys.executable, "-c", STRANGER, ray.get_runtime_context().gcs_address],
                env={**os.environ, "RAY_AUTH_TOKEN": "wrong"},
                capture_output=True,
                text=True,
            )
        started = [psutil.Process(pid) for pid in set(psutil.pids()) - before]
        ends = [end for entry in sockets for end in (entry.laddr, entry.raddr) if end]
        findings = {
            "actors": len(actors),
            "addresses": sorted({end.ip.removeprefix("::ffff:") for end in ends}),
            "api_server": any("dashboard.py" in command for command in commands),
            "exports_metrics": exports_metrics,
            "stranger": stranger.stdout.strip().rpartition("\n")[2],
            "packets_sent": psutil.net_io_counters(pernic=True)["lan"].packets_sent,
            "processes_left": [it.name() for it in started if it.status() != psutil.STATUS_ZOMBIE],
            "folders_left": [path.name for path in Path(scratch).iterdir()],
        }
    print(json.dumps(findings))


if __name__ == "__main__":
    main()
