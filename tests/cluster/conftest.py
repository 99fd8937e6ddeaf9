from typing import NamedTuple

import pytest

from distdt.cli.main import main
from scripts.workloads import WORKLOADS, prepare, result_of


class Workload(NamedTuple):
    arguments: list
    expected: tuple


@pytest.fixture(scope="session")
def workloads(tmp_path_factory):
    """A small command of each kind, and what it gives in a single thread."""
    folder, prepared = tmp_path_factory.mktemp("workloads"), {}
    for name in WORKLOADS:
        arguments, out = prepare(name, folder, scale=0.02), folder / f"{name}-run"
        with pytest.raises(SystemExit, match="0"):
            main([*arguments, "--engine", "local", "--workers", "1", "--out", str(out)])
        prepared[name] = Workload(arguments, result_of(out))
    return prepared
