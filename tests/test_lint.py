# SPDX-License-Identifier: BSD-3-Clause
"""ruff, mypy, clang-format and clang-tidy."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vbasim._base.build import build
from vbasim._base.places import ROOT, build_directory

BUILD = build_directory()
FIO_TIMER = ROOT / "workloads/fio_timer.c"
# GCC's own options would stop clang, and these are all that parsing needs.
KEPT_FLAGS = ("-I", "-D", "-U", "-std=", "-nostdinc", "-fms-extensions", "-fshort-wchar")
KEPT_PAIRS = ("-I", "-include", "-iquote", "-isystem")


def sources(*suffixes):
    folders = ("src", "guest", "workloads", "tests", "examples")
    return sorted(p for f in folders for p in (ROOT / f).rglob("*") if p.suffix in suffixes)


def complaints(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr if done.returncode else ""


def parsing_flags(command):
    words = shlex.split(command)
    kept = []
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith(KEPT_FLAGS) or word in KEPT_PAIRS or before in KEPT_PAIRS:
            kept.append(word)
    return kept


def tidy(jobs):
    """Each job is a file, its flags and the directory that they are relative to."""

    def one(job):
        file, flags, cwd = job
        options = [f"--header-filter=^({ROOT}/)?(src|guest|workloads|tests|examples)/"]
        if file.suffix == ".cc":
            options.append("--checks=-clang-analyzer-*")
        return complaints("clang-tidy", "--quiet", *options, file, "--", *flags, cwd=cwd)

    assert jobs
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = "".join(pool.map(one, jobs))
    assert not found, found


def under(folder, files):
    return [file for file in files if file.is_relative_to(ROOT / folder)]


@pytest.mark.parametrize("tool", ["ruff check", "ruff format --check", "mypy"])
def test_python(tool):
    found = complaints(sys.executable, "-m", *tool.split())
    assert not found, found


def test_clang_format():
    found = complaints("clang-format", "--dry-run", "--Werror", *sources(".c", ".cc", ".h", ".hh"))
    assert not found, found


def compile_commands(target):
    build("compile-commands", target)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {ROOT / entry["file"]: entry["command"] for entry in entries}


def test_clang_tidy():
    commands = compile_commands("bench")
    files = sources(".c", ".cc")
    folders = ("guest/driver", "src/hosts/gem5", "src/simplessd_adapter")
    elsewhere = [file for folder in folders for file in under(folder, files)]
    elsewhere += [ROOT / "src/hosts/qemu/devices.c", FIO_TIMER]
    tidy([(f, parsing_flags(commands[f]), ROOT) for f in files if f not in elsewhere])


def test_clang_tidy_on_the_driver():
    build("guest")
    recorded = (BUILD / "guest/driver.cmd").read_text().splitlines()[0]
    kernel = Path((BUILD / "guest/linux.tree").read_text())
    flags = [*parsing_flags(recorded.partition(":=")[2]), f"-I{ROOT}", "-O2", "-w"]
    tidy([(file, flags, kernel) for file in under("guest/driver", sources(".c"))])


def test_clang_tidy_on_the_qemu_adapter():
    build("qemu")
    qemu = Path((BUILD / "qemu.tree").read_text()) / "build"
    entries = json.loads((qemu / "compile_commands.json").read_text())
    (command,) = [e["command"] for e in entries if e["file"].endswith("vbasim/devices.c")]
    flags = [f"-I{BUILD / 'include'}", *parsing_flags(command)]
    tidy([(ROOT / "src/hosts/qemu/devices.c", flags, qemu)])


def test_clang_tidy_on_the_timer_in_fio():
    build("fio")
    tidy([(FIO_TIMER, parsing_flags((BUILD / "guest/fio.flags").read_text()), ROOT)])


@pytest.mark.gem5
def test_clang_tidy_on_the_gem5_adapter():
    generated = Path(os.environ["VBASIM_GEM5"]).resolve().parent
    tree = generated.parents[1]
    if not (generated / "params/VbaSsd.hh").exists():
        pytest.skip("the gem5 binary is not in its build tree")
    build("bench")
    theirs = (generated, tree / "src", tree / "ext", tree / "include")
    flags = ["-std=c++17", "-DTRACING_ON=1", f"-I{ROOT}", f"-I{ROOT / 'src'}"]
    flags += [f"-I{BUILD / 'include'}", *(f"-isystem{folder}" for folder in theirs)]
    tidy([(file, flags, ROOT) for file in under("src/hosts/gem5", sources(".cc"))])


@pytest.mark.simplessd
def test_clang_tidy_on_the_simplessd_adapter():
    commands = compile_commands("simplessd")
    files = under("src/simplessd_adapter", sources(".cc"))
    tidy([(f, [*parsing_flags(commands[f]), "-fno-access-control"], ROOT) for f in files])
