"""Run the named areas, or all, and print each one's rows as a Markdown table."""

import argparse
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from scripts.benchmarks.harness import ROOT, Row

# Peers get one thread, as distdt does unless a row says otherwise.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")


def format_row(row: Row) -> str:
    def show(value: float) -> str:
        number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return number + ("" if row.unit in ("x", "%", "") else " ") + row.unit

    target = "" if row.target is None else ("≤ " if row.at_most else "") + show(row.target)
    verdict = {None: "", True: "met", False: "**missed**"}[row.met]
    cells = row.work, row.against, row.detail, show(row.figure), target, verdict
    return f"| {' | '.join(cells)} |"


def run(area: str) -> None:
    print(f"\n### {area}\n\n| Work | Against | Measured | Figure | Target | |\n{'|---' * 6}|")
    try:
        for row in import_module(f"scripts.benchmarks.{area}").rows():
            print(format_row(row), flush=True)
    except FileNotFoundError as absent:
        print(f"\nThe rest is skipped: it needs {absent}.")


def main() -> int:
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    areas = [path.stem for path in modules if "\ndef rows(" in path.read_text()]
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(areas))
    chosen = parser.parse_args().areas or areas
    if unknown := set(chosen) - set(areas):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")
    if len(chosen) == 1:
        run(chosen[0])
        return 0
    # A process for each area, so that none inherits another's memory or threads.
    command = [sys.executable, "-m", "scripts.benchmarks"]
    return max(subprocess.run([*command, area], cwd=ROOT).returncode != 0 for area in chosen)


if __name__ == "__main__":
    sys.exit(main())
