import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from distdt.cli.main import main

pytest_plugins = ["tests.ray_fixtures"]

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "cases"
SHARED = ROOT.parent / "shared" / "data"

# What `--quick` leaves out, besides the tests marked `slow`.
SLOW_PATHS = {
    "cart/sampled/test_qiskit.py",
    "cluster",
    "data/reading/test_fuzz.py",
    "engine/test_connection.py",
    "engine/test_faults.py",
    "test_compiled.py",
    "test_packaging.py",
}
SLOW_TESTS = {
    "test_a_full_disk_gives_status_1",
    "test_a_stopped_sweep_is_unfinished_and_resumes",
    "test_equal_values_match_in_every_type_and_file",
    "test_heavy_libraries_load_only_when_used",
    "test_one_answer_for_missing_unseen_infinite_dated_decimal_and_weighted",
    "test_one_sweep_holds_every_kind_of_grid",
    "test_public_files_agree_with_a_plain_reading",
    "test_results_are_utf8_whatever_the_locale",
    "test_satlib_formulas_go_through_the_whole_chain",
    "test_the_examples_run",
    "test_the_time_limit_bounds_the_sat_solver",
}
SERVER_FIXTURES = {"chromium", "ray_cluster", "s3"}
SERVER_PARAMETERS = {"database": ("mysql", "postgres"), "engine": ("ray",), "location": ("s3",)}


class QuickImports:
    @staticmethod
    def find_spec(name, *_):
        if name in ("playwright", "ray"):
            raise ModuleNotFoundError(f"A test that imports {name} needs the `slow` mark.")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="no slow test, Ray, browser or server")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out by --quick")
    if config.getoption("quick"):
        sys.meta_path.insert(0, QuickImports)


def pytest_ignore_collect(collection_path, config):
    is_slow = any(collection_path == ROOT / "tests" / path for path in SLOW_PATHS)
    return (is_slow and config.getoption("quick")) or None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


def is_quick(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return not (
        item.get_closest_marker("slow")
        or item.originalname in SLOW_TESTS
        or SERVER_FIXTURES.intersection(item.fixturenames)
        or any(parameters.get(name) in values for name, values in SERVER_PARAMETERS.items())
    )


@pytest.fixture(scope="session")
def shared():
    """Find a public data file that is kept beside the checkout, or skip the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/data/{name}, which is not part of the repository")
        return SHARED / name

    return find


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run the command line in this process."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capfd.readouterr())

    return run
