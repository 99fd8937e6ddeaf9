"""Run inside fresh namespaces: a sharded fit on two hosts that share no folder with the head.

The arguments are the folder of shards, and where to copy the run's tree.
"""

import subprocess
import sys
from pathlib import Path

import psutil

from cluster.local import LocalCluster
from distdt.runs import open_run
from distdt.runs.folder import Folder
from tests.ray_fixtures import NODE_ENVIRONMENT, ROOT, s3_server

HEAD, WORKERS = "10.9.0.1", {"one": "10.9.0.2", "two": "10.9.0.3"}


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True)


def make_hosts():
    assert list(psutil.net_if_addrs()) == ["lo"], "not in a namespace of its own"
    shell(
        f"mount -t tmpfs tmpfs /run; ip link add lan type bridge; ip address add {HEAD}/24 dev lan;"
        "ip link set lan up"
    )
    for name, address in WORKERS.items():
        shell(
            f"ip netns add {name}; ip link add {name} type veth peer name eth0 netns {name};"
            f"ip link set {name} master lan up; ip -n {name} address add {address}/24 dev eth0;"
            f"ip -n {name} link set eth0 up; ip -n {name} link set lo up"
        )


def main(shards, tree, *options):
    make_hosts()
    with (
        s3_server(HEAD) as uri,
        LocalCluster(jobs=False, host=HEAD, environment=NODE_ENVIRONMENT) as cluster,
    ):
        for part in Path(shards).iterdir():
            Folder(uri("rows")).write(part.name, part.read_bytes())
        # Empty folders hide the shards, Ray's files and the shared memory from each worker.
        hide = "; ".join(
            f"mount -t tmpfs tmpfs {folder}"
            for folder in (shards, cluster.folder / "ray", "/dev/shm")
        )
        for name, address in WORKERS.items():
            prefix = ["nsenter", f"--net=/run/netns/{name}", "unshare", "--mount"]
            cluster.add_node(host=address, prefix=[*prefix, "sh", "-ec", f'{hide}; exec "$@"', "-"])
        command = [sys.executable, "-m", "distdt", "fit", uri("rows"), *options]
        command += ["--address", cluster.address, "--out", uri("run")]
        subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
        Path(tree).write_bytes(open_run(uri("run")).bytes("tree.parquet"))
        print(*(psutil.net_io_counters(pernic=True)[name].bytes_sent for name in WORKERS))


if __name__ == "__main__":
    main(*sys.argv[1:])
