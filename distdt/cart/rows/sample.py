"""Set rows aside for testing. The choice depends on their content and the seed, not their order."""

from itertools import chain

import numpy as np

from distdt.checks import whole_number
from distdt.data.encoder import Dataset
from distdt.errors import InputError

_MAX_FOLDS = 10_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def folds_of(dataset: Dataset, n_folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Every class is dealt evenly."""
    whole_number("The number of folds", n_folds, 2, _MAX_FOLDS)
    if len(dataset) < 2:
        raise InputError("Cross-validation needs more than 1 sample.")
    folds = np.empty(len(dataset), np.int32)
    folds[_shuffled_by_class(dataset, seed)] = np.arange(len(dataset)) % n_folds
    return folds


def train_and_test(dataset: Dataset, test_size: float, seed: int) -> tuple[Dataset, Dataset]:
    """The test part has about this share of every class."""
    if not 0 < test_size < 1 or not 0 < int(test_size * len(dataset)) < len(dataset):
        raise InputError(
            f"--test-size must be a share between 0 and 1 that leaves rows on both sides; "
            f"{test_size:g} of {len(dataset):,} rows does not."
        )
    # Another stream than the folds', which are later drawn from the training part.
    order = _shuffled_by_class(dataset, seed ^ (2**63 - 1))
    is_test = np.diff(np.floor(test_size * np.arange(len(dataset) + 1))) > 0
    return dataset.take(np.sort(order[~is_test])), dataset.take(np.sort(order[is_test]))


def _shuffled_by_class(dataset: Dataset, seed: int) -> np.ndarray:
    hashes = np.full(len(dataset), seed, np.uint64)
    columns = map(dataset.column, range(len(dataset.codes)))
    for codes in chain([dataset.y], columns, [dataset.weights] if len(dataset.weights) else []):
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(29)
        hashes += codes.astype(np.uint64)
    hashes *= _MIXER
    return np.lexsort((hashes, dataset.y))
