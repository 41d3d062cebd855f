# SPDX-License-Identifier: BSD-3-Clause
"""The file lock, the cache's place and the table formatter."""

import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event, Timer
from xml.etree import ElementTree

import pytest

import vbasim
from vbasim._base import text_table
from vbasim._base.files import locked
from vbasim._base.places import cache_directory

HOLDER = """
import pathlib, sys
from vbasim._base.files import locked
with locked(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    input()
"""


def is_free(path):
    try:
        with locked(path, wait=False):
            return True
    except BlockingIOError:
        return False


def test_threads_take_turns(tmp_path):
    count = tmp_path / "count"
    count.write_text("0")

    def add(_):
        with locked(tmp_path / "lock"):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        with locked(tmp_path / "lock"):
            assert not pool.submit(is_free, tmp_path / "lock").result()
            assert not is_free(tmp_path / "lock")
        list(pool.map(add, range(100)))
    assert count.read_text() == "100"


def test_a_lock_ends_when_its_process_is_killed(tmp_path):
    command = [sys.executable, "-P", "-c", HOLDER, tmp_path / "lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        assert not is_free(tmp_path / "lock")
        holder.kill()
    assert is_free(tmp_path / "lock")


def test_a_wait_for_a_lock_can_be_cancelled(tmp_path):
    def wait():
        with locked(tmp_path / "lock", cancelled=cancelled):
            pytest.fail("two threads held the lock")

    cancelled = Event()
    with ThreadPoolExecutor() as pool, locked(tmp_path / "lock"):
        waiting = pool.submit(wait)
        Timer(0.1, cancelled.set).start()
        assert isinstance(waiting.exception(), CancelledError)


def test_an_error_under_a_lock_frees_it_and_stays_the_same_error(tmp_path):
    with pytest.raises(FileNotFoundError), locked(tmp_path / "lock"):
        (tmp_path / "absent").read_text()
    assert is_free(tmp_path / "lock")


def test_a_users_file_with_the_locks_name_is_unharmed(tmp_path):
    mine = tmp_path / ".lock"
    mine.write_text("mine")
    mine.chmod(0o600)
    before = mine.stat()
    with locked(mine):
        assert mine.read_text() == "mine"
    after = mine.stat()
    assert (after.st_ino, after.st_ctime_ns) == (before.st_ino, before.st_ctime_ns)


def test_a_link_with_the_locks_name_is_not_followed(tmp_path):
    (tmp_path / ".lock").symlink_to("elsewhere")
    with pytest.raises(vbasim.InputError, match=r"cannot be the output directory.*\.lock"):
        vbasim.run(settings={"host": "bench"}, out=tmp_path)
    assert [entry.name for entry in tmp_path.iterdir()] == [".lock"]


@pytest.mark.parametrize(
    ("ours", "xdg", "expected"),
    [("", "", "home/.cache/vbasim"), ("", "xdg", "xdg/vbasim"), ("ours", "xdg", "ours")],
)
def test_the_caches_place(tmp_path, monkeypatch, ours, xdg, expected):
    for variable, name in {"HOME": "home", "VBASIM_CACHE": ours, "XDG_CACHE_HOME": xdg}.items():
        monkeypatch.setenv(variable, name and str(tmp_path / name))
    assert cache_directory() == tmp_path / expected


def test_a_cell_that_looks_like_a_number_is_not_rewritten():
    rows = [["seed", "mean"], ["007", "1.50"], ["1e3", "12,000"], ["", ""]]
    assert text_table.plain(rows, words=1) == "seed    mean\n007     1.50\n1e3   12,000\n"


def test_a_markdown_cell_stays_one_cell():
    made = text_table.table(["Key", "Is"], [["`a`", "*|\nb"], ["1.50", ""]])
    assert made == "| Key | Is |\n| --- | --- |\n| `a` | \\*\\| b |\n| 1.50 |  |\n"


def test_an_html_cell_stays_text():
    rows = [["<b>", "a & b"], ["<i>1</i>", "1.50"]]
    table = ElementTree.fromstring(text_table.html(rows[0], rows[1:], words=1))
    assert [[cell.text.strip() for cell in row] for row in table.iter("tr")] == rows
