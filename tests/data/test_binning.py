import numpy as np
import pytest

from distdt.data import binning
from distdt.data.binning import Sketch, codes_at, exact_bins


@pytest.mark.parametrize("n_distinct", [1, 7, 250, 255, 256, 5000])
def test_codes_are_ranks_with_missing_last(n_distinct):
    rng = np.random.default_rng(n_distinct)
    values = np.append(np.tile(rng.normal(size=n_distinct - 1), 3), [0.0, -0.0, np.nan, np.nan])
    rng.shuffle(values)
    found, codes = exact_bins(values)
    distinct, ranks = np.unique(values, return_inverse=True)
    assert found.lows.tolist() == distinct[:-1].tolist()
    assert (codes.tolist(), found.has_missing) == (ranks.tolist(), True)


@pytest.mark.parametrize("seed", range(10))
def test_bins_do_not_depend_on_how_rows_are_divided(seed, monkeypatch):
    monkeypatch.setattr(binning, "_SKETCH_CELLS", 256)
    rng = np.random.default_rng(seed)
    values = rng.standard_cauchy(5000) if seed % 2 else np.sort(1.7e9 + rng.integers(0, 9000, 5000))
    whole = Sketch.of(*exact_bins(values))
    merged = Sketch.of(*exact_bins(np.array([np.nan])))
    for part in np.split(values, np.sort(rng.integers(0, 5000, 6))):
        merged = Sketch.merged([merged, Sketch.of(*exact_bins(part))])
    assert 128 <= len(whole.counts) <= 256
    assert all(map(np.array_equal, merged[:4], whole[:4]))

    bins = whole.bins(8)
    codes = codes_at(bins, *exact_bins(values))
    assert ((bins.lows[codes] <= values) & (values <= bins.highs[codes])).all()
    assert np.bincount(codes) == pytest.approx([625] * 8, rel=0.25)
