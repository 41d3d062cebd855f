# SPDX-License-Identifier: BSD-3-Clause
"""NVMetro's router, its classifiers and its functions, with processes as their clients."""

import os

import pytest

import vbasim
from support import GEM5, in_guest, on, shared_run, slow
from vbasim._base.places import ROOT
from vbasim._machine import virtual
from vbasim._machine.guest import ebpf
from vbasim._specs.reader import resolve

ROUTED = {"path": "nvmetro", "workload.file_size": "8M", "ssd.free_space": 0}
FEW = {**ROUTED, "workload.ios": 200, "workload.warmup_ios": 50}
ENCRYPT, MIRROR = ({"nvmetro.function": name} for name in ("encrypt", "mirror"))
DEBUG = {"guest.kernel": "debug"}
# Linux numbers the drives in the order in which they answer.
DRIVES = "/dev/nvme0n1 /dev/nvme1n1"
CLASSIFIERS = ROOT / "guest/nvmetro/classifiers"
FUNCTION = "/vm/bin/function"
READ = 2


def classifier(folder, body, before=""):
    file = folder / "mine.c"
    file.write_text(
        f"#include <vbasim/classifier.h>\n{before}\n"
        f"NVMETRO_CLASSIFIER int mine(struct nvmetro_context *c) {{ {body} }}\n"
    )
    return {"nvmetro.classifier": file}


def compiled(source, file):
    file.write_bytes(ebpf.classifier(source).read_bytes())
    return file


def statuses(programs, settings, opcode, *blocks):
    script = f"routed_status {opcode} {' '.join(map(str, blocks))}"
    done = in_guest(programs, script, ROUTED | settings, "routed_status")
    return done.stdout.decode().splitlines(), done.stats


@pytest.mark.parametrize(
    ("settings", "alignment", "paths"),
    [
        ({}, 4, {"fast"}),
        ({"nvmetro.classifier": "kernel"}, 512, {"kernel"}),
        slow({"iommu.kernel_dma": "strict", "ssd.write_cache": True}, 4, {"fast"}),
    ],
)
def test_each_path_moves_the_right_bytes(programs, settings, alignment, paths):
    script = f"routed_data 400 {alignment} /dev/nvme0n1"
    done = in_guest(programs, script, ROUTED | settings, "routed_data")
    assert done.stdout == b"same\n"
    for path in ("fast", "kernel", "notified"):
        assert done.stats[f"nvmetro.{path}"] == (400 if path in paths else 0)


def test_dm_crypt_reads_what_the_function_wrote_and_the_reverse(programs):
    script = "dmsetup table | grep -q 'crypt aes-xts-plain64'; routed_data 400 4 /dev/nvme0n1"
    done = in_guest(programs, f"PATH=$PATH:/vm/bin; {script}", ROUTED | ENCRYPT, "routed_data")
    assert done.stdout == b"other\n"
    assert done.stats["nvmetro.notified"] == 400


def test_after_mirrored_writes_both_drives_hold_the_data(programs):
    settings = {**ROUTED, **MIRROR, "ssd.write_cache": True}
    done = in_guest(programs, f"routed_data 400 4 {DRIVES}", settings, "routed_data")
    assert done.stdout == b"same\nsame\n"
    assert 100 < done.stats["nvmetro.notified"] < done.stats["nvmetro.fast"] == 400


@pytest.mark.gem5_short
@pytest.mark.parametrize(("function", "expected"), [(ENCRYPT, b"other\n"), (MIRROR, b"same\n" * 2)])
def test_the_functions_keep_data_on_gem5(programs, function, expected):
    drives = DRIVES if function is MIRROR else "/dev/nvme0n1"
    settings = {**ROUTED, **GEM5, **function, "cpu.model": "atomic", "nvmetro.function_threads": 1}
    settings |= {"cpu.cores": 3, "nvmetro.idle_time": "20us"}
    done = vbasim.execute(
        ["routed_data", "24", "4", *drives.split()], settings, put=[programs / "routed_data"]
    )
    assert (done.status, done.stdout, done.stderr) == (0, expected, b"")


