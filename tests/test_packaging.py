import os
import subprocess
import sys
import zipfile

from tests.conftest import ROOT


def test_a_wheel_works_outside_the_checkout_and_compiles_nothing_again(cli, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    expected = cli("reproduce", "--out", tmp_path / "earlier").out

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert run("-c", "import distdt; print(distdt.__file__)").stdout.startswith(str(tmp_path))
    done = run("-m", "distdt", "reproduce")
    assert (done.returncode, done.stdout) == (0, expected)
    assert "Compiling" not in done.stderr
