# SPDX-License-Identifier: BSD-3-Clause
"""The verdicts of a check as JUnit XML."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from vbasim._base.writing import write_bytes
from vbasim._commands.check import Verdict

_TAGS = {"failed": "failure", "skipped": "skipped"}
# A guest's console can hold these, and XML cannot.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _clean(text: str) -> str:
    return _FORBIDDEN.sub("\ufffd", text)


def write(verdicts: Sequence[Verdict], path: Path) -> None:
    """Write a suite for each baseline, and a case for each point."""
    root = ElementTree.Element("testsuites", name="vbasim check")
    for baseline, group in groupby(verdicts, lambda verdict: _clean(verdict.baseline)):
        members = list(group)
        statuses = [verdict.status for verdict in members]
        counts = {"failures": statuses.count("failed"), "skipped": statuses.count("skipped")}
        totals = {
            name: str(n) for name, n in {"tests": len(members), "errors": 0, **counts}.items()
        }
        suite = ElementTree.SubElement(root, "testsuite", totals, name=baseline)
        for verdict in members:
            name = _clean(verdict.point or "the baseline")
            case = ElementTree.SubElement(suite, "testcase", classname=baseline, name=name)
            text = _clean("\n".join(verdict.lines))
            tag = _TAGS.get(verdict.status)
            summary = {"message": text.partition("\n")[0]} if tag else {}
            ElementTree.SubElement(case, tag or "system-out", summary).text = text
    ElementTree.indent(root)
    write_bytes(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
