"""Refusals, rival writers, checkpoints, and failures at every step of an overwrite."""

import errno
import itertools
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
from pyarrow import fs

from distdt.errors import InputError, MachineError
from distdt.locations import resolve
from distdt.runs import RunWriter, locking, open_run
from distdt.runs.folder import Folder
from tests.ray_fixtures import ROOT, isolated
from tests.runs.examples import mark_of, write


def names_in(location):
    filesystem, root = resolve(location)
    infos = filesystem.get_file_info(fs.FileSelector(root, recursive=True))
    return {info.path.removeprefix(f"{root}/") for info in infos if info.is_file}


def files_of(mark):
    return {"run.json", "tree.parquet", "metrics.parquet", f"trees/{mark}.parquet"}


def interrupt(location, arrays=None, **options):
    """Start a run, load and save a checkpoint, and fail. Return what was loaded."""
    with suppress(KeyboardInterrupt), RunWriter(location, kind="fit", **options) as writer:
        loaded = writer.checkpoint.load("level/3")
        if arrays is not None:
            writer.checkpoint.save("level/3", arrays)
        raise KeyboardInterrupt
    return loaded


def test_overwriting_needs_leave_and_removes_only_our_files(location):
    write(location, "a")
    Folder(location).write("trees/notes.txt", b"mine")
    with pytest.raises(InputError, match="--overwrite"), RunWriter(location, kind="fit"):
        pytest.fail("the work began")
    write(location, "b")
    assert mark_of(location) == "b"
    assert names_in(location) == files_of("b") | {"trees/notes.txt"}


@pytest.mark.parametrize("name", ["run.json", "metrics.parquet", "trees/a.parquet"])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name):
    Folder(tmp_path).write(name, b"{}")
    with pytest.raises(InputError, match=name):
        write(tmp_path, "a")
    assert names_in(tmp_path) == {name}
    assert (tmp_path / name).read_bytes() == b"{}"


def test_an_unusable_location_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for location in (tmp_path / "file", tmp_path / "file" / "run", "", "nowhere://run"):
        with pytest.raises(InputError):
            write(location, "a")


def test_a_failed_run_leaves_no_folder(tmp_path):
    interrupt(tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


def test_a_second_writer_is_refused_and_does_no_harm(location, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 3.0)
    with RunWriter(location, kind="sweep") as first:
        first.write_metrics([{"writer": 1}])
        with pytest.raises(InputError, match="Another job"):
            write(location, "b")
    assert open_run(location).metrics.to_pylist() == [{"writer": 1}]


def test_a_silent_writer_on_s3_is_replaced_and_cannot_publish(s3, monkeypatch):
    location = s3("silent")
    silent = RunWriter(location, kind="sweep").__enter__()  # its next renewal is 5 s away
    silent.write_metrics([{"writer": 1}])
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.3)
    write(location, "b")
    with pytest.raises(InputError, match="Another job"):
        silent.__exit__(None)
    assert mark_of(location) == "b"


def test_a_rival_that_waits_or_died_waiting_on_s3_does_not_stop_the_first(s3):
    location = s3("waited-for")
    with RunWriter(location, kind="sweep") as first:
        first.write_metrics([{"writer": 1}])
        Folder(location).write("_distdt/writers/rival", b"")
    assert open_run(location).metrics.to_pylist() == [{"writer": 1}]


def test_a_checkpoint_serves_only_the_same_job(location):
    job = {"options": {"depth": 3}, "fingerprint": "x"}
    assert interrupt(location, {"open": np.arange(3)}, **job) is None
    assert interrupt(location, **job | {"options": {"depth": 4}}) is None
    assert interrupt(location, **job | {"fingerprint": "y"}) is None
    assert interrupt(location, **job)["open"].tolist() == [0, 1, 2]
    write(location, "a")
    assert names_in(location) == files_of("a")


def test_a_damaged_checkpoint_is_redone(tmp_path, caplog):
    interrupt(tmp_path, {"open": np.arange(3)})
    (file,) = tmp_path.rglob("*.checkpoint")
    file.write_bytes(file.read_bytes()[:-1])
    assert interrupt(tmp_path) is None
    assert "damaged" in caplog.text


