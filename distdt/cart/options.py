"""The options that decide which tree is grown. Engines and workers are not among them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

from distdt.cart.criteria import CRITERIA
from distdt.cart.rules import MOST_ENUMERATED, Rules
from distdt.checks import one_of, whole_number
from distdt.data.binning import MAX_BINS
from distdt.errors import InputError

if TYPE_CHECKING:
    from distdt.cart.split.sampled import SampledSolver

_UNLIMITED = 2**31 - 1
_MAX_FOLDS = 10_000
_WORK_A_SUBSET = 8  # so each step up in `exact_limit` doubles the work that a search may take


@dataclass(frozen=True)
class Options:
    max_depth: int | None = None
    criterion: str = "twoing"
    branching: str = "binary"
    solver: "str | SampledSolver" = "exact"
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    exact_limit: int = 20  # most values, or classes, whose subsets are enumerated
    seed: int = 0
    min_weight_fraction_leaf: float = 0.0
    max_bins: int | None = None
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None
    ccp_alpha: float | Literal["cv"] = 0.0
    folds: int = 10
    test_size: float | None = None

    def __post_init__(self) -> None:
        one_of("criterion", self.criterion, tuple(CRITERIA))
        one_of("branching", self.branching, ("binary", "multiway"))
        if self.max_depth is not None:
            whole_number("max_depth", self.max_depth, 0, _UNLIMITED)
        whole_number("min_samples_split", self.min_samples_split, 2, _UNLIMITED)
        whole_number("min_samples_leaf", self.min_samples_leaf, 1, _UNLIMITED)
        whole_number("exact_limit", self.exact_limit, 2, MOST_ENUMERATED)
        whole_number("seed", self.seed, 0, 2**63 - 1)
        share = self.min_weight_fraction_leaf
        if not (isinstance(share, float | Real) and 0 <= share <= 0.5):
            raise InputError(f"min_weight_fraction_leaf must be from 0 to 0.5, not {share!r}.")
        if self.max_bins is not None:
            whole_number("max_bins", self.max_bins, 2, MAX_BINS)
        if not (self.class_weight is None or isinstance(self.class_weight, Mapping)):
            one_of("class_weight, if not a dict,", self.class_weight, ("balanced",))
        if (alpha := self.ccp_alpha) == "cv":
            whole_number("The number of folds", self.folds, 2, _MAX_FOLDS)
        elif not (isinstance(alpha, float | Real) and alpha >= 0):
            raise InputError(f"ccp_alpha must be 'cv' or a number from 0, not {alpha!r}.")
        if self.solver != "exact":
            from distdt.cart.split.sampled import SOLVERS, SampledSolver

            if not isinstance(self.solver, SampledSolver):
                one_of("solver", self.solver, ("exact", *SOLVERS))
                object.__setattr__(self, "solver", SOLVERS[self.solver]())

    @property
    def sampler(self) -> "SampledSolver | None":
        """None for the exact solver."""
        return None if isinstance(self.solver, str) else self.solver

    @property
    def solver_name(self) -> str:
        return self.sampler.name if self.sampler else "exact"

    def rules(self, total_weight: int, *, weighted: bool = False) -> Rules:
        return Rules(
            criterion=CRITERIA[self.criterion],
            max_depth=_UNLIMITED if self.max_depth is None else int(self.max_depth),
            min_split=int(self.min_samples_split),
            min_leaf=int(self.min_samples_leaf),
            min_leaf_weight=math.ceil(self.min_weight_fraction_leaf * total_weight),
            multiway=self.branching == "multiway",
            weighted=weighted,
            subset_limit=int(self.exact_limit),
            grouping_limit=int(self.exact_limit),
            work_limit=_WORK_A_SUBSET << max(int(self.exact_limit), Options.exact_limit),
        )

    def describe(self) -> dict[str, Any]:
        """As a run stores them."""
        return vars(self) | {"solver": self.sampler.describe() if self.sampler else "exact"}

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Options":
        """Fields that are left out take their defaults."""
        values = {it.name: description[it.name] for it in fields(cls) if it.name in description}
        if values.get("solver", "exact") != "exact":
            from distdt.cart.split.sampled import solver_from

            values["solver"] = solver_from(values["solver"])
        return cls(**values)