@pytest.mark.parametrize(("host", "notes"), [("qemu", []), ("gem5", ["no AES"])])
def test_a_cipher_without_its_instructions_has_a_note(host, notes):
    (tenant,) = resolve(None, {**ROUTED, **ENCRYPT, "host": host}).single().tenants
    assert [note.partition(":")[0] for note in virtual.cautions(tenant)] == notes


@pytest.mark.parametrize("host", ["qemu", pytest.param("gem5", marks=pytest.mark.gem5_short)])
def test_the_router_adds_software_and_no_time_in_the_drive(host):
    routed, raw = (
        shared_run({**FEW, **on(host), "cpu.cores": 2, "path": p}) for p in ("nvmetro", "raw")
    )
    assert routed.stats["nvmetro.requests"] == routed.stats["nvmetro.fast"] == 200
    assert routed.stats["ssd.kernel.commands"] == 200
    assert routed.stats["nvmetro.doorbells"] <= 2
    assert routed.breakdown_ns["media"] == pytest.approx(raw.breakdown_ns["media"], abs=5)
    assert 100 < routed.breakdown_ns["software"] - raw.breakdown_ns["software"] < 3000
    assert routed.software_layers_ns is None


def test_the_link_adds_its_latency_to_writes_alone():
    def mean(path, way, link):
        settings = {**FEW, **MIRROR, "path": path, "workload.rw": way, "nvmetro.link_latency": link}
        return shared_run(settings).latency_ns["mean"]

    for path in ("nvmetro", "sync"):
        assert mean(path, "randwrite", "30us") - mean(path, "randwrite", "10us") == pytest.approx(
            20_000, abs=300
        )
    assert mean("nvmetro", "randread", "30us") < 10_000


def test_the_router_and_the_function_sleep_through_long_gaps():
    paced = {**FEW, **ENCRYPT, "workload.rate": 2000, "workload.ios": 40, "workload.warmup_ios": 5}
    polling, sleeping = (shared_run(paced | {"nvmetro.idle_time": t}) for t in ("5ms", "20us"))
    assert polling.busy_cores > 3
    assert sleeping.busy_cores < 0.7
    assert polling.stats["nvmetro.doorbells"] <= 1
    assert sleeping.stats["nvmetro.doorbells"] >= 39
    assert sleeping.latency_ns["p50"] > polling.latency_ns["p50"] + 1000


def test_jobs_share_a_worker_until_there_are_two():
    tenants = {f"tenant.{name}.workload.iodepth": 32 for name in "ab"}
    busy = {**ROUTED, **tenants, "workload.bs": 512, "media.units": 64, "workload.jobs": 2}
    one, two = (vbasim.run(settings=busy | {"nvmetro.workers": n}) for n in (1, 2))
    assert (one.config["cpu.cores"], two.config["cpu.cores"]) == (5, 6)
    assert two.iops > 1.2 * one.iops
    assert one.tenants["a"]["iops"] == pytest.approx(one.tenants["b"]["iops"], rel=0.05)


def test_a_classifier_is_replaced_during_io_with_no_request_lost(programs, tmp_path):
    # This one reads by two hops, so a request that met both classifiers would go wrong.
    hops = classifier(
        tmp_path,
        """if (c->hook == NVMETRO_HOOK_HCQ) return c->own[0] == 7 ? NVMETRO_SEND_KQ : -1;
           c->own[0] = 7; return NVMETRO_SEND_HQ | NVMETRO_HOOK_HCQ;""",
    )
    files = [
        compiled(*hops.values(), tmp_path / "hops.o"),
        compiled(CLASSIFIERS / "forward.c", tmp_path / "forward.o"),
    ]
    script = """
        routed_data 3000 512 & io=$!
        while kill -0 $io 2>/dev/null; do
            for each in hops forward; do /vm/bin/nvmetro classify 0 /opt/$each.o; done; echo
        done
        wait $io
    """
    # On the client's core, the shell would let it run at the same point of each round.
    done = in_guest(programs, script, ROUTED | {"cpu.cores": 3}, "routed_data", *files)
    stats = done.stats
    assert done.stdout.count(b"\n") > 3
    assert (stats["nvmetro.requests"], stats["nvmetro.fast"], stats["nvmetro.errors"]) == (
        3000,
        3000,
        0,
    )
    assert 300 < stats["nvmetro.kernel"] < 2700
    assert stats["nvmetro.classifier_calls"] == 3000 + stats["nvmetro.kernel"]


