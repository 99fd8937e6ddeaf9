"""Exact and QAOA trees compared by Q_tree, as a Ray job.

ray job submit --working-dir . -- python jobs/compare.py DATA --target y --heights 3,5 --out URI
"""

import sys

from distdt.cli.main import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
