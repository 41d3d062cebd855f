# SPDX-License-Identifier: BSD-3-Clause
"""workload.application=wiredtiger: YCSB's operations on WiredTiger."""

from vbasim._config.units import MIB
from vbasim._config.values import GUEST
from vbasim._machine import stages
from vbasim._machine.counts import Stats
from vbasim._machine.guest.program import Program
from vbasim._machine.workloads.ycsb import Ycsb
from vbasim._results.timings import Timings
from vbasim_parameters.kinds import Choice
from vbasim_parameters.parameter import Parameter

# Its eviction thread stalls the jobs for milliseconds at a time, and a mean needs many stalls.
_OPERATIONS = 30_000
# It calibrates its clock by counting to 300 million, which takes gem5 hours.
_SILENCE_SECONDS = 10_800
# With app.table=lsm, its cache must hold three chunks, and three pages of each of 15 that merge.
# wiredtiger.c sets the size of a chunk.
_CHUNKS_BYTES, _MERGING_PAGES = 3 * 512 * 1024, 3 * 15


class WiredTiger(Ycsb):
    name = "wiredtiger"
    has_function = True
    keys = (
        Parameter(
            "app.table",
            Choice(("btree", "lsm")),
            "btree",
            "WiredTiger's table: one B-tree, or a log-structured merge tree of several",
            hosts=GUEST,
        ),
        Parameter(
            "app.latest",
            Choice(("all", "inserted")),
            "all",
            "The records that YCSB's workload d reads: all, as in YCSB itself, or only those that "
            "the run has inserted, as in the generator of XRP's authors",
            hosts=GUEST,
            needs="app.ycsb=d",
        ),
    )
    run_keys = (*Ycsb.run_keys, "app.latest")

    def check(self) -> None:
        if self.path.runs_functions and self.smallest_read() != super().smallest_read():
            raise self.tenant.refusal(
                "app.page_size", f"path={self.path.name} needs pages of 512 B"
            )
        least = _CHUNKS_BYTES + _MERGING_PAGES * self.smallest_read()
        if self.tenant["app.table"] == "lsm" and self.tenant.number("app.cache_size") < least:
            reason = f"app.table=lsm needs {-(-least // MIB)}MiB"
            raise self.tenant.refusal("app.cache_size", reason)
        super().check()

    def smallest_read(self) -> int:
        page = self.tenant["app.page_size"]
        return page if isinstance(page, int) else super().smallest_read()

    def usual_count(self) -> int:
        return _OPERATIONS

    def _may_stay_in_its_cache(self) -> bool:
        return self.tenant["app.latest"] == "inserted"

    def why_unused(self) -> str | None:
        return None if self._may_stay_in_its_cache() else super().why_unused()

    def explains_kernel_io(self, stats: Stats) -> bool:
        # It then moves only what it appends.
        return self._may_stay_in_its_cache() or super().explains_kernel_io(stats)

    def program(self) -> Program:
        program = super().program()
        program.silence_seconds = _SILENCE_SECONDS
        return program

    def breakdown(self, timings: Timings, stats: Stats, tsc_hertz: float) -> stages.Stages | None:
        # Its own threads write while the jobs go on, so writes belong to no operation.
        if stats["ssd.bytes_written"] or not stats["ssd.bytes_read"]:
            return None
        return super().breakdown(timings, stats, tsc_hertz)
