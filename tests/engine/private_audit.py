"""Run inside fresh namespaces: use Ray, and print what it did to its host.

The argument is `private` for a private instance, or `cluster` for a head on loopback.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from cluster.local import LocalCluster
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


def addresses():
    ends = [end for entry in psutil.net_connections("inet") for end in (entry.laddr, entry.raddr)]
    return sorted({end.ip.removeprefix("::ffff:") for end in ends if end})


def audit_cluster():
    with LocalCluster(head_cpus=1) as cluster:
        os.environ.update(cluster.environment, RAY_TMPDIR=str(cluster.folder))
        with open_engine(address="auto") as engine:
            # Ray's report of the death must not reach stdout.
            results = list(engine.map(tasks.die_once, range(4), shared=[str(cluster.folder)]))
            with open_engine("ray", 1, cluster.address.replace("127.0.0.1", "localhost")):
                pass  # the same Ray, by another name
            return {
                "results": results,
                "addresses": addresses(),
                "patched": "distdt.engine.private_instance" in sys.modules,
            }


def audit_private():
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ["RAY_TMPDIR"] = scratch
        before = set(psutil.pids())
        with open_engine("ray", 2) as engine:
            import ray

            actors = set(engine.map(tasks.process_id, range(8)))
            used = addresses()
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
        return {
            "actors": len(actors),
            "addresses": used,
            "api_server": any("dashboard.py" in command for command in commands),
            "exports_metrics": exports_metrics,
            "stranger": stranger.stdout.strip().rpartition("\n")[2],
            "processes_left": [it.name() for it in started if it.status() != psutil.STATUS_ZOMBIE],
            "folders_left": [path.name for path in Path(scratch).iterdir()],
        }


def main(kind):
    assert list(psutil.net_if_addrs()) == ["lo"], "not in a namespace of its own"
    subprocess.run(["ip", "-batch", "-"], input=NETWORK, text=True, check=True)
    logging.getLogger("distdt").setLevel(logging.ERROR)
    findings = {"cluster": audit_cluster, "private": audit_private}[kind]()
    findings["packets_sent"] = psutil.net_io_counters(pernic=True)["lan"].packets_sent
    print(json.dumps(findings))


if __name__ == "__main__":
    main(*sys.argv[1:])
