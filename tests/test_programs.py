# SPDX-License-Identifier: BSD-3-Clause
"""Debian's own programs, unmodified, with and without the shim."""

import re

import pytest

from support import GEM5, assert_counts_match, debugfs, in_guest
from vbasim._base import debian
from vbasim._base.places import ROOT

SQL = """
    create table t(k integer primary key, v text);
    with recursive n(i) as (select 1 union all select i + 1 from n where i < {rows})
        insert into t select i, printf('%0200d', i * 7919 % 10007) from n;
    create index by_v on t(v);
    update t set v = v || 'x' where k % 3 = 0;
    delete from t where k % 7 = 0;
"""
QUERY = "pragma integrity_check; select count(*), sum(length(v)) from t"
# BusyBox's shell would prefer its own applets to a bare name.
COMMANDS = {
    "`sqlite3`, building a table and an index": '/opt/sqlite3 out "{sql}"',
    "`sqlite3`, `integrity_check` and a query": f"/opt/sqlite3 db '{QUERY}'",
    "`dd`, to a new file": "/opt/dd if=d/a of=out bs=4k status=none",
    "`dd conv=notrunc`": "/opt/dd if=d/b of=d/a bs=1000 conv=notrunc status=none; ln d/a out",
    "`cp -p`": "/opt/cp -p d/a out; stat -c %Y out",
    "`cp --reflink=never`": "/opt/cp --reflink=never d/a out",
    "`tar -c`": "/opt/tar --sort=name --numeric-owner -cf out d",
    "`tar -x`": "mkdir x; /opt/tar -C x -xf archive; stat -c '%n %s %Y' x/d/*; ln x/d/a out",
    "`sha256sum`": "/opt/sha256sum d/a d/b",
}


def binaries(script):
    """All but SQLite are this machine's own, which may be newer than the guest's libraries."""
    places = (f"/usr/bin/{name}" for name in sorted(set(re.findall(r"/opt/(\w+)", script))))
    return [debian.file(place) if "sqlite" in place else place for place in places]


@pytest.fixture(scope="module")
def image(programs, tmp_path_factory):
    """Two files of text, a tar archive of them and a database."""
    path = tmp_path_factory.mktemp("programs") / "image"
    script = f"""
        mkdir d; seq 100000 > d/a; seq 7 7 200000 > d/b; touch -d @1000000000 d/* d
        /opt/tar -cf archive d; /opt/sqlite3 db "{SQL.format(rows=5000)}"
    """
    settings = {"path": "sync", "workload.file_size": "4k", "ssd.free_space": 0}
    in_guest(programs, script, settings, *binaries(script), save_image=path)
    return path


def outcome(programs, script, settings, saved):
    done = in_guest(programs, script, settings, *binaries(script), save_image=saved)
    assert_counts_match(done.stats)
    written = debugfs(saved, "cat out") if re.search(r"\bout\b", script) else b""
    return (done.stdout, written), done.stats


def share(stats):
    requests = stats["shim.direct"] + stats["shim.fallback"]
    return [
        f"{requests:,}",
        f"{stats['shim.direct'] / requests:.0%}",
        f"{stats['ssd.user.commands']:,}",
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_results_are_the_same_and_the_manual_has_the_share(programs, image, tmp_path, name):
    script = COMMANDS[name].format(sql=SQL.format(rows=5000))
    (kernel, _), (plain, stats), (optimised, optimised_stats), (moneta, moneta_stats) = (
        outcome(programs, script, {"ssd.image": image, **settings}, tmp_path / str(index))
        for index, settings in enumerate(
            [{"path": "sync"}, {}, {"shim.optimised_append": True}, {"path": "moneta"}]
        )
    )
    assert plain == optimised == moneta == kernel != (b"", b"")
    assert moneta_stats["shim.direct"] == stats["shim.direct"]
    if "sqlite3" in name:
        assert stats["shim.kernel_reads"] == 0
    if "integrity_check" in name:
        assert plain[0].startswith(b"ok\n4286|")
        assert stats["shim.direct.reads"] >= len(debugfs(image, "cat db")) // 4096
    row = " | ".join([name, *share(stats), *share(optimised_stats)[1:]])
    assert f"| {row} |" in (ROOT / "docs/figures.md").read_text().splitlines()


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_several_processes_update_one_database(programs, design, tmp_path, journal):
    inserts = "insert into t values (randomblob(3000));" * 15
    script = f"""
        /opt/sqlite3 db 'pragma journal_mode={journal}; create table t(v)'
        for i in 1 2 3; do /opt/sqlite3 -cmd '.timeout 60000' db '{inserts}' & done; wait
        /opt/sqlite3 db 'pragma integrity_check; select count(*) from t'
    """
    settings = {**design, "cpu.cores": 2, "shim.optimised_append": True}
    (output, _), stats = outcome(programs, script, settings, tmp_path / "image")
    assert output.split() == [journal.encode(), b"ok", b"45"]
    assert stats["shim.direct"] > 45


@pytest.mark.gem5
def test_on_gem5(programs, image, tmp_path):
    script = f"""/opt/sqlite3 out "{SQL.format(rows=60)}"; /opt/sqlite3 out '{QUERY}'
        /opt/dd if=d/b of=part bs=4k count=4 status=none; /opt/sha256sum part"""
    settings = {"ssd.image": image}
    expected, _ = outcome(programs, script, {**settings, "path": "sync"}, tmp_path / "qemu")
    found, stats = outcome(programs, script, {**settings, **GEM5}, tmp_path / "gem5")
    assert found == expected
    assert stats["shim.direct.reads"] > 10
    assert stats["shim.kernel_reads"] == 0
