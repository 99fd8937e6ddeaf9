import numpy as np
import pytest
from scipy import stats

from distdt.qaoa.measurement import guess, measure

STREAMS = np.random.default_rng(0).integers(2**64, size=20_000, dtype=np.uint64)


def dense(samples, outcomes):
    counts = np.zeros((len(samples.z), outcomes), int)
    np.add.at(counts, (np.arange(len(counts))[:, None], samples.z // 2), samples.counts)
    return counts


# Few shots use the binomial by inversion, and many use it by rejection.
@pytest.mark.parametrize("shots", [1, 7, 100, 5000, 10**7])
def test_each_outcomes_count_is_binomial(shots):
    chances = np.array([0.02, 0, 0.6, 0.001, 0.129, 0, 0.25, 0])
    counts = dense(measure(np.tile(chances, (len(STREAMS), 1)), shots, STREAMS), len(chances))
    assert (counts.sum(axis=1) == shots).all()
    assert not counts[:, chances == 0].any()
    jitter = np.random.default_rng(1).random(len(counts))
    for column, chance in zip(counts.T[chances > 0], chances[chances > 0], strict=True):
        law = stats.binom(shots, chance)
        uniform = law.cdf(column - 1) + jitter * law.pmf(column)
        assert stats.kstest(uniform, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("shots", [3, 64])
def test_guesses_are_uniform(shots):
    counts = dense(guess(6, shots, STREAMS), 32)
    assert (counts.sum(axis=1) == shots).all()
    assert stats.chisquare(counts.sum(axis=0)).pvalue > 1e-4


def test_guesses_reach_every_bit_but_the_first():
    assert np.bitwise_or.reduce(guess(63, 100, STREAMS[:1]).z[0]) == 2**63 - 2


def test_shots_depend_on_the_stream_alone():
    chances = np.full((3, 16), 1 / 16)
    counts = dense(measure(chances, 40, STREAMS[[0, 1, 0]]), 16)
    assert np.array_equal(counts[0], counts[2])
    assert not np.array_equal(counts[0], counts[1])
