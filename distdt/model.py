"""A fitted tree with all that is known of its fit, and its form in a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from distdt.cart.metrics import Evaluation, accuracy
from distdt.cart.options import Options
from distdt.cart.pruning import PruningPath
from distdt.data.dataset import Fingerprint
from distdt.tree import Tree

if TYPE_CHECKING:
    from distdt.runs import Run, RunWriter

_DETAILS = (
    *("target", "is_named", "ccp_alpha", "grown_leaves"),
    *("left_out", "screened_out", "solved_exactly"),
)
_PATH_COLUMNS = "alpha", "leaves", "error", "standard_error"


@dataclass(frozen=True, eq=False)
class Model:
    tree: Tree
    options: Options
    classes: list[Any]  # with their original types
    target: str | None = None
    is_named: bool = True  # False if its columns go by position
    categorical: list[int] | None = None  # the columns that the user said were so
    ccp_alpha: float = 0.0  # the price that was used
    grown_leaves: int | None = None  # before pruning
    left_out: Sequence[str] = ()  # columns: by the guards,
    screened_out: Sequence[str] = ()  # by cross-validation,
    solved_exactly: Sequence[str] = ()  # and by a sampled solver
    path: PruningPath | None = None
    test: Evaluation | None = None
    fingerprint: Fingerprint | str = ""
    seconds: float = 0.0

    def metrics(self, dataset: str) -> dict[str, Any]:
        """A row of metrics.parquet. `accuracy` is on the training rows."""
        tree, options = self.tree, self.options
        row = {
            "dataset": dataset,
            "height": options.max_depth,
            "solver": options.solver_name,
            "shots": options.sampler and options.sampler.shots,
            "seed": options.seed,
            "nodes": len(tree),
            "q_tree": None,
            "accuracy": accuracy(tree),
            "seconds": self.seconds,
            "leaves": tree.n_leaves,
            "splits": len(tree) - tree.n_leaves,
            "exact_splits": tree.n_exact_splits,
            "unproven": int(np.count_nonzero(~tree.proven)),
        }
        if self.path:
            row["cv_accuracy"] = 1 - float(self.path.errors[self.path.chosen])
        return row | ({"test_accuracy": self.test.accuracy} if self.test else {})

    def description(self) -> dict[str, Any]:
        """As in run.json. A tree that is one of many in its run carries its own."""
        options = self.options.describe() | {"categorical": self.categorical}
        if isinstance(weights := self.options.class_weight, Mapping):
            options["class_weight"] = [float(weights.get(label, 1)) for label in self.classes]
        details = {name: getattr(self, name) for name in _DETAILS}
        # A tree's labels are text, and this keeps numbers and booleans what they are.
        classes = [it.item() if isinstance(it, np.generic) else it for it in self.classes]
        if all(isinstance(label, str | int | float) for label in classes):
            details["classes"] = classes
        return {"options": options, "details": details, "fingerprint": str(self.fingerprint)}

    def save(self, run: "RunWriter", dataset: str = "") -> None:
        """As the run's one model."""
        described = self.description()
        run.options |= described["options"]
        run.details, run.fingerprint = described["details"], described["fingerprint"]
        run.write_tree(self.tree)
        run.write_metrics([self.metrics(dataset)])
        if path := self.path:
            is_chosen = np.arange(len(path.alphas)) == path.chosen
            run.write_table("pruning", pa.table([*path, is_chosen], [*_PATH_COLUMNS, "chosen"]))
        if self.test:
            run.write_table("confusion", self.test.to_table())

    @classmethod
    def load(cls, run: "Run", name: str | None = None) -> Self:
        from distdt.migrations import description_in

        tree, described = run.tree(name), description_in(run, name)
        options, details, labels = described["options"], described["details"], tree.labels.tolist()
        known: dict[str, Any] = {key: details[key] for key in _DETAILS if key in details}
        classes = details.get("classes", labels)
        if isinstance(weights := options.get("class_weight"), list):
            options = options | {"class_weight": dict(zip(classes, weights, strict=True))}
        if run.has("pruning"):
            known["path"] = PruningPath(*map(np.array, run.table("pruning").select(_PATH_COLUMNS)))
        if run.has("confusion"):
            known["test"] = Evaluation.from_table(run.table("confusion"), labels)
        if run.kind == "fit":
            known["seconds"] = run.table("metrics", ["seconds"])[0][0].as_py()
        known |= {
            "categorical": options.get("categorical"),
            "fingerprint": described["fingerprint"],
        }
        return cls(tree, Options.from_description(options), classes, **known)
