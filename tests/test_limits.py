# SPDX-License-Identifier: BSD-3-Clause
"""Input past a limit is refused in one line and in bounded memory, and text stays text."""

import csv
import resource
import subprocess
import sys

import pytest

from vbasim._results import sweep_table
from vbasim._specs.reader import resolve


def refusal(folder, *words):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

    command = [sys.executable, "-m", "vbasim", "run", *words]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, preexec_fn=cap, check=False
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr[-500:]
    return done.stderr


DEEP = {
    "dots": "a." * 400_000 + "a = 1",
    "quoted dots": '"a" . ' * 100_000 + "a = 1",
    "table": "[" + "a." * 400_000 + "a]",
    "arrays": "a = " + "[\n" * 400_000,
    "inline tables": "a = " + "{a = " * 100_000,
    "all at once": "[" + "a." * 12 + "a]\n" + "a." * 12 + "a = 1",
}


@pytest.mark.parametrize("text", DEEP.values(), ids=DEEP)
def test_deep_toml(tmp_path, text):
    (tmp_path / "deep.toml").write_text(text)
    assert "nested more than 16 deep" in refusal(tmp_path, "deep.toml")


@pytest.mark.parametrize("text", ["seed = " + "9" * 9000, "a = " + '"\\' * 400_000], ids=len)
def test_other_toml_that_a_parser_chokes_on(tmp_path, text):
    (tmp_path / "odd.toml").write_text(text)
    assert "odd.toml" in refusal(tmp_path, "odd.toml")


def test_brackets_and_dots_in_text_are_no_nesting(tmp_path):
    odd = "[{." * 40
    (tmp_path / "spec.toml").write_text(f"# {odd}\nshim.files = '''{odd}'''\npath = 'sync'\n")
    assert resolve(tmp_path / "spec.toml").settings["shim.files"] == odd


def test_line_breaks_stay_in_their_cell(tmp_path):
    texts = ["a\r=2+2", "a\n=2+2", "a\r\nb", 'a,"b"\r']
    sweep_table.write_rows([{"text": text, "n": 1} for text in texts], tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["text", "n"], *([text, "1"] for text in texts)]
