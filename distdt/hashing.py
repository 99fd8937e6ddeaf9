"""Hashes and random streams: the same on every machine, and no defence against an adversary."""

import hashlib
from collections.abc import Sequence

import numpy as np

from distdt.compiled import frozen, int64, kernel, subroutine

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio

_BLOCK, _STACKED_CELLS = 4096, 2**14
_FACTORS = frozen(np.frombuffer(hashlib.shake_128(b"distdt").digest(4 * _BLOCK), "<u4") | 1)


@subroutine
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's mixer."""
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@subroutine
def random_word(stream: np.ndarray) -> np.uint64:
    """The next from `stream[0]`."""
    stream[0] += GOLDEN
    return scramble(stream[0])


@subroutine
def random_fraction(stream: np.ndarray) -> float:
    """Uniform, and strictly between 0 and 1."""
    return (float(random_word(stream) >> np.uint64(12)) + 0.5) * 2.0**-52


def linear_hash(columns: Sequence[np.ndarray], first_row: int = 0) -> int:
    """Σ cell × an odd factor for its place, mod 2^64. So the hashes of runs of rows add up.

    The columns are equally long, and hold floats or integers from 0.
    """
    span, total = max(1, _STACKED_CELLS // max(len(columns[0]), 1)), 0
    for start in range(0, len(columns), span):
        cells = np.array(columns[start : start + span]) if span > 1 else columns[start][None]
        words = frozen(cells if cells.itemsize < 4 else cells.view(np.uint32))
        total += _linear_hash(words, _FACTORS, start, first_row)
    return total % 2**64


@kernel(allocates=False)
def _linear_hash(words: np.ndarray, factors: np.ndarray, first_column: int, first_row: int) -> int:
    total = np.uint64(0)
    for column in range(len(words)):
        done = 0
        while done < words.shape[1]:
            block, start = divmod(first_row + done, _BLOCK)
            part, own = words[column, done : done + _BLOCK - start], factors[start:]
            in_block, place_key = np.uint64(0), np.uint64((first_column + column) << 32 | block)
            for place in range(len(part)):
                in_block += np.uint64(part[place]) * np.uint64(own[place])
            total += in_block * (scramble(GOLDEN + place_key) | np.uint64(1))
            done += len(part)
    return int64(total)