def test_a_classifier_keeps_state_in_a_map_and_rewrites_commands(programs, tmp_path):
    settings = classifier(
        tmp_path,
        """int key = 0; long *seen = bpf_map_lookup_elem(&counts, &key);
           if (!seen) return -1;
           switch (++*seen) {
           case 2: return NVMETRO_COMPLETE | VBA_NVME_ACCESS_DENIED;
           case 3: c->command.dw10 = c->blocks; c->command.dw11 = c->blocks >> 32; break;
           case 4: c->command.prp1 = 1ULL << 40; break;
           case 5: return 0;
           case 6: return NVMETRO_SEND_NQ;
           }
           return NVMETRO_SEND_HQ | (*seen > 6 ? NVMETRO_HOOK_HCQ : 0);""",
        """#include <linux/bpf.h>
           #include <bpf/bpf_helpers.h>
           struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 1);
                    __type(key, int); __type(value, long); } counts SEC(".maps");""",
    )
    found, stats = statuses(programs, settings, READ, *[0] * 7)
    assert found == ["0 0", "0x286 1", "0x80 1", "0x4 1", "0x6 1", "0x6 1", "0x6 0"]
    # The last would have hooked for ever.
    assert stats["nvmetro.fast"] == 1 + 16


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("c->hook = 1; return 0;", vbasim.RunError, "invalid bpf_context access"),
        slow("for (;;) c->own[0]++;", vbasim.RunError, "verifier has refused"),
        ("return nonsense;", vbasim.InputError, "does not compile"),
    ],
)
def test_a_bad_classifier_is_refused_with_the_reason(tmp_path, body, error, message):
    with pytest.raises(error, match=message):
        vbasim.run(settings=FEW | classifier(tmp_path, body))


def test_an_object_file_serves_as_well_as_its_source(tmp_path):
    file = compiled(CLASSIFIERS / "kernel.c", tmp_path / "my object.o")
    theirs = vbasim.run(settings=FEW | {"nvmetro.classifier": file})
    ours = shared_run(FEW | {"nvmetro.classifier": "kernel"})
    assert theirs.latency_ns["p50"] == pytest.approx(ours.latency_ns["p50"], rel=0.03)
    assert theirs.stats["nvmetro.kernel"] == 200
    assert [note.partition(":")[0] for note in theirs.notes] == ["unchecked"]
    (tmp_path / "plain.c").write_text("int f(void) { return 0; }")
    for name, message in (("plain.c", "NVMETRO_CLASSIFIER"), (os.devnull, "not a file")):
        with pytest.raises(vbasim.InputError, match=message):
            vbasim.run(settings=FEW | {"nvmetro.classifier": tmp_path / name})


def test_a_function_of_the_users_answers_for_the_drive(programs):
    function = {"nvmetro.function": ROOT / "examples/pattern_function.c"}
    found, stats = statuses(programs, function, READ, 0, 1, 2**40)
    first = int(found[0].split()[1])
    assert found == [f"0 {first}", f"0 {first + 1}", "0x80 1"]
    assert (stats["nvmetro.notified"], stats["nvmetro.fast"]) == (2, 0)


