import pytest

from distdt.report.blocks import text_of
from distdt.report.charts import Axis, Point, means
from distdt.report.sweeps import _along


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([0.0, 0.3, 1.0], ["0", "0.2", "0.4", "0.6", "0.8", "1"]),
        ([3, 4], ["3", "4"]),
        ([1, 4, 16, 1024], ["1", "4", "16", "1,024"]),
        ([0.002, 0.5], ["0.001", "0.01", "0.1", "1"]),
        ([0.5], ["0.5"]),
    ],
)
def test_an_axis_has_round_ticks_and_holds_every_value(values, ticks):
    axis = Axis(values, 0, 100, log=True)
    assert [text for _, text in axis.ticks] == ticks
    assert all(0 <= axis.place(value) <= 100 for value in values)


def test_a_series_without_the_axis_is_level():
    rows = [("a", 1, 0.0), ("a", 1, 1.0), ("a", 2, 1.0), ("b", None, 0.25)]
    series = means([dict(zip("sxy", row, strict=True)) for row in rows], "s", "x", "y")
    assert series["a"] == [Point(1, 0.5, 0, 1), Point(2, 1, 1, 1)]
    assert [point[:2] for point in series["b"]] == [(1, 0.25), (2, 0.25)]


def test_noisy_cells_get_their_own_plot_and_are_not_averaged_into_others():
    names = "solver", "shots", "noise", "backend", "q_tree"
    rows = [
        {"dataset": "d", **dict(zip(names, row, strict=True))}
        for row in [
            ("qaoa", 1, None, "native", 0.5),
            ("qaoa", 4, None, "native", 1.0),
            ("qaoa", 4, "cx=0.01", "aer", 0.25),
            ("uniform", 4, None, None, 0.125),
        ]
    ]
    [by_shots], [by_noise] = (_along(rows, x, "q_tree") for x in ("shots", "noise"))
    assert [line.hints for line in by_shots.lines] == [["shots 1: 0.5", "shots 4: 1"]]
    assert [line.hints[-1] for line in by_noise.lines] == [
        "CX error rate 0.01: 0.25",
        "CX error rate 0.01: 0.125",
    ]


def test_a_q_tree_short_of_1_is_never_rounded_to_it():
    assert text_of(0.999999) == "0.9999"
