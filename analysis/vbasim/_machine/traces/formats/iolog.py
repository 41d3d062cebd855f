# SPDX-License-Identifier: BSD-3-Clause
"""fio's iologs, versions 2 and 3 (fio's manual, "Trace file format")."""

import re
from collections.abc import Callable, Iterator

from vbasim._machine.traces.formats.base import Format, refusal
from vbasim._machine.traces.request import NS_PER_US, Action, Request
from vbasim_parameters.kinds import SIZE

_HEADING = re.compile(r"fio version (\d+) iolog")
_ENTRY = (
    r"(.+?)\s+(?:(add|open|close)|(read|write|sync|datasync|trim|wait)\s+(\S+)\s+(\S+))(?:\s+#.*)?"
)
# Version 3 begins each line with its microseconds.
_LINE = {"2": re.compile(f"(){_ENTRY}"), "3": re.compile(rf"(\d{{1,19}})\s+{_ENTRY}", re.ASCII)}
_ACTIONS = {action.name.lower(): action for action in Action}


class Iolog(Format):
    name = "fio iolog"

    def recognises(self) -> bool:
        return bool(_HEADING.fullmatch(next(self.lines(), (0, ""))[1]))

    def _entries(self) -> Iterator[tuple[int, str, re.Match[str]]]:
        lines = self.lines()
        number, heading = next(lines)
        if not (pattern := _LINE.get(version := heading.split()[2])):
            raise refusal(number, heading, "names a version other than 2 or 3")
        for number, line in lines:
            if found := pattern.fullmatch(line):
                yield number, line, found
            elif version == "3" and not re.match(r"\d{1,19}\s", line):
                raise refusal(number, line, "does not begin with a time")
            else:
                raise refusal(number, line, "is not FILE ACTION, or FILE ACTION OFFSET LENGTH")

    def requests(self) -> Iterator[Request]:
        time = 0
        for number, line, found in self._entries():
            stamp, file, _, action, offset, length = found.groups()
            time = int(stamp) if stamp else time
            if action == "wait":
                time += _size(number, line, offset)
            elif action:
                extent = _size(number, line, offset), _size(number, line, length)
                yield number, time * NS_PER_US, file, _ACTIONS[action], *extent

    def rewritten(self, rename: Callable[[str], str]) -> Iterator[str]:
        """Yield the lines as fio itself can read them, with other names for the files."""
        yield next(self.lines())[1]
        for number, line, found in self._entries():
            stamp, file, file_action, action, *words = found.groups()
            sizes = [str(_size(number, line, word)) for word in words if word]
            yield " ".join(filter(None, [stamp, rename(file), file_action, action, *sizes]))


def _size(number: int, line: str, word: str) -> int:
    try:
        if (value := int(word) if word.isdecimal() else SIZE.parse(word)) >= 0:
            return value
    except ValueError:
        pass
    raise refusal(number, line, f"has {word[:30]!r} for a number of bytes")
