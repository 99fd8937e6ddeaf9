import numpy as np
import pytest

from distdt import QAOA
from distdt.runs import open_run

SMALL = "--layers", "1,4", "--qubits", "6", "--tables", 64, "--steps", 15
COUNTS = [[9, 1, 0], [2, 7, 1], [0, 3, 8], [4, 4, 1], [1, 0, 5]]


@pytest.mark.parametrize("mixer", ["weighted", "plain"])
@pytest.mark.parametrize("encoding", ["exact", "quadratic"])
def test_tuned_angles_improve_and_load(cli, tmp_path, mixer, encoding):
    options = "--mixer", mixer, "--qaoa-encoding", encoding
    assert cli("tune", *SMALL, *options, "--out", tmp_path).status == 0
    deep = open_run(tmp_path).metrics.to_pylist()[-1]
    assert deep["after"] > deep["before"] > deep["uniform"]
    solver = QAOA(angles=tmp_path, layers=4, encoding=encoding)
    assert solver.mixer == mixer
    assert solver == QAOA(angles=str(tmp_path / "angles.json"), layers=4, encoding=encoding)
    shipped = QAOA(layers=4, encoding=encoding, mixer=mixer)
    assert not np.allclose(solver.probabilities(COUNTS), shipped.probabilities(COUNTS))


def test_start_adds_to_earlier_angles(cli, tmp_path):
    cli("tune", *SMALL, "--out", tmp_path / "first")
    more = "--layers", 4, "--qubits", 3, "--steps", 2, "--start", tmp_path / "first"
    assert cli("tune", *more, "--out", tmp_path / "second").status == 0
    first, second = (QAOA(angles=tmp_path / name, layers=4).angles for name in ("first", "second"))
    assert [(one.layers, one.qubits) for one in second] == [(1, 6), (4, 3), (4, 6)]
    assert set(first) < set(second)
    for other in "--mixer=plain", "--qaoa-encoding=quadratic":
        assert cli("tune", *more, other, "--out", tmp_path / "third").status == 2


def test_every_engine_gives_the_same_angles(cli, tmp_path, ray_cluster):
    plan = "--layers", 2, "--qubits", 12, "--tables", 70, "--steps", 3
    engines = {"one": ("--workers", 1), "two": (), "ray": ("--address", ray_cluster.address)}
    for name, options in engines.items():
        assert cli("tune", *plan, *options, "--out", tmp_path / name).status == 0
    assert len({open_run(tmp_path / name).bytes("angles.json") for name in engines}) == 1


@pytest.mark.parametrize("options", [("--layers", 0), ("--qubits", 1), ("--qubits", 24)])
def test_a_bad_plan_is_refused(cli, tmp_path, options):
    assert cli("tune", *options, "--out", tmp_path / "run").status == 2
    assert not (tmp_path / "run").exists()
