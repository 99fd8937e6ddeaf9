"""One classification tree, as a Ray job.

ray job submit --working-dir . -- python jobs/fit.py s3://bucket/rows --target y --out URI
"""

import sys

from distdt.cli.main import main

if __name__ == "__main__":
    main(["fit", *sys.argv[1:]])
