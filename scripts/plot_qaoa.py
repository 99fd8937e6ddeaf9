"""Regenerate the plots of docs/qaoa.md, and print its table: `python -m scripts.plot_qaoa`."""

from collections.abc import Callable, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from distdt import QAOA
from distdt.experiments.compare import interval
from scripts.benchmarks.harness import ROOT
from scripts.benchmarks.qaoa_quality import adult_q_trees, median_chances, real_tables

PICTURE = ROOT / "docs" / "images" / "qaoa.svg"
TABLES, NOISY_TABLES, NOISY_QUBITS = 200, 20, 6
P_BEST = "median P(best split)"

# Colour tells the mixer, and dashes the encoding.
FORMS = {
    ("exact", "weighted"): {"color": "#0072b2", "marker": "o"},
    ("exact", "plain"): {"color": "#d55e00", "marker": "s"},
    ("quadratic", "weighted"): {"color": "#0072b2", "marker": "o", "ls": "--", "mfc": "white"},
    ("quadratic", "plain"): {"color": "#d55e00", "marker": "s", "ls": "--", "mfc": "white"},
}
CONTROL = {"color": "#555555", "ls": ":", "label": "uniform"}
SEARCHES = [
    {"color": "#009e73", "marker": "^", "label": "hill, shots × p evaluations"},
    {"color": "#cc79a7", "marker": "v", "label": "anneal, shots × p evaluations"},
]

Case = Callable[[float], tuple[dict, list[np.ndarray]]]


def plot_chances(axes: Axes, xs: Sequence[float], case: Case) -> None:
    """`case(x)` gives the solver's options and the tables."""
    for (encoding, mixer), style in FORMS.items():
        chances = [
            median_chances(QAOA(encoding=encoding, mixer=mixer, **options), tables)
            for options, tables in map(case, xs)
        ]
        label = f"{encoding} encoding, {mixer} mixer"
        axes.plot(xs, [one["p_best"] for one in chances], label=label, **style)
    axes.plot(xs, [one["p_best_uniform"] for one in chances], **CONTROL)


def plot_q_trees(axes: Axes, shots: Sequence[int]) -> None:
    def plot(solvers: list, style: dict) -> None:
        found = (interval(adult_q_trees(one)) for one in solvers)
        means, lows, highs = np.transpose([[it.mean] * 3 if it.low is None else it for it in found])
        axes.plot(shots, means, **style)
        axes.fill_between(shots, lows, highs, color=style["color"], alpha=0.1, lw=0)

    for (encoding, mixer), style in FORMS.items():
        plot([QAOA(encoding=encoding, mixer=mixer, shots=n) for n in shots], style)
    for place, style in enumerate([CONTROL, *SEARCHES]):
        plot([QAOA(shots=n).controls()[place] for n in shots], style)


def print_table() -> None:
    print("| Encoding | Mixer | p | Best, 10 | Best, 16 | Within 1%, 10 | Within 1%, 16 |")
    print("|---" * 7 + "|")
    for encoding, mixer in FORMS:
        for layers in 5, 20:
            solver = QAOA(encoding=encoding, mixer=mixer, layers=layers)
            both = [median_chances(solver, real_tables(width, TABLES)) for width in (10, 16)]
            cells = (f"{one[key]:.2g}" for key in ("p_best", "p_near") for one in both)
            print(f"| {encoding} | {mixer} | {layers} | {' | '.join(cells)} |")
    cells = (f"{one[key]:.1g}" for key in ("p_best_uniform", "p_near_uniform") for one in both)
    print(f"| uniform control | | | {' | '.join(cells)} |")


def main() -> None:
    print_table()
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "qaoa", "lines.markersize": 4})
    figure = Figure((9, 7), layout="constrained")
    by_qubits, by_layers, by_noise, by_shots = figure.subplots(2, 2).flat

    plot_chances(by_qubits, range(4, 19, 2), lambda n: ({}, real_tables(n, TABLES)))
    by_qubits.set(title="p = 5", xlabel="qubits", ylabel=P_BEST, yscale="log")

    layers, tables = (1, 2, 3, 5, 7, 10, 15, 20), real_tables(13, TABLES)
    plot_chances(by_layers, layers, lambda p: ({"layers": p}, tables))
    by_layers.set(title="13 qubits", xlabel="layers, p", ylabel=P_BEST, xticks=layers)

    few = real_tables(NOISY_QUBITS, NOISY_TABLES)
    plot_chances(by_noise, (1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1), lambda x: ({"noise": x}, few))
    by_noise.set(title=f"{NOISY_QUBITS} qubits, p = 5", ylabel=P_BEST, xscale="log")
    by_noise.set(xlabel="error rate of a CX gate", ylim=0)

    shots = 1, 4, 16, 64, 256, 1024
    plot_q_trees(by_shots, shots)
    by_shots.set(title="Adult, depth 6, p = 5", xlabel="shots", xscale="log")
    by_shots.set(ylabel="mean Q_tree of ten seeds")
    by_shots.set_xticks(shots, map(str, shots))
    by_shots.minorticks_off()

    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    lines, names = by_qubits.get_legend_handles_labels()
    more, more_names = by_shots.get_legend_handles_labels()
    figure.legend(
        lines + more[1:], names + more_names[1:], loc="outside upper center", ncols=3, frameon=False
    )
    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
