# SPDX-License-Identifier: BSD-3-Clause
"""The keys of our load generator."""

from vbasim._config.values import GUEST
from vbasim_parameters.kinds import COUNT, FLAG, SIZE, TIME, Choice
from vbasim_parameters.parameter import Parameter

# These say how many operations the jobs time.
COUNTS = (
    Parameter(
        "workload.ios",
        COUNT,
        "auto",
        "Measured requests per job; auto is 1,000, or more for a deep queue or WiredTiger",
        limits=("1", "100000000"),
        keyword="auto",
    ),
    Parameter(
        "workload.warmup_ios",
        COUNT,
        "auto",
        "Requests per job before the measurement; auto is 200, or as many as fill the caches",
        limits=("0", "100000000"),
        keyword="auto",
    ),
)
# These describe the jobs, whatever their operations are.
JOBS = (
    Parameter("seed", COUNT, "1", "Seeds the workload's offsets", limits=("0", "4294967295")),
    Parameter("workload.jobs", COUNT, "1", "Jobs, sharing one file", limits=("1", "256")),
    Parameter(
        "workload.interval",
        TIME,
        "none",
        "Report the throughput in each interval of this length, as a timeline",
        limits=("10us", "1000s"),
        keyword="none",
        hosts=GUEST,
    ),
)
# These describe reads and writes of workload.dat.
REQUESTS = (
    Parameter(
        "workload.rw",
        Choice(("randread", "randwrite", "randrw", "read", "write", "rw")),
        "randread",
        "The pattern, as in fio; the mixed ones are half reads",
    ),
    Parameter("workload.bs", SIZE, "4KiB", "Bytes per request", limits=("512", "2MiB")),
    Parameter(
        "workload.processes",
        FLAG,
        "false",
        "Each job is a process that opens the file, and not a thread",
    ),
    Parameter(
        "workload.iodepth",
        COUNT,
        "1",
        "Requests in flight per job, on an asynchronous path or by path=moneta's own calls",
        limits=("1", "65536"),
    ),
    Parameter(
        "workload.prime",
        FLAG,
        "false",
        "Before the warm-up, each process reads from every extent",
    ),
    Parameter(
        "workload.change_interval",
        TIME,
        "never",
        "This often, a further process opens the file, reads a block and closes it",
        limits=("1us", "1000s"),
        keyword="never",
        paths=("shim",),
    ),
    Parameter(
        "workload.revoke_at",
        TIME,
        "never",
        "Time into the measurement at which another process opens the file through the kernel",
        limits=("1us", "1000s"),
        keyword="never",
        hosts=GUEST,
        paths=("shim",),
    ),
)
