"""The one way to a Model: encode rows, then hold some out, grow, prune and test."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from distdt.cart.grow.callbacks import Progress
from distdt.cart.model_selection import select_tree
from distdt.cart.options import Options
from distdt.cart.rows.base import Rows, Solved
from distdt.cart.rows.local import LocalRows, threads_for
from distdt.cart.rows.sample import Sample
from distdt.data.columns import Columns, columns_of
from distdt.data.dataset import Domain
from distdt.data.encoder import Categorical, encode
from distdt.data.weights import class_weights, weighted
from distdt.engine import SERIAL, Engine
from distdt.errors import InputError
from distdt.model import Model

if TYPE_CHECKING:
    from distdt.cart.rows.sharded import ShardedRows
    from distdt.data.reading import Reading, ReadOptions
    from distdt.runs import RunWriter


def fit(
    rows: Rows,
    options: Options,
    *,
    progress: Progress | None = None,
    run: "RunWriter | None" = None,
    solved: list[Solved] | None = None,
) -> Model:
    """`rows` were made with the same options. A `run` keeps a checkpoint, and may hold one.

    `solved` gets the tables that a sampled solver was given, and its answers.
    """
    start, domain, test_size = time.perf_counter(), rows.domain, options.test_size
    if test_size is not None and not (test_size < 1 and test_size * len(rows) >= 1):
        raise InputError(
            "--test-size must be a share between 0 and 1 that leaves rows on both sides; "
            f"{test_size:g} of {len(rows):,} rows does not."
        )
    solved_exactly, fingerprint = _too_wide_to_sample(domain, options), rows.fingerprint()
    if run:
        run.fingerprint = str(fingerprint)
    training = Sample(options.seed, test_size or 0.0)
    chosen = select_tree(rows, options, training, progress, run.checkpoint if run else None, solved)
    test = None
    if test_size:
        test = rows.target.evaluation(
            chosen.tree, rows.leaf_stats(chosen.tree, training.held_out())
        )
    return Model(
        **chosen._asdict(),
        options=options,
        classes=domain.classes,
        target=domain.target,
        is_named=domain.is_named,
        categorical=domain.categorical,
        left_out=list(domain.left_out),
        solved_exactly=solved_exactly,
        test=test,
        fingerprint=fingerprint,
        seconds=time.perf_counter() - start,
    )


def _too_wide_to_sample(domain: Domain, options: Options) -> list[str]:
    """The columns that the exact solver gets at some nodes. They may be refused instead."""
    names = []
    if (sampler := options.sampler) and sampler.wide != "decompose":
        for column in domain.schema.categorical_columns:
            if domain.n_codes[column] > sampler.max_values:
                names.append(domain.schema.name(column))
                sampler.refuse_if_too_wide(names[-1], int(domain.n_codes[column]))
    return names


def rows_of_table(
    columns: Columns,
    y: Any,
    options: Options,
    engine: Engine = SERIAL,
    *,
    weights: np.ndarray | None = None,
    target: str | None = None,
    categorical: Categorical = None,
) -> LocalRows:
    mapper = threads_for(columns.n_rows, len(columns.names), engine).map
    dataset = encode(
        columns, y, target=target, categorical=categorical, max_bins=options.max_bins, mapper=mapper
    )
    if weights is not None and weights.shape != dataset.y.shape:
        raise InputError(f"sample_weight has shape {weights.shape}, not {dataset.y.shape}.")
    if options.class_weight is not None:
        weights = class_weights(options.class_weight, dataset) * (1 if weights is None else weights)
    return LocalRows(dataset if weights is None else weighted(dataset, weights), engine)


def rows_of_reading(reading: "Reading", options: Options, engine: Engine = SERIAL) -> LocalRows:
    features = reading.table.drop_columns(reading.target)
    # A column that the reader left out for its cells stays in the schema, as it does in Python.
    for place, column in enumerate(it for it in reading.columns if it.is_in_schema):
        if column.kind == "left out":
            features = features.add_column(place, column.name, pa.nulls(len(features)))
    return rows_of_table(
        columns_of(features),
        reading.table[reading.target],
        options,
        engine,
        weights=None if reading.weights is None else reading.weights.to_numpy(False),
        target=reading.target,
        categorical=reading.categorical,
    )


def rows_of_files(
    locations: Sequence[str], target: str, reading: "ReadOptions", options: Options, engine: Engine
) -> "ShardedRows":
    from distdt.cart.rows.sharded import ShardedRows
    from distdt.data.reading.fragments import fragments_of
    from distdt.data.summary import summarise

    summary = summarise(fragments_of(locations), target, reading, options.max_bins, engine.map)
    return ShardedRows(summary, engine)
