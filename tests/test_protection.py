# SPDX-License-Identifier: BSD-3-Clause
"""A process reaches what is its own, for as long as it is, and gives all back."""

import pytest

from support import GEM5, SMALL, assert_counts_match, in_guest, lines, slow

CACHED = {"iommu.cache_ftes": True, "ssd.atc_entries": 64}
DEBUG = {"guest.kernel": "debug", "cpu.cores": 2}
ON_QEMU = [
    pytest.param({}, id="plain"),
    pytest.param(CACHED, id="cached"),
    slow(DEBUG | CACHED, id="debug"),
]
MACHINES = [*ON_QEMU, pytest.param(GEM5 | CACHED, id="gem5", marks=pytest.mark.gem5)]
OUTCOMES = """
    own file: 0
    raw LBA: 0x286 unmapped
    raw LBA, written: 0x286 unmapped
    raw offset: 0x286 unmapped
    another user's VBA: 0x286 unmapped
    another process's memory: 0x4 unmapped
    its memory as source: 0x4 unmapped
    its doorbell: 0x4 unmapped
    past the end: 0x286 unmapped
    memory as file: 0x286 wrong-kind
    read-only, read: 0
    read-only, written: 0x286 read-only
    read-only, zeroed: 0x286 read-only
    own page: 0
    read-only page as source: 0
    read-only page: 0x4 read-only
    unmapped page: 0x4 unmapped
    physical address: 0x4 unmapped
    kernel address: 0x4 unmapped
    doorbell as buffer: 0x4 not-memory
    file as buffer: 0x4 wrong-kind
    file as source: 0x4 wrong-kind
    before munmap: 0
    after munmap: 0x286 unmapped
    before close: 0
    after close: 0x286 unmapped
    before truncation: 0
    after truncation: 0x286 unmapped
    before revocation: 0
    after revocation: 0x286 unmapped
    before set-user-ID: 0
    after set-user-ID: 0x286 unmapped
    mapped again: 0x286 read-only
    after all that: 0
"""


@pytest.mark.parametrize(
    "machine", [*ON_QEMU, pytest.param(GEM5 | CACHED, id="gem5", marks=pytest.mark.gem5_short)]
)
def test_a_program_with_its_own_queue_reaches_only_what_is_its_own(programs, machine):
    done = in_guest(programs, "own_queue", machine, "own_queue")
    assert lines(done.stdout.decode()) == lines(OUTCOMES)
    assert (done.stats["ssd.atc_hits"] > 0) == ("ssd.atc_entries" in machine)


@pytest.mark.parametrize("machine", MACHINES)
def test_tables_are_shared_and_follow_the_file(programs, tmp_path, machine):
    # The debug kernel is slow enough to miss a shorter write in flight.
    slow = "2ms" if "guest.kernel" in machine else "150us"
    settings = {**SMALL, **machine, "media.write_latency": slow}
    script = "LD_PRELOAD= file_table"
    done = in_guest(programs, script, settings, "file_table", save_image=tmp_path / "image")
    assert done.stats["driver.revocations"] == 1


@pytest.mark.parametrize("machine", MACHINES)
def test_garbage_harms_no_other_process(programs, tmp_path, machine):
    seeds, rounds = ([1], 2) if "host" in machine else ([1, 2, 3], 10)
    script = "\n".join(f"rm -f own secret; garbage {seed} {rounds}" for seed in seeds)
    settings = {"cpu.cores": 1 if "host" in machine else 2, **SMALL, **machine}
    done = in_guest(programs, script, settings, "garbage", save_image=tmp_path / "image")
    assert done.stats["shim.direct"] == sum(map(int, done.stdout.split()))
    for name in ("ssd.bad_doorbells", "ssd.errors", "iommu.faults"):
        assert done.stats[name] > rounds, name
    assert done.stats["ssd.commands"] == done.stats["ssd.completions"]


@pytest.mark.parametrize(
    ("machine", "cycles", "exits"),
    [
        ({}, 10_000, 1000),
        slow(DEBUG | CACHED, 100, 30),
        pytest.param(GEM5, 30, 9, marks=pytest.mark.gem5),
    ],
    ids=["plain", "debug", "gem5"],
)
def test_nothing_leaks(programs, design, machine, cycles, exits):
    # With so few, a single one that is lost or late shows as a fallback.
    settings = {**SMALL, **machine, "iommu.pasids": 3, "ssd.queues": 7, "moneta.channels": 2}
    if "host" in machine:
        # Each would cost a boot.
        settings = {**SMALL, **machine}
    done = in_guest(programs, f"leaks {cycles} {exits}", settings | design, "leaks")
    assert done.stats["shim.direct"] > cycles + exits
    assert done.stats["shim.fallback"] == 0
    # KASAN holds freed memory back. Otherwise a slab or two may stay partly filled.
    # One lost queue is 35 pages, and a channel 258.
    if "guest.kernel" not in machine:
        assert int(done.stdout) <= 16


@pytest.mark.parametrize("opener", ["LD_PRELOAD=", "VBASIM_SHIM_FILES=other"])
def test_an_open_through_the_kernel_revokes_with_no_error(programs, design, opener):
    script = f"""
        printf 'a\\nb\\nc\\n' > f; exec <f; read a
        {opener} sh -c 'printf "a\\nB" 1<>f'
        read b; read c; exec </dev/null; read again < f; echo $a $b $c $again
    """
    done = in_guest(programs, script, design)
    stats = done.stats
    assert done.stdout == b"a B c a\n"
    # Moneta-D's shim looks before it issues; BypassD's learns by a request that fails.
    assert (stats["driver.revocations"], stats["ssd.errors"]) == (1, design["path"] == "bypassd")
    # The shell reads a byte at a time.
    assert (stats["shim.direct.reads"], stats["shim.fallback.revoked"]) == (4, 4)
    assert_counts_match(stats)
