# SPDX-License-Identifier: BSD-3-Clause
"""A saturated drive comes close to the slower of its link and its media, and never passes it."""

import pytest

import vbasim

# Bytes a second on a lane, after line coding.
LANE = {1: 250e6, 4: 16e9 * 128 / 130 / 8}


@pytest.mark.parametrize("rw", ["randread", "randwrite"])
@pytest.mark.parametrize(
    "drive", [{}, {"pcie.lanes": 1}, {"ssd.profile": "moneta-pcm"}], ids=["bus", "link", "pcm"]
)
def test_built_in_profiles(design, drive, rw):
    load = {"rw": rw, "bs": "16k", "jobs": 48, "ios": 100, "warmup_ios": 5}
    result = vbasim.run(settings={"host": "bench", **design, **drive, "workload": load})
    config = result.config
    payload = config["pcie.max_payload"]
    link = LANE[config["pcie.generation"]] * config["pcie.lanes"]
    link *= payload / (payload + config["pcie.packet_overhead"])
    limit = min(link, config["media.bandwidth"])
    assert 0.9 * limit < result.iops * 2**14 <= limit
    assert result.stats["ssd.commands"] == result.stats["ssd.completions"]