class Breakdown:
    """Lets a number of changes to a folder through, then fails one (an error) or all (a kill)."""

    def __init__(self, patch, after, lasting):
        self.struck = False
        counter, lock = itertools.count(), threading.Lock()

        def failing(change):
            def attempt(folder, name, *rest):
                if "writers" not in name and "lock" not in name:  # claims end with their process
                    with lock:
                        step = next(counter)
                    if step == after or (lasting and step > after):
                        self.struck = True
                        raise OSError(errno.EIO, "broken")
                return change(folder, name, *rest)

            return attempt

        for name in ("write", "move", "remove", "remove_folder"):
            patch.setattr(Folder, name, failing(getattr(Folder, name)))


@pytest.mark.parametrize("lasting", [False, True], ids=["error", "kill"])
def test_an_overwrite_can_stop_at_any_step(location, lasting, monkeypatch):
    stride = 1 if Folder(location).is_local else 5
    outcomes = []
    write(location, "a")
    for after in itertools.count(0, stride):
        with monkeypatch.context() as patch:
            breakdown = Breakdown(patch, after, lasting)
            with suppress(MachineError):
                write(location, "b")
        outcomes.append(mark_of(location))
        if outcomes[-1] == "a" and not lasting:
            assert names_in(location) == files_of("a")

        interrupt(location, overwrite=True)  # the next writer tidies up, even if it then fails
        assert names_in(location) == files_of(outcomes[-1])
        assert mark_of(location) == outcomes[-1]
        if not breakdown.struck:
            break
        if outcomes[-1] == "b":
            write(location, "a")
    assert outcomes == sorted(outcomes)
    assert outcomes.count("a") >= 12 // stride


FULL_DISK = """
import os, subprocess, sys
from distdt.errors import MachineError
from tests.runs.examples import mark_of, write

disk = sys.argv[1]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk], check=True)
write(f"{disk}/run", "a")
space = os.statvfs(disk)
for pages_left in range(space.f_bavail):
    with open(f"{disk}/ballast", "wb") as ballast:
        ballast.write(bytes((space.f_bavail - pages_left) * space.f_bsize))
    try:
        write(f"{disk}/run", "b")
        break
    except MachineError as error:
        print(error, mark_of(f"{disk}/run"), sorted(os.listdir(f"{disk}/run")))
print(mark_of(f"{disk}/run"))
"""


def test_a_full_disk_is_reported_and_leaves_the_earlier_run(tmp_path):
    command = isolated(sys.executable, "-c", FULL_DISK, tmp_path)
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *failures, last = done.stdout.splitlines()
    assert len(failures) > 4
    assert set(failures) == {
        f"Cannot write the run at {tmp_path}/run: No space left on device. "
        "a ['metrics.parquet', 'run.json', 'tree.parquet', 'trees']"
    }
    assert last == "b"


FULL_DISK_COMMANDS = """
mount -t tmpfs -o size=64k tmpfs disk && head -c 65536 /dev/zero >disk/ballast
distdt() { "$PYTHON" -m distdt "$@"; echo "status $?" >&2; }
distdt fit t.csv --target y --out disk/run
distdt predict run t.csv --out disk/out.csv
distdt report run --out disk/page.html
distdt show run >disk/tree.txt
"""


def test_a_full_disk_gives_status_1(cli, tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    cli("fit", tmp_path / "t.csv", "--target", "y", "--out", tmp_path / "run")
    command = isolated("env", f"PYTHON={sys.executable}", "sh", "-c", FULL_DISK_COMMANDS)
    messages = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert messages.count("status 1\n") == messages.count("No space left on device") == 4, messages


def test_a_missing_bucket_is_reported_without_the_secret(s3):
    location = s3("run").replace("@bucket/", "@absent/")
    for use in (open_run, lambda place: write(place, "a")):
        with pytest.raises(InputError, match="s3://absent/run") as raised:
            use(location)
        assert "test-secret" not in str(raised.value)
