from dataclasses import replace

import numpy as np
import pytest

from distdt.errors import InputError
from distdt.qaoa import tuning
from distdt.qaoa.hamiltonians import Diagonals
from distdt.qaoa.schedules import KNOTS, Schedule, from_json, nearest, shipped, to_json


def examples(qubits=5, count=6):
    random = np.random.default_rng(0)
    weights = random.lognormal(0, 2, (count, qubits)) * random.choice([-1, 1], (count, qubits))
    spins = 1 - 2 * (np.arange(0, 2**qubits, 2) >> np.arange(qubits)[:, None] & 1)
    hamiltonians = Diagonals.scaling((weights @ spins) ** 2)
    return tuning.Examples(hamiltonians, 2 * hamiltonians.energies.argmax(axis=1))


def test_weighted_angles_follow_their_formula():
    schedule, (hamiltonians, _) = shipped("exact", "weighted", 5, 5), examples()
    x = np.log2(hamiltonians.influences()).clip(KNOTS[0], KNOTS[-1])
    _, gammas, betas = schedule.circuits(hamiltonians)
    stretched = np.exp(np.outer(-2 - x.mean(axis=1), schedule.stretch))
    np.testing.assert_allclose(gammas, schedule.gammas * stretched)
    for layer, line in enumerate(schedule.betas):
        np.testing.assert_allclose(betas[:, layer], np.interp(x, KNOTS, line), atol=1e-12)


@pytest.mark.parametrize("mixer", ["plain", "weighted"])
def test_the_tuners_gradient_matches_finite_differences(mixer):
    parts, vector = [examples()], tuning._to_vector(tuning.ramp(2, mixer))

    def loss(vector):
        gain, slope = tuning._gain(parts, (0, tuning._from_vector(vector, 2, 5)))
        price, price_slope = tuning._roughness(vector, 2)
        return price - gain, price_slope - slope

    steps = 1e-6 * np.eye(len(vector))
    expected = [(loss(vector + step)[0] - loss(vector - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(loss(vector)[1], expected, rtol=1e-5, atol=1e-6)


def test_the_nearest_schedule_goes_by_layers_and_then_by_qubits():
    ramps = {layers: tuning.ramp(layers, "plain") for layers in (2, 10)}
    known = [replace(ramps[p], qubits=qubits) for p, qubits in [(2, 20), (10, 4), (10, 9)]]
    assert nearest(known, 10, 20) is known[2]
    resized = nearest(known, 3, 4)
    assert resized.qubits == 20
    assert resized.gammas == pytest.approx([0.7, 0.9, 1.1])


def test_schedules_survive_json():
    schedules = (tuning.ramp(3, "plain"), tuning.ramp(2, "weighted"))
    assert from_json(to_json(schedules), "file") == schedules
    assert from_json(b'{"gammas": [1], "betas": [2]}', "file") == (Schedule([1], [2]),)


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff",
        b"[1, 2]",
        b'{"format": 2, "schedules": []}',
        b'{"schedules": []}',
        b'{"gammas": [1]}',
        b'{"gammas": [], "betas": []}',
        b'{"gammas": [1, 2], "betas": [1]}',
        b'{"gammas": [NaN], "betas": [1]}',
        b'{"gammas": [1e308], "betas": [1]}',
        b'{"gammas": ["x"], "betas": [1]}',
        b'{"gammas": [1], "betas": [1], "stretch": [0]}',
        b'{"gammas": [1], "betas": [1], "qubits": 0}',
    ],
)
def test_a_bad_file_is_refused(text):
    with pytest.raises(InputError, match="mine is not a file of angles"):
        from_json(text, "mine")