@pytest.mark.parametrize("settings", [ENCRYPT, MIRROR, slow(MIRROR | DEBUG)], ids=str)
def test_a_function_that_dies_fails_its_requests_and_loses_no_write(programs, settings):
    is_mirror = settings["nvmetro.function"] == "mirror"
    disk = "/dev/dm-0" if is_mirror else "/dev/nvme0n1"
    again = f"{FUNCTION} 0 {disk} 1,2 100000 >/dev/null 2>&1"
    script = f"routed_death '{again}' {disk * is_mirror}"
    done = in_guest(programs, script, {**ROUTED, **settings, "cpu.cores": 4}, "routed_death")
    kept, failed = map(int, done.stdout.split())
    assert kept > 100
    assert failed == done.stats["nvmetro.errors"] > 100


@pytest.mark.parametrize(
    ("name", "machine", "seeds"),
    [
        ("forward", {}, [1, 2]),
        ("kernel", {}, [3]),
        ("encrypt", ENCRYPT, [4]),
        slow("forward", DEBUG, range(5, 9)),
        slow("kernel", DEBUG, [9, 10]),
        slow("encrypt", ENCRYPT | DEBUG, [11, 12]),
    ],
)
def test_garbage_from_one_client_harms_no_other(programs, tmp_path, name, machine, seeds):
    # The tame client must see what the file holds, which with encryption is behind dm-crypt.
    tame, way = ("/dev/dm-0", "kernel") if name == "encrypt" else ("/dev/nvme0n1", "forward")
    serve = f"{FUNCTION} wild /dev/nvme0n1 2 100000 >/dev/null 2>&1" * (name == "encrypt")
    script = f"""
        PATH=$PATH:/vm/bin; first=$(routed_garbage place)
        nvmetro create wild /dev/nvme0n1 2 $((first + 4096)) 4096
        nvmetro create tame {tame} 2 $((first + 8192)) 4096
        nvmetro classify wild /opt/{name}.o; nvmetro classify tame /opt/{way}.o
        for seed in {" ".join(map(str, seeds))}; do
            killall function 2>/dev/null || :; {serve}
            routed_garbage $seed 8
        done
        killall function 2>/dev/null || :; usleep 20000
        nvmetro remove wild; nvmetro remove tame
    """
    files = [compiled(CLASSIFIERS / f"{each}.c", tmp_path / f"{each}.o") for each in {name, way}]
    done = in_guest(
        programs, script, {**ROUTED, **machine, "cpu.cores": 4}, "routed_garbage", *files
    )
    counts = list(map(int, done.stdout.split()))
    assert len(counts) == 2 * len(seeds)
    assert min(counts) > 100


def test_the_fast_path_works_again_after_a_reset_of_the_drive(programs):
    script = "routed_status 2 0; echo 1 >/sys/class/nvme/nvme0/reset_controller; routed_data 50 4"
    done = in_guest(programs, script, ROUTED, "routed_status", "routed_data")
    assert (done.stats["nvmetro.fast"], done.stats["nvmetro.errors"]) == (51, 0)


def test_a_volume_is_removed_only_when_nobody_has_it(programs):
    script = """
        PATH=$PATH:/vm/bin; nvmetro create spare /dev/nvme0n1
        exec 3</dev/nvmetro-spare; nvmetro remove spare 2>&1 || :
        exec 3<&-; nvmetro remove spare; ls /dev/nvmetro*
    """
    said = in_guest(programs, script, ROUTED).stdout.decode().splitlines()
    assert said == [
        "nvmetro: volume spare: Device or resource busy",
        "/dev/nvmetro",
        "/dev/nvmetro-0",
    ]


def test_only_root_manages_a_volume(programs):
    script = """
        chmod 666 /dev/nvmetro /dev/nvmetro-0 /dev/nvme0n1
        as_nobody() { start-stop-daemon -S -c nobody -n none -a "$@" 2>&1 || :; }
        as_nobody /vm/bin/nvmetro -- create mine /dev/nvme0n1
        as_nobody /opt/routed_status -- 2 0
    """
    done = in_guest(programs, script, ROUTED, "routed_status")
    assert done.stdout == b"nvmetro: volume mine: Operation not permitted\n0 0\n"
