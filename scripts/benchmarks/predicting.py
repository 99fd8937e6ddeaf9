"""Using a fitted tree: predicting, pruning and comparing."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from distdt import TreeClassifier, q_tree
from distdt.cart.metrics import rightly_labelled
from distdt.cart.pruning import collapse_prices
from distdt.tree import Tree
from scripts.benchmarks import tables
from scripts.benchmarks.harness import Row, once, race, seconds

N_ROWS, N_TRAINING = 1_000_000, 30_000


def prices_of(tree: Tree) -> np.ndarray:
    return collapse_prices(tree, tree.weight - rightly_labelled(tree))


def rows() -> Iterator[Row]:
    real, categorical = tables.real(N_ROWS, 20, 5), tables.categorical(N_ROWS, 20, 5, 3)
    for kind, (X, y) in ("real", real), ("categorical", categorical):
        codes = np.ascontiguousarray(tables.as_codes(X))  # rows together is fastest to predict
        for depth in 8, None:
            model = TreeClassifier(depth).fit(X[:N_TRAINING], y[:N_TRAINING])
            peer = DecisionTreeClassifier(max_depth=depth).fit(codes[:N_TRAINING], y[:N_TRAINING])
            ours, theirs = race(partial(model.predict, X), partial(peer.predict, codes))
            work = f"Predict {N_ROWS:,} x 20 {kind}, {len(model.tree_):,} nodes"
            yield Row.speedup(
                work, f"scikit-learn, {peer.tree_.node_count:,} nodes", ours, theirs, 2
            )

    X, y = tables.words(10_000, 3000, 30)
    fitted, by_row = (TreeClassifier().fit(X, y), DecisionTreeClassifier().fit(X, y)), X.tocsr()
    ours, theirs = race(*(partial(one.predict, by_row) for one in fitted))
    yield Row.speedup("Predict 10,000 x 3,000 sparse", "scikit-learn", ours, theirs)

    X, y = real[0][:N_TRAINING], real[1][:N_TRAINING]
    ours = seconds(lambda: prices_of(TreeClassifier().fit(X, y).tree_))
    theirs = once(lambda: DecisionTreeClassifier().cost_complexity_pruning_path(X, y))
    yield Row.speedup(f"Fit and pruning path, {N_TRAINING:,} x 20", "scikit-learn", ours, theirs, 2)
    tree = model.tree_
    ours = seconds(lambda: q_tree(tree, tree), budget=0.2)
    yield Row(f"Q_tree, {len(tree):,} nodes", "", ours * 1e3, unit="ms")
