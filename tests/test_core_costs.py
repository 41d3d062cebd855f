# SPDX-License-Identifier: BSD-3-Clause
"""What a core of qemu pays beyond its instructions, against what each key says."""

import pytest

import vbasim
from support import ONLY_INSTRUCTIONS, SMALL, in_guest, shared_run

EVENTS = ("call", "fault", "pause", "echo", "chase 32", "chase 256", "chase 2048")
STREAMS = ("scan 2048", "fill 2048")
# An instruction takes 1 ns, and each of the three chases fits another level.
MACHINE = {
    **SMALL,
    "path": "sync",
    "qemu.instruction_rate": "1GHz",
    "qemu.own_cache": "128KiB",
    "qemu.shared_cache": "1MiB",
}
FEW = {"workload.ios": 40, "workload.warmup_ios": 10}


@pytest.fixture(scope="module")
def added(programs):
    """What some costs add to each kind of event, on a machine that charges nothing else."""

    def times(costs):
        script = "\n".join(f"events {each}" for each in EVENTS + STREAMS)
        words = (
            in_guest(programs, script, MACHINE | ONLY_INSTRUCTIONS | costs, "events")
            .stdout.decode()
            .split()
        )
        return dict(zip(words[::2], map(float, words[1::2]), strict=True))

    free = times({})
    return lambda costs: {kind: ns - free[kind] for kind, ns in times(costs).items()}


def test_each_event_pays_its_own_time_once(added):
    costs = {"system_call_time": 100, "interrupt_time": 1000, "switch_time": 10, "pause_time": 30}
    more = added({f"qemu.{name}": f"{ns}ns" for name, ns in costs.items()})
    # An echo is two reads, two writes and two switches.
    expected = {"call": 100, "fault": 1000, "pause": 30, "echo": 4 * 100 + 2 * 10, "chase32": 0}
    assert {kind: more[kind] for kind in expected} == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("overlapped", [1, 4])
def test_a_load_waits_for_the_level_that_has_its_line(added, overlapped):
    costs = {"qemu.shared_cache_latency": "40ns", "qemu.memory_latency": "400ns"}
    more = added(costs | {"qemu.misses_in_flight": overlapped})
    assert [more[f"chase{kib}"] for kib in (32, 256, 2048)] == pytest.approx([0, 40, 400], abs=2)
    # A stream's few instructions run during its misses.
    for stream in ("scan2048", "fill2048"):
        assert 400 / overlapped - 8 < more[stream] < 400 / overlapped


def test_only_a_kernel_with_mitigations_pays_for_retpolines(programs):
    def echo(settings):
        done = in_guest(programs, "events echo", MACHINE | ONLY_INSTRUCTIONS | settings, "events")
        return float(done.stdout.split()[1])

    dear, bare = {"qemu.retpoline_time": "100ns"}, {"guest.mitigations": False}
    # Each of an echo's four calls makes one indirect jump or more.
    assert echo(dear) - echo({}) >= 4 * 100
    assert echo(dear | bare) == pytest.approx(echo(bare), abs=1)


@pytest.mark.parametrize(
    ("states", "path", "wake_ns"),
    [
        ("700ns after 1us and 5us after 50us", "sync", 700),
        ("700ns after 1us and 5us after 2us", "sync", 5000),
        ("5us after 50us", "sync", 0),
        ("700ns after 1us", "bypassd", 0),
    ],
)
def test_a_core_wakes_from_the_deepest_state_that_its_sleep_reached(states, path, wake_ns):
    """The kernel's core sleeps for about 3.5 us of each read, and one that spins never does."""
    awake = shared_run({**FEW, "path": path})
    asleep = vbasim.run(settings={**FEW, "path": path, "qemu.sleep_states": states})
    assert asleep.latency_ns["p50"] - awake.latency_ns["p50"] == pytest.approx(wake_ns, abs=15)


def test_a_copy_misses_further_if_the_drive_writes_only_to_memory():
    near, far = (
        shared_run(FEW | more).breakdown_ns["copy"] for more in ({}, {"qemu.dma_to_cache": False})
    )
    # A block has 64 lines, and 11 misses overlap.
    assert far == pytest.approx(64 * 89.2 / 11, rel=0.2)
    assert far > 1.5 * near


def test_a_spin_that_is_only_counted_ends_when_it_would_have(programs):
    # At this rate the clock rounds nothing.
    machine = {**SMALL, "cpu.cores": 2, "qemu.instruction_rate": "1GHz"}
    idle, counting = (
        in_guest(programs, f"LD_PRELOAD= spins {loop}", machine, "spins").stdout for loop in "ic"
    )
    assert idle == counting
    assert len(set(idle.split())) > 20


@pytest.mark.parametrize(
    ("states", "message"),
    [
        ("1us", "is not none, nor like"),
        ("1us after 2us and 3us after 2us", "two states start after the same time"),
        ("1us after 1s", "from 0 to 10ms"),
        (" and ".join(f"1us after {n}us" for n in range(9)), "more than 8 states"),
    ],
)
def test_refusals(states, message):
    with pytest.raises(vbasim.InputError, match=f"qemu.sleep_states: .*{message}"):
        vbasim.run(settings={"qemu.sleep_states": states})
