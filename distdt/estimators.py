"""`TreeClassifier`: the classification tree as a scikit-learn estimator."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight

from distdt.cart import Options, apply
from distdt.cart.grow.fitting import threads_for, wide_columns
from distdt.cart.model_selection import select_tree
from distdt.cart.predict import class_counts, unproven_message, unseen_message
from distdt.cart.storing import class_details, metrics_row
from distdt.data.columns import as_array, columns_of
from distdt.data.encoder import Categorical, Dataset, encode_columns
from distdt.data.weights import weighted
from distdt.engine import Engine, open_engine
from distdt.errors import InputError
from distdt.locations import Location
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver
    from distdt.runs import Run


class TreeClassifier(ClassifierMixin, BaseEstimator):
    """A classification tree that finds the best partition of each categorical column's values.

    X is a pandas or Polars DataFrame, an Arrow table, an array or a sparse matrix. Text, category
    and boolean columns are categorical. Missing values need no imputing.

    Parameters
    ----------
    max_depth : the paper's h; the root has depth 0. None grows until the leaves are pure.
    solver : "exact", "qaoa", "uniform", or a configured `QAOA` or `Uniform`.
    criterion : "twoing", "gini" or "entropy".
    branching : "binary", or "multiway" for one child for each category.
    min_samples_split, min_samples_leaf : a number of rows, or a share of them.
    min_weight_fraction_leaf : the least share of all the weight that a leaf may have.
    categorical_features : further columns to treat as categorical: names, indexes or "all".
    max_bins : bin each real column first. None keeps exact thresholds.
    ccp_alpha : the price of a leaf in cost-complexity pruning, as a share of rows misclassified.
        0 does not prune; "cv" chooses it by cross-validation and the one-standard-error rule,
        and leaves out columns of many values that only fit noise.
    cv : the number of folds for `ccp_alpha="cv"`.
    class_weight : "balanced", or a weight for each class label.
    exact_limit : search exactly while a column's values or the classes number at most this.
    n_jobs : threads or Ray actors; -1 is one for each CPU. It never changes the tree.
    engine : "local" for threads, "ray", "auto", or an open `distdt.engine.Engine`.
    random_state : seeds sampled solvers and folds. None is 0.

    Attributes
    ----------
    tree_ : the `Tree`.
    classes_, n_features_in_, feature_names_in_, feature_importances_ : as in scikit-learn.
    ccp_alpha_ : the price that was used.
    pruning_path_ : with `ccp_alpha="cv"`, each pruned tree's price, leaves and error; else None.
    screened_out_ : the columns of many values that cross-validation left out as noise.
    """

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        solver: "str | SampledSolver" = "exact",
        criterion: str = "twoing",
        branching: str = "binary",
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        categorical_features: Categorical = None,
        max_bins: int | None = None,
        ccp_alpha: float | Literal["cv"] = 0.0,
        cv: int = 10,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        exact_limit: int = Options.exact_limit,
        n_jobs: int | None = 1,
        engine: str | Engine = "local",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.solver = solver
        self.criterion = criterion
        self.branching = branching
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.categorical_features = categorical_features
        self.max_bins = max_bins
        self.ccp_alpha = ccp_alpha
        self.cv = cv
        self.class_weight = class_weight
        self.exact_limit = exact_limit
        self.n_jobs = n_jobs
        self.engine = engine
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        start = time.perf_counter()
        if y is None:
            raise InputError("TreeClassifier requires y to be passed, but the target y is None.")
        if not hasattr(y, "__arrow_c_stream__") or getattr(y, "ndim", 1) != 1:
            y = _one_dimensional(y)
        alpha = self.ccp_alpha
        if alpha != "cv" and not (isinstance(alpha, float | Real) and alpha >= 0):
            raise InputError(f"ccp_alpha must be 'cv' or a number from 0, not {alpha!r}.")
        columns = columns_of(X)
        settings = self._settings(columns.n_rows)
        with self._open_engine() as engine:
            dataset = encode_columns(
                columns,
                y,
                categorical=self.categorical_features,
                max_bins=self.max_bins,
                mapper=threads_for(columns.n_rows, len(columns.names), engine).map,
            )
            classes = _class_array(dataset.domain.classes, getattr(y, "dtype", None))
            dataset = self._weighted(dataset, classes, sample_weight)
            selection = select_tree(dataset, settings, alpha, self.cv, engine)
        self._adopt(selection.tree, classes, columns.names if columns.is_named else None)
        self.ccp_alpha_, self.pruning_path_ = selection.alpha, selection.path
        self.screened_out_ = list(selection.screened_out)
        self._fitted_with, self._seconds = settings, time.perf_counter() - start
        self._wide_columns = wide_columns(dataset.domain, settings)
        if not settings.sampler and not self.tree_.proven.all():
            warnings.warn(unproven_message(self.tree_), stacklevel=2)
        return self

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row reaches, as its `node` in `tree_.to_frame()`."""
        tree, columns = self._tree(), columns_of(X)
        if not (columns.is_named and hasattr(self, "feature_names_in_")):
            columns = columns._replace(is_named=False)
            if len(columns.names) != self.n_features_in_:
                raise InputError(
                    f"X has {len(columns.names)} features, but TreeClassifier is expecting "
                    f"{self.n_features_in_} features as input."
                )
        leaves, n_unseen = apply(tree, columns)
        if n_unseen:
            warnings.warn(unseen_message(n_unseen), stacklevel=2)
        return leaves

    def predict(self, X: Any) -> np.ndarray:
        leaves = self.apply(X)
        if len(leaves) < len(self.tree_):
            return self.classes_.take(self.tree_.label.take(leaves))
        return self.classes_.take(self.tree_.label).take(leaves)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The weighted class shares of each row's leaf, in the order of `classes_`."""
        leaves = self.apply(X)
        return class_counts(self.tree_).shares_of(leaves)

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """A (rows, nodes) matrix with a 1 at each node that the row passes."""
        nodes = self.apply(X)
        tree = self.tree_
        starts = np.append(0, np.cumsum(tree.depth[nodes] + 1))
        path, places = np.empty(starts[-1], np.int32), starts[1:] - 1
        while len(nodes):
            path[places] = nodes
            nodes, places = tree.parent[nodes[nodes > 0]], places[nodes > 0] - 1
        shape = len(starts) - 1, len(tree)
        return sparse.csr_matrix((np.ones(len(path), np.intp), path, starts), shape)

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._tree().importances

    def get_depth(self) -> int:
        return self._tree().height

    def get_n_leaves(self) -> int:
        return self._tree().n_leaves

    def save(self, location: Location, *, overwrite: bool = False) -> None:
        """Store the model as a run, for `distdt.load` and the command line."""
        from distdt.runs import RunWriter

        tree, settings = self._tree(), self._fitted_with
        options = settings.describe() | {"max_bins": self.max_bins, "ccp_alpha": self.ccp_alpha_}
        options |= {"folds": self.cv, "class_weight": self._stored_class_weight()}
        if self.categorical_features is not None:
            options["categorical"] = tree.schema.categorical_columns
        with RunWriter(location, kind="fit", options=options, overwrite=overwrite) as run:
            run.write_tree(tree)
            run.write_metrics([metrics_row("", tree, settings, self._seconds)])
            run.details = class_details(self.classes_.tolist()) | {
                "is_named": hasattr(self, "feature_names_in_"),
                "solved_exactly": self._wide_columns,
                "screened_out": self.screened_out_,
            }

    @classmethod
    def from_run(cls, run: "Run", name: str | None = None) -> Self:
        tree = run.tree(name)
        settings = Options.from_description(run.options) if run.kind == "fit" else Options()
        parameters: dict[str, Any] = vars(settings) | {"max_bins": run.options.get("max_bins")}
        alpha: float = run.details.get("ccp_alpha", run.options.get("ccp_alpha")) or 0.0
        model = cls(random_state=parameters.pop("seed"), ccp_alpha=alpha, **parameters)
        classes = _class_array(run.details.get("classes", tree.labels.to_pylist()), None)
        weights = run.options.get("class_weight")
        if isinstance(weights, list):
            weights = dict(zip(classes.tolist(), weights, strict=True))
        model.class_weight, model.cv = weights, run.options.get("folds", model.cv)
        model.categorical_features = run.options.get("categorical")
        is_named = run.details.get("is_named", True)
        model._adopt(tree, classes, tree.schema.names.to_pylist() if is_named else None)
        model.ccp_alpha_, model._fitted_with = alpha, settings
        model._seconds = run.metrics["seconds"][0].as_py() if run.kind == "fit" else 0.0
        model._wide_columns = run.details.get("solved_exactly", [])
        model.pruning_path_, model.screened_out_ = None, run.details.get("screened_out", [])
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """Jupyter draws a fitted model's tree."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if hasattr(self, "tree_"):
            from distdt.drawing import notebook_svg

            return {"text/plain": bundle["text/plain"], "image/svg+xml": notebook_svg(self.tree_)}
        return bundle

    def _tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            raise NotFittedError("This TreeClassifier is not fitted yet. Call `fit` first.")
        return self.tree_

    def _adopt(self, tree: Tree, classes: np.ndarray, names: list[str] | None) -> None:
        self.tree_, self.classes_, self.n_features_in_ = tree, classes, len(tree.schema)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, object)

    def _settings(self, n_rows: int) -> Options:
        def in_rows(size: Any, least: int) -> Any:
            is_share = isinstance(size, float) and 0 < size <= 1
            return max(least, int(np.ceil(size * n_rows))) if is_share else size

        seed: Any = self.random_state or 0
        if not isinstance(seed, int | Integral):
            seed = check_random_state(seed).randint(2**31)
        return Options(
            max_depth=self.max_depth,
            criterion=self.criterion,
            branching=self.branching,
            solver=self.solver,
            min_samples_split=in_rows(self.min_samples_split, 2),
            min_samples_leaf=in_rows(self.min_samples_leaf, 1),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            exact_limit=self.exact_limit,
            seed=seed,
        )

    @contextmanager
    def _open_engine(self) -> Iterator[Engine]:
        if not isinstance(self.engine, str):
            yield self.engine
            return
        workers = 1 if self.n_jobs is None else self.n_jobs
        if isinstance(workers, int) and workers < -1:
            workers = max(1, (os.cpu_count() or 1) + 1 + workers)
        with open_engine(self.engine, None if workers == -1 else workers) as engine:
            yield engine

    def _stored_class_weight(self) -> str | list[float] | None:
        if not isinstance(self.class_weight, dict):
            return self.class_weight
        return [float(self.class_weight.get(label, 1)) for label in self.classes_]

    def _weighted(self, dataset: Dataset, classes: np.ndarray, sample_weight: Any) -> Dataset:
        weights = (
            None
            if sample_weight is None
            else np.ma.filled(np.asanyarray(sample_weight, np.float64), np.nan)
        )
        if weights is not None and weights.shape != dataset.y.shape:
            raise InputError(f"sample_weight has shape {weights.shape}, not {dataset.y.shape}.")
        if self.class_weight is not None:
            y = classes[dataset.y]
            by_class = compute_class_weight(self.class_weight, classes=classes, y=y)
            weights = by_class[dataset.y] * (1.0 if weights is None else weights)
        return dataset if weights is None else weighted(dataset, weights)


def _one_dimensional(y: Any) -> Any:
    if hasattr(y, "__arrow_c_array__"):
        return y
    y = as_array(y)
    return y if y.ndim == 1 else column_or_1d(y, warn=True)


def _class_array(classes: list[Any], dtype: Any) -> np.ndarray:
    if isinstance(dtype, np.dtype):
        return np.array(classes, dtype)
    return np.array(classes, object if any(isinstance(c, str) for c in classes) else None)
