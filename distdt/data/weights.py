"""Rows' weights as whole *units*, so that every sum of them is exact in any order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from distdt.data.dataset import MAX_WEIGHT, Dataset
from distdt.errors import InputError

_WIDEST_RANGE = 1e280
_LEAST_EXPONENT, _GREATEST_EXPONENT = -1074, 1023  # of a float64


def class_weights(wanted: Mapping[Any, float] | str, dataset: Dataset) -> np.ndarray:
    """Each row's weight for its class, from "balanced" or a weight for some labels."""
    classes = dataset.domain.classes
    if isinstance(wanted, str):
        return (len(dataset) / (len(classes) * np.bincount(dataset.y)))[dataset.y]
    # As in scikit-learn, a label that a fold lacks is fine while every class has a weight.
    if (unknown := wanted.keys() - classes) and set(classes) - wanted.keys():
        raise InputError(f"class_weight names {min(unknown, key=str)!r}, which is not a class.")
    return np.array([wanted.get(label, 1) for label in classes], np.float64)[dataset.y]


def weighted(dataset: Dataset, weights: np.ndarray) -> Dataset:
    """Whole weights are their own units. Others get a power of two as their unit."""
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("Each weight must be finite and not negative, and not every weight zero.")
    if not weights.all():
        dataset, weights = dataset.take(np.flatnonzero(weights)), weights[weights > 0]
    least, greatest = float(weights.min()), float(weights.max())
    if greatest > least * _WIDEST_RANGE:
        raise InputError(
            f"The weights run from {least:g} to {greatest:g}, which is too wide a range. Set the "
            "smallest to 0."
        )
    exponent = 0
    if greatest > MAX_WEIGHT or weights.sum() > MAX_WEIGHT or (weights % 1).any():
        exponent = int(_unit_exponents(weights, np.array([len(weights)]))[0])
        exponent = min(max(exponent, _LEAST_EXPONENT), _GREATEST_EXPONENT)
    domain = replace(dataset.domain, weight_unit=2.0**exponent)
    return _in_units(replace(dataset, domain=domain), np.ldexp(weights, -exponent))


def rescaled(dataset: Dataset, sizes: np.ndarray) -> Dataset:
    """With a unit of its own for each of several runs of rows."""
    exponents = _unit_exponents(dataset.unrounded, sizes)
    return _in_units(dataset, np.ldexp(dataset.unrounded, -np.repeat(exponents, sizes)))


def _unit_exponents(weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each run, the least power of two in which its total fits."""
    starts, runs = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    _, scales = np.frexp(np.maximum.reduceat(weights, starts))  # or the sums could overflow
    # Sorted, so that the totals do not depend on the order of the rows.
    ordered = np.sort(weights) if len(sizes) == 1 else weights[np.lexsort((weights, runs))]
    totals = np.add.reduceat(np.ldexp(ordered, -scales[runs]), starts)
    # Rounding up adds less than one unit a row.
    return scales + np.ceil(np.log2(totals / (MAX_WEIGHT - sizes))).astype(np.int32)


def _in_units(dataset: Dataset, weights: np.ndarray) -> Dataset:
    units = np.maximum(np.rint(weights), 1).astype(np.int32)
    unrounded = weights[:0] if np.array_equal(units, weights) else weights
    return replace(dataset, weights=units, unrounded=unrounded)
