"""The paper's tables, as a Ray job.

ray job submit --working-dir . -- python jobs/reproduce.py --out s3://bucket/paper
"""

import sys

from distdt.cli.main import main

if __name__ == "__main__":
    main(["reproduce", *sys.argv[1:]])
