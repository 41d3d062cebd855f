# SPDX-License-Identifier: BSD-3-Clause
"""The guest runs several tenants at once, and keeps what each does apart."""

import json

import pytest

import vbasim
from support import SMALL
from vbasim._config.config import Config
from vbasim._config.tenant import MOST_TENANTS
from vbasim._machine import paths, rules
from vbasim._machine.guest.program import Program
from vbasim._machine.hosts.base import Simulation
from vbasim._machine.simulators import Simulators
from vbasim._results.record import Record
from vbasim._specs.reader import parse_settings

# A tenant that has called `reach X` lets another return from `await X`.
STEPS = """
    set -e
    reach() { : > /tmp/$1; }
    await() { until [ -e /tmp/$1 ]; do usleep 1000; done; }
"""


def script(text, **more):
    return Program(["sh", "-c", STEPS + text], **more)


def simulate(folder, tenants, settings=None):
    """Run a job. Each tenant is a path and a program."""

    def config(**more):
        given = parse_settings({**SMALL, **(settings or {}), **more})
        return rules.ready(Config(given), rules.check_execution)

    for path, program in tenants:
        paths.of(config(path=path)).equip(program)
    names = {f"tenant.t{number:02}.seed": 1 for number in range(min(len(tenants), MOST_TENANTS))}
    machine = Config(parse_settings({**SMALL, "cpu.cores": 1, **(settings or {}), **names}))
    job = [program for _, program in tenants]
    host = Simulators([machine])[machine]
    host.simulate(Simulation(machine, host.guest(machine, job), folder))
    record = Record.read(folder)
    return [record.region(number) for number in range(len(job))]


def marks(folder):
    return [json.loads(line) for line in (folder / "marks.jsonl").read_text().splitlines()]


def labelled(folder, statistic):
    """Return a statistic of the whole run, for each tenant that it counted anything for."""
    tenants = marks(folder)[-1]["labelled"]["tenant"]
    return {int(n): stats[statistic] for n, stats in tenants.items() if stats.get(statistic)}


@pytest.mark.parametrize(
    ("reads_by", "writes_by", "cores"),
    [("bypassd", "bypassd", 1), ("moneta", "moneta", 1), ("mediated", "bypassd", 2)],
)
def test_a_reader_beside_a_writer(tmp_path, reads_by, writes_by, cores):
    # They take turns and then overlap, so each gets a PASID or a channel that the other has had.
    read = "dd if=workload.dat of=/dev/null bs=4k count=15 status=none"
    write = "dd if=/dev/zero of=own bs=4k count=10 conv=notrunc status=none"
    reader = script(f"{read}; reach a; await b; {read}; reach c; {read}; echo read; echo r >&2")
    writer = script(
        f"fallocate -l 40k own; await a; {write}; reach b; await c; {write}; echo wrote; echo w >&2"
    )
    first, second = simulate(
        tmp_path, [(reads_by, reader), (writes_by, writer)], {"cpu.cores": cores}
    )

    assert (first.stream("stdout"), first.stream("stderr")) == (b"read\n", b"r\n")
    assert (second.stream("stdout"), second.stream("stderr")) == (b"wrote\n", b"w\n")
    counted = ("shim.direct.reads", "shim.direct.writes", "shim.commands", "shim.fallback")
    assert [first.stats[name] for name in counted] == [45, 0, 45, 0]
    assert [second.stats[name] for name in counted] == [0, 20, 20, 0]
    assert labelled(tmp_path, "ssd.user.commands") == {0: 45, 1: 20}
    assert labelled(tmp_path, "ssd.user.bytes") == {0: 45 * 4096, 1: 20 * 4096}


@pytest.mark.parametrize("early", [0, 1])
def test_a_tenants_end_takes_its_own_processes_and_no_others(tmp_path, early):
    # The daemon has a session, a parent and an environment that say nothing of its tenant.
    start = """
        daemon='echo $$ > /tmp/{0}.new; mv /tmp/{0}.new /tmp/{0}; exec sleep 999'
        (setsid env -i /bin/sh -c "$daemon" &)
        await {0}
    """
    alive = "alive() { grep -qs '^State:.[RSD]' /proc/$(cat /tmp/$1)/status; }"
    short = script(start.format("theirs") + "await go")
    long = script(f"""
        {alive}; {start.format("ours")}
        await theirs; alive theirs; reach go
        for _ in $(seq 100); do alive theirs || break; usleep 1000; done
        usleep 20000
        alive theirs || echo theirs ended
        alive ours && echo ours goes on
    """)
    programs = [short, long] if early == 0 else [long, short]
    regions = simulate(tmp_path, [("sync", program) for program in programs])

    assert regions[1 - early].stream("stdout") == b"theirs ended\nours goes on\n"
    assert regions[0].status == 0
    ends = [mark["argument"] for mark in marks(tmp_path) if mark["mark"] == "end"]
    assert ends == [early, 1 - early]


def test_the_most_tenants_each_have_their_own_arguments_and_environment(tmp_path):
    tenants = [
        Program(
            ["sh", "-c", "echo $0 $OWN $VBASIM_TENANT", f"name{n}"],
            environment=[f"OWN=value{n}"],
        )
        for n in range(MOST_TENANTS)
    ]
    regions = simulate(tmp_path, [("sync", program) for program in tenants])
    assert [region.stream("stdout").decode() for region in regions] == [
        f"name{n} value{n} {n}\n" for n in range(MOST_TENANTS)
    ]


@pytest.mark.parametrize(
    ("commands", "message"),
    [([["true"]] * (MOST_TENANTS + 1), "too many tenants"), ([["true"], []], "has no program")],
    ids=["too many", "no program"],
)
def test_a_job_that_init_cannot_run_is_refused(tmp_path, commands, message):
    with pytest.raises(vbasim.RunError, match=message):
        simulate(tmp_path, [("sync", Program(command)) for command in commands])
