# SPDX-License-Identifier: BSD-3-Clause
import numpy as np
import pytest

from vbasim._results.samples import Kind, Latencies, SampleFile
from vbasim._results.timings import SHARES


def exact(values):
    return list(np.quantile(values, SHARES, method="inverted_cdf"))


@pytest.mark.parametrize("count", [1, 2, 10, 63, 64, 65, 1000, 10_000])
@pytest.mark.parametrize("spread", [1, 2, 4096, 4097, 10**7, 2**48])
def test_figures_by_chunks_are_those_of_the_whole(tmp_path, monkeypatch, count, spread):
    monkeypatch.setattr("vbasim._results.samples._CHUNK", 64 if count <= 1000 else 4000)
    random = np.random.default_rng(count)
    values = random.integers(5000, 5000 + spread, 2 * count).astype("<u8")
    kinds = np.stack([random.integers(0, 2, count), random.integers(2, 7, count)], 1).ravel()
    tags = (kinds * 256 + random.integers(0, 256, 2 * count)).astype("<u8")
    np.concatenate([np.ones(2, "<u8"), tags << 53 | values]).tofile(tmp_path / "samples")
    file = SampleFile(tmp_path / "samples")
    requests = Latencies(lambda: file.values(Kind.READ, Kind.WRITE))
    assert requests.quantiles(SHARES) == exact(values[::2])
    assert list(np.concatenate(list(file.values(Kind.END)))) == list(values[kinds == Kind.END])


def test_a_histogram_pools_with_other_samples():
    pooled = Latencies.joined([Latencies.counted({7: 3, 900: 96}), Latencies.counted({50: 1})])
    assert pooled.quantiles(SHARES) == exact([7] * 3 + [900] * 96 + [50])
