"""The job behind `distdt fit`: hold rows out, grow, prune, test and store."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from distdt.cart import Options, leaves_of
from distdt.cart.grow.fitting import threads_for, wide_columns
from distdt.cart.metrics import Evaluation, confusion_of
from distdt.cart.model_selection import Selection, select_tree
from distdt.cart.rows.sample import train_and_test
from distdt.cart.rows.sharded import grow_sharded
from distdt.cart.storing import class_details, metrics_row
from distdt.data.encoder import Domain
from distdt.data.reading import Reading
from distdt.data.summary import Survey
from distdt.data.weights import encode_reading
from distdt.engine import Engine
from distdt.runs import RunWriter

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Plan:
    settings: Options
    max_bins: int | None = None
    ccp_alpha: float | Literal["cv"] = 0.0
    folds: int = 10
    test_size: float | None = None

    def describe(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "settings"}
        return self.settings.describe() | own


@dataclass(frozen=True)
class Training:
    plan: Plan
    domain: Domain
    target: str
    selection: Selection
    seconds: float
    test: Evaluation | None = None

    def metrics(self, dataset: str) -> dict[str, Any]:
        row = metrics_row(dataset, self.selection.tree, self.plan.settings, self.seconds)
        if path := self.selection.path:
            row["cv_accuracy"] = 1 - float(path.errors[path.chosen])
        if self.test:
            row["test_accuracy"] = self.test.accuracy
        return row

    def store(self, run: RunWriter, dataset: str) -> None:
        run.write_tree(self.selection.tree)
        run.write_metrics([self.metrics(dataset)])
        if path := self.selection.path:
            columns = dict(zip(("alpha", "leaves", "error", "standard_error"), path, strict=True))
            is_chosen = np.arange(len(path.alphas)) == path.chosen
            run.write_table("pruning", pa.table(columns | {"chosen": is_chosen}))
        if self.test:
            run.write_table("confusion", self.test.to_table())
        run.details = class_details(self.domain.classes) | {
            "target": self.target,
            "ccp_alpha": self.selection.alpha,
            "screened_out": list(self.selection.screened_out),
            "solved_exactly": wide_columns(self.domain, self.plan.settings),
        }


def train(
    reading: Reading, plan: Plan, engine: Engine, run: RunWriter | None, progress: Progress
) -> Training:
    start, settings, target = time.perf_counter(), plan.settings, str(reading.target)
    mapper = threads_for(reading.table.num_rows, reading.table.num_columns, engine).map
    dataset = encode_reading(reading, max_bins=plan.max_bins, mapper=mapper)
    domain = dataset.domain
    if run:
        run.fingerprint = dataset.fingerprint()
    held_out = None
    if plan.test_size is not None:
        dataset, held_out = train_and_test(dataset, plan.test_size, settings.seed)

    checkpoint = run.checkpoint if run else None
    selection = select_tree(
        dataset,
        settings,
        plan.ccp_alpha,
        plan.folds,
        engine,
        progress=progress,
        checkpoint=checkpoint,
    )
    tree, test = selection.tree, None
    if held_out is not None:
        predicted = tree.label[leaves_of(tree, held_out)]
        confusion = confusion_of(domain.labels, held_out.y, domain.labels, predicted)
        test = Evaluation.of(confusion, domain.labels)
    return Training(plan, domain, target, selection, time.perf_counter() - start, test)


def train_on_shards(
    survey: Survey, plan: Plan, engine: Engine, run: RunWriter | None, progress: Progress
) -> Training:
    assert plan.ccp_alpha != "cv"
    start, domain, alpha = time.perf_counter(), survey.domain, plan.ccp_alpha
    if run:
        run.fingerprint = survey.fingerprint()
    checkpoint = run.checkpoint if run else None
    grown = grow_sharded(survey, plan.settings, engine, progress=progress, checkpoint=checkpoint)
    selection = Selection.at_price(grown, alpha)
    return Training(plan, domain, survey.target, selection, time.perf_counter() - start)
