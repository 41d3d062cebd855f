# SPDX-License-Identifier: BSD-3-Clause
"""Sweeps on a real Slurm of one node, which the tests start on loopback."""

import getpass
import os
import signal
import socket
import subprocess
from contextlib import ExitStack

import pandas as pd
import pytest

import vbasim
from support import cli, service, start_cli, wait_for
from vbasim._runs import slurm_options, slurm_runner

BENCH = {"host": "bench", "workload.ios": 100}
CONF = """ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=1
NodeName={node} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=only Nodes=ALL Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("slurm")
    (home / "key").write_bytes(os.urandom(128))
    (home / "key").chmod(0o600)
    values = {"home": home, "user": getpass.getuser(), "ports": (free_port(), free_port())}
    (home / "slurm.conf").write_text(CONF.format(node="localhost", **values))
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:

        def start(name, *options):
            log = stack.enter_context((home / f"{name}.log").open("w"))
            daemon = subprocess.Popen([service(name), *options], stdout=log, stderr=log)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        files = {
            "socket": "munge.socket",
            "key-file": "key",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        start("munged", "-F", "-f", *(f"--{option}={home / f}" for option, f in files.items()))
        wait_for((home / "munge.socket").exists)
        start("slurmctld", "-D", "-c")
        start("slurmd", "-D", "-N", "localhost")
        wait_for(lambda: ask("sinfo", "-h", "-o%T") == ["idle"])
        yield
        ask("scancel", "--signal=KILL", "--partition=only")


@pytest.mark.usefixtures("cluster", "store")
def test_a_job_array_gives_the_same_table(tmp_path):
    vary, out = {"host": ["bench", "qemu"], "pcie.lanes": [1, 4]}, tmp_path / "it's $(a) name"
    table = vbasim.sweep(None, {"workload.ios": 100}, vary, out=out, slurm={"partition": "only"})
    here = vbasim.sweep(None, {"workload.ios": 100}, vary, cache=False)
    pd.testing.assert_frame_equal(table, here)
    tasks = [log.name.split("_")[:2] for log in sorted(out.glob("slurm-logs/*_log.out"))]
    assert tasks == [[tasks[0][0], str(index)] for index in range(4)]


@pytest.mark.usefixtures("cluster", "store")
def test_more_points_than_an_array_holds_and_a_task_that_dies(tmp_path, monkeypatch):
    monkeypatch.setattr(slurm_runner, "_MOST_TASKS", 2)
    monkeypatch.setattr(slurm_runner, "_LATE_FILES_SECONDS", 0)
    dying = {"setup": ['[ "$SLURM_ARRAY_TASK_ID" = 0 ] || exit 1']}
    table = vbasim.sweep(None, BENCH, {"seed": [1, 2, 3]}, out=tmp_path / "out", slurm=dying)
    assert list(table["status"]) == ["ok", "failed", "ok"]
    assert "ended before the point did" in table["log"][1]


@pytest.mark.usefixtures("cluster", "store")
def test_ctrl_c_cancels_the_array(tmp_path):
    endless = ["--set=host=bench", "--set=workload.ios=100000000", "--vary=seed=1,2,3", "--slurm"]
    sweep = start_cli("sweep", *endless, "--out", tmp_path / "out")
    wait_for(lambda: list(tmp_path.glob("out/points/*/raw/heartbeat")))
    os.killpg(sweep.pid, signal.SIGINT)
    assert sweep.wait() == 130
    wait_for(lambda: not ask("squeue", "-h"))
    assert not list(tmp_path.glob("out/points/*/result.json"))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"partition": "other"}, vbasim.RunError, "(?i)invalid partition"),
        ({"partion": "only"}, vbasim.InputError, "partion"),
    ],
)
@pytest.mark.usefixtures("cluster", "store")
def test_what_slurm_refuses_is_named(tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        vbasim.sweep(None, BENCH, out=tmp_path / "out", slurm=options)


@pytest.mark.usefixtures("cluster", "store")
def test_options_as_text_from_inside_a_job(tmp_path):
    # srun refuses these, as they contradict what the array's tasks are given.
    inside = {"SLURM_MEM_PER_NODE": "9000", "SLURM_CPU_BIND": "mask_cpu:0xF00", "SLURM_NTASKS": "8"}
    options = ["mem-per-cpu=600M", "time=0:10:30", "exclusive=false", "setup=echo set up"]
    words = [f"--slurm-set={option}" for option in options]
    bench = ["--set=host=bench", "--vary=seed=1,2", "--out", tmp_path / "out"]
    done = cli("sweep", *bench, *words, env=os.environ | inside)
    assert done.returncode == 0, done.stderr
    (script,) = {file.read_text() for file in tmp_path.glob("out/slurm-logs/*submission.sh")}
    assert {"#SBATCH --mem-per-cpu=600M", "#SBATCH --time=11", "echo set up"} <= {
        *script.split("\n")
    }
    assert "--mem=" not in script
    assert "exclusive" not in script


@pytest.mark.parametrize(
    ("given", "minutes"),
    [
        (90, 90),
        ("90", 90),
        ("2:30", 3),
        ("2:30:00", 150),
        ("1-2", 1560),
        ("1-0:5", 1445),
        ("1-0:5:1", 1446),
    ],
)
def test_times_are_read_as_sbatch_reads_them(given, minutes):
    assert slurm_options.read({"time": given}) == {"time": minutes}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mem": "1G", "mem_per_cpu": "1G"}, "mem and mem_per_cpu cannot go together"),
        ({"mem": "1G", "additional_parameters": "--mem-per-gpu=1G"}, "cannot go together"),
        ({"time": "soon"}, "time: 'soon' is not minutes"),
        ({"comment": "a\nrm x"}, "comment: must be one line"),
        ({"array_parallelism": "few"}, "array_parallelism"),
    ],
)
def test_bad_options_are_refused_before_anything_is_built(tmp_path, options, message):
    with pytest.raises(vbasim.InputError, match=message):
        vbasim.sweep(None, BENCH, out=tmp_path / "out", slurm=options)


def test_it_needs_a_shared_directory():
    with pytest.raises(vbasim.InputError, match="needs `out`"):
        vbasim.sweep(None, BENCH, slurm={})
