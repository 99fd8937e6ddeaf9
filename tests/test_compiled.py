import os
import subprocess
import sys

CALLER = """
import logging
from callee import offset
from distdt.compiled import kernel

logging.basicConfig(level=logging.INFO)

@kernel
def total(x):
    return x + offset()

print(total(1))
"""
CALLEE = "from distdt.compiled import subroutine\n@subroutine\ndef offset():\n    return {}\n"
OVERRUN = """
import numpy as np
from distdt.compiled import kernel, subroutine

@subroutine
def item(values, place):
    return values[place]

@kernel(allocates=False)
def third(values):
    return item(values, 2)

third(np.arange(3)[:2])
"""
DAMAGES = {
    "zeroed": lambda data: data[:500] + bytes(200) + data[700:],
    "cut": lambda data: data[: len(data) // 2],
    "empty": lambda data: b"",
}


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_cache_follows_content_and_survives_damage(tmp_path):
    def run(folder, offset, cache="cache"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "caller.py").write_text(CALLER)
        (tmp_path / folder / "callee.py").write_text(CALLEE.format(offset))
        done = python(tmp_path / folder / "caller.py", NUMBA_CACHE_DIR=tmp_path / cache)
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "Compiling" in done.stderr

    assert run("first", 10) == (11, True)
    assert run("moved", 10) == (11, False)
    assert run("edited", 20) == (21, True)
    for name, damage in DAMAGES.items():
        for file in (tmp_path / "cache").rglob("*.kernel"):
            file.write_bytes(damage(file.read_bytes()))
        assert run(name, 10) == (11, True)
    assert run("mended", 10) == (11, False)
    (tmp_path / "file").touch()
    assert run("nowhere to write", 10, "file/cache") == (11, True)


def test_bounds_checks_do_not_share_code_with_ordinary_runs(tmp_path):
    (tmp_path / "overrun.py").write_text(OVERRUN)
    for checks in ("0", "1", "0"):
        done = python(tmp_path / "overrun.py", NUMBA_CACHE_DIR=tmp_path, NUMBA_BOUNDSCHECK=checks)
        assert (done.returncode, "IndexError" in done.stderr) == (int(checks), checks == "1")


def test_uncompiled_mode_is_refused():
    done = python("-m", "distdt", "reproduce", NUMBA_DISABLE_JIT=1)
    assert done.returncode == 2
    assert done.stderr.strip().endswith("Unset NUMBA_DISABLE_JIT.")
