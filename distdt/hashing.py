"""Hashes for compiled code: the same on every machine, and no defence against an adversary."""

import hashlib

import numpy as np

from distdt.compiled import frozen, kernel, subroutine

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio

_BLOCK = 4096
_FACTORS = frozen(np.frombuffer(hashlib.shake_128(b"distdt").digest(4 * _BLOCK), "<u4") | 1)


@subroutine
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's mixer."""
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


def linear_hash(values: np.ndarray, salt: int, first: int = 0) -> int:
    """Σ value × an odd factor for its place, from `first`. Parts add up to the whole, mod 2^64."""
    words = np.ascontiguousarray(values)
    words = words.view(np.uint32) if words.itemsize >= 4 else words
    return int(_linear_hash(frozen(words), _FACTORS, salt, first))


@kernel(allocates=False)
def _linear_hash(words: np.ndarray, factors: np.ndarray, salt: int, first: int) -> np.uint64:
    total, done = np.uint64(0), 0
    while done < len(words):
        block, start = divmod(first + done, _BLOCK)
        part, own, in_block = words[done : done + _BLOCK - start], factors[start:], np.uint64(0)
        for place in range(len(part)):
            in_block += np.uint64(part[place]) * np.uint64(own[place])
        total += in_block * (scramble(GOLDEN + np.uint64(salt << 32 | block)) | np.uint64(1))
        done += len(part)
    return total
