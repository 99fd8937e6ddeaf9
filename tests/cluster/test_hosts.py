import subprocess
import sys
from pathlib import Path

from tests.ray_fixtures import ROOT, isolated


def test_separate_hosts_read_their_own_shards_from_s3(workloads, tmp_path):
    (_, shards, *options), (expected, _) = workloads["shards"]
    tree = tmp_path / "tree.parquet"
    command = isolated(sys.executable, "-m", "tests.cluster.hosts", shards, tree, *options)
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert tree.read_bytes() == expected["tree.parquet"]
    half_of_the_data = sum(part.stat().st_size for part in Path(shards).iterdir()) / 2
    assert [int(received) > half_of_the_data for received in done.stdout.split()] == [True, True]
