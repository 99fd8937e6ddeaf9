"""Drawing a large tree, against scikit-learn's exports of a tree of as many nodes."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

from distdt import TreeClassifier
from distdt.drawing import draw
from distdt.report import render_report
from distdt.runs import open_run
from scripts.benchmarks.harness import Row, seconds


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(17_000, 10)).round(3), rng.integers(3, size=17_000)
    ours = TreeClassifier().fit(X, y)
    theirs = DecisionTreeClassifier(max_leaf_nodes=ours.tree_.n_leaves).fit(X, y)
    time = partial(seconds, budget=0.3)
    peers = {
        "export_text": time(partial(export_text, theirs, max_depth=1000)),
        "export_graphviz": time(partial(export_graphviz, theirs, filled=True)),
    }
    size = f"{len(ours.tree_):,} nodes"
    for format in ("text", "rules", "key", "sql", "dot", "svg"):
        peer = "export_graphviz" if format in ("dot", "svg") else "export_text"
        taken = time(partial(draw, ours.tree_, format))
        yield Row.speedup(f"Draw {size} as {format}", peer, taken, peers[peer])
    with tempfile.TemporaryDirectory() as folder:
        ours.save(f"{folder}/run")
        taken = time(lambda: render_report(open_run(f"{folder}/run")))
    yield Row.speedup(f"Report on {size}", "export_graphviz", taken, peers["export_graphviz"])
