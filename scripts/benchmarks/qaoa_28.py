"""The widest circuit that is simulated: Ames's `Neighborhood`, through the command line."""

from collections.abc import Iterator

from scripts.benchmarks.harness import DISTDT, Row, process_cost, shared


def rows() -> Iterator[Row]:
    fit = *DISTDT, "fit", shared("more/ames.csv.gz"), "--target", "MS SubClass", "--max-depth", 1
    fit += "--solver", "qaoa", "--max-qubits", 28
    process_cost(fit)  # compiles, and makes a virtual machine back that much memory
    (one, _), (two, peak) = (process_cost([*fit, "--workers", n]) for n in (1, 2))
    work = "QAOA at Ames's root, 28 qubits, whole process"
    yield Row(work, "peak memory", peak / 1e9, 6, unit="GB", at_most=True)
    yield Row.speedup(f"{work}, two threads", "one", two, one)
