"""A grid of experiments, as a Ray job.

ray job submit --working-dir . -- python jobs/sweep.py jobs/study.toml --out URI
"""

import sys

from distdt.cli.main import main

if __name__ == "__main__":
    main(["sweep", *sys.argv[1:]])
