"""`TreeClassifier`: the classification tree as a scikit-learn estimator."""

import os
import warnings
from contextlib import AbstractContextManager, nullcontext
from numbers import Integral, Number
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state, column_or_1d

from distdt.cart.options import Options
from distdt.cart.predict import apply, class_counts, unproven_message, unseen_message
from distdt.data import guards
from distdt.data.columns import as_array, columns_of
from distdt.data.dataset import Domain
from distdt.data.encoder import Categorical
from distdt.engine import Engine, open_engine
from distdt.errors import InputError
from distdt.fit import fit, rows_of_table
from distdt.locations import Location
from distdt.model import Model
from distdt.text import listed
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver


class TreeClassifier(ClassifierMixin, BaseEstimator):
    """A classification tree that finds the best partition of each categorical column's values.

    X is a pandas or Polars DataFrame, an Arrow table, an array or a sparse matrix. Text, category
    and boolean columns are categorical. Missing values need no imputing.

    Parameters
    ----------
    max_depth : the paper's h; the root has depth 0. None grows until the leaves are pure.
    solver : "exact", "qaoa", "uniform", "hill" or "anneal"; or a configured one, such as `QAOA()`.
    criterion : "twoing", "gini" or "entropy".
    branching : "binary", or "multiway" for one child for each category.
    min_samples_split, min_samples_leaf : a number of rows, or a share of them.
    min_weight_fraction_leaf : the least share of all the weight that a leaf may have.
    categorical_features : further columns to treat as categorical: names, indexes or "all".
        It also keeps a column in which nearly every value differs, which is otherwise left out.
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
    left_out_ : the columns that were empty, or looked like names or ids.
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
        if y is None:
            raise InputError("TreeClassifier requires y to be passed, but the target y is None.")
        name, is_category = getattr(y, "name", None), _is_category(y)
        if not hasattr(y, "__arrow_c_stream__") or getattr(y, "ndim", 1) != 1:
            y = _one_dimensional(y)
        if sample_weight is not None:
            sample_weight = np.ma.filled(np.asanyarray(sample_weight, np.float64), np.nan)
        columns = columns_of(X)
        options = self._options(columns.n_rows)
        with self._open_engine() as engine:
            rows = rows_of_table(
                columns,
                y,
                options,
                engine,
                weights=sample_weight,
                target=name if isinstance(name, str) and name else None,
                categorical=self.categorical_features,
            )
            _heed_guards(rows.domain, None if is_category else columns.n_rows)
            self._adopt(fit(rows, options), getattr(y, "dtype", None))
        if not options.sampler and not self.tree_.proven.all():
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

        self._tree()
        with RunWriter(location, kind="fit", overwrite=overwrite) as run:
            self._model.save(run)

    @classmethod
    def of(cls, model: Model) -> Self:
        """Fitted, with the parameters that grow this model."""
        options: dict[str, Any] = vars(model.options) | {"categorical_features": model.categorical}
        del options["test_size"]
        estimator = cls(random_state=options.pop("seed"), cv=options.pop("folds"), **options)
        estimator._adopt(model, None)
        return estimator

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

    def _adopt(self, model: Model, dtype: Any) -> None:
        self._model, self.tree_, self.n_features_in_ = model, model.tree, len(model.tree.schema)
        self.ccp_alpha_, self.pruning_path_ = model.ccp_alpha, model.path
        self.left_out_, self.screened_out_ = list(model.left_out), list(model.screened_out)
        if not isinstance(dtype, np.dtype):
            dtype = object if any(isinstance(label, str) for label in model.classes) else None
        self.classes_ = np.array(model.classes, dtype)
        self.__dict__.pop("feature_names_in_", None)
        if model.is_named:
            self.feature_names_in_ = model.tree.schema.names.to_numpy(zero_copy_only=False)

    def _options(self, n_rows: int) -> Options:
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
            max_bins=self.max_bins,
            class_weight=self.class_weight,
            ccp_alpha=self.ccp_alpha,
            folds=self.cv,
        )

    def _open_engine(self) -> AbstractContextManager[Engine]:
        if not isinstance(self.engine, str):
            return nullcontext(self.engine)
        workers = 1 if self.n_jobs is None else self.n_jobs
        if isinstance(workers, int) and workers < -1:
            workers = max(1, (os.cpu_count() or 1) + 1 + workers)
        return open_engine(self.engine, None if workers == -1 else workers)


def _is_category(y: Any) -> bool:
    kind = getattr(y, "dtype", getattr(y, "type", None))
    return hasattr(kind, "ordered")  # as pandas' categories and Arrow's dictionaries have


def _heed_guards(domain: Domain, n_rows: int | None) -> None:
    """`n_rows` is None if the target's type says that it holds classes."""
    classes = domain.classes
    if n_rows and guards.is_thin_target(len(classes), n_rows) and isinstance(classes[-1], Number):
        raise InputError(
            f"Unknown label type: the target is continuous, with {len(classes):,} values in "
            f"{n_rows:,} rows. A classification tree needs classes. Bin y first or, if these are "
            "classes, give it as text or as a pandas category."
        )
    if reasons := {name: it for name, it in domain.left_out.items() if it != guards.EMPTY}:
        advice = "To keep such a column, name it in categorical_features."
        if len(domain.left_out) == len(domain.schema):
            raise InputError(f"{guards.no_column_left(reasons)} {advice}")
        message = f"Left out {listed(list(reasons))}: {min(reasons.values())}. {advice}"
        warnings.warn(message, stacklevel=3)


def _one_dimensional(y: Any) -> Any:
    if hasattr(y, "__arrow_c_array__"):
        return y
    y = as_array(y)
    return y if y.ndim == 1 else column_or_1d(y, warn=True)
