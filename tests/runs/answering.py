"""What a version of distdt makes of stored runs, through its public names alone.

`python tests/runs/answering.py FOLDER` prints that as JSON. The files in `answers/` are its output
under the version that wrote each folder.
"""

import hashlib
import itertools
import json
import sys
import warnings
from pathlib import Path

import pandas as pd

import distdt
from distdt.runs import open_run

SHAPE = [
    "parent",
    "feature",
    "threshold",
    "categories",
    "n_rows",
    "class_counts",
    "label",
    "proven",
]


def probes(tree):
    """Rows with every category, each side of every threshold, and missing and unseen values."""
    nodes, values = tree.to_frame(), {}
    for name, tests in nodes.groupby("feature"):
        below = nodes[nodes["parent"].isin(tests["node"])]["categories"].explode().dropna()
        steps = [
            at + step for at in tests["threshold"].dropna() if at < 1e300 for step in (-1e-9, 0)
        ]
        values[name] = [*sorted(set(below)), "unseen", None] if len(below) else [*steps, None]
    return pd.DataFrame(itertools.product(*values.values()), columns=list(values))


def answers(folder):
    found = {}
    for path in sorted(Path(folder).iterdir()):
        run = open_run(path)
        for name in [None] * run.has("tree") + run.tree_names:
            loaded, nodes = distdt.load(path, name), run.tree(name).to_frame()[SHAPE]
            own = {"nodes": hashlib.sha256(nodes.to_json().encode()).hexdigest()[:16]}
            if isinstance(loaded, distdt.Key):
                own |= {"cost": loaded.cost, "lower_bound": loaded.lower_bound}
            else:
                rows = probes(loaded.tree_)
                with warnings.catch_warnings(action="ignore"):
                    own["predictions"] = " ".join(map(str, loaded.predict(rows)))
                    own["first_class"] = " ".join(map(str, loaded.predict_proba(rows)[:, 0]))
            found[f"{path.name} {name or ''}".strip()] = own
    return found


if __name__ == "__main__":
    print(json.dumps(answers(sys.argv[1]), indent=1))
