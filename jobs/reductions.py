"""Greedy's ratio to the optimum on planted reduction instances, as a Ray job.

ray job submit --working-dir . -- python jobs/reductions.py --out URI

The sizes and seeds are in reductions.toml.
"""

import sys
from pathlib import Path

from distdt.cli.main import main

if __name__ == "__main__":
    main(["sweep", str(Path(__file__).with_suffix(".toml")), *sys.argv[1:]])
