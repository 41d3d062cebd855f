# SPDX-License-Identifier: BSD-3-Clause
import numpy as np
import pytest

from vbasim._results.samples import Samples
from vbasim._results.timings import SHARES


@pytest.mark.parametrize("count", [1, 2, 10, 63, 64, 65, 1000, 10_000])
@pytest.mark.parametrize("spread", [1, 2, 4096, 4097, 10**7, 2**48])
def test_figures_by_chunks_are_those_of_the_whole(tmp_path, monkeypatch, count, spread):
    monkeypatch.setattr("vbasim._results.samples._CHUNK", 64 if count <= 1000 else 4000)
    words = np.random.default_rng(count).integers(5000, 5000 + spread, count + 5)
    words.tofile(tmp_path / "samples")
    samples = Samples(tmp_path / "samples", 1, count + 4).part(2, count)
    wanted = words[3:-2]
    assert samples.total() == wanted.sum()
    assert samples.quantiles(SHARES) == list(np.quantile(wanted, SHARES, method="inverted_cdf"))
