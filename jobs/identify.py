"""An identification tree, as a Ray job.

ray job submit --working-dir . -- python jobs/identify.py TABLE --method refine --out URI
"""

import sys

from distdt.cli.main import main

if __name__ == "__main__":
    main(["identify", *sys.argv[1:]])
