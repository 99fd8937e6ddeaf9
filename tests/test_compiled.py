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
DAMAGES = {
    "zeroed": lambda data: data[:500] + bytes(200) + data[700:],
    "cut": lambda data: data[: len(data) // 2],
    "empty": lambda data: b"",
}


def test_the_cache_follows_content_and_survives_damage(tmp_path):
    def run(folder, offset, cache="cache"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "caller.py").write_text(CALLER)
        (tmp_path / folder / "callee.py").write_text(CALLEE.format(offset))
        done = subprocess.run(
            [sys.executable, tmp_path / folder / "caller.py"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)},
            capture_output=True,
            text=True,
            check=True,
        )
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
