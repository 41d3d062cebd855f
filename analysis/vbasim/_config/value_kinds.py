# SPDX-License-Identifier: BSD-3-Clause
"""The kinds of value that only a run's keys have."""

import shlex
from pathlib import Path

from vbasim._base.places import ROOT
from vbasim_parameters.kinds import Kind

DRIVE_CONFIGS = {path.stem: path for path in sorted((ROOT / "configs/simplessd").glob("*.cfg"))}

_LONGEST_PATTERNS = 4000
_LONGEST_COMMAND = 100_000


class _File(Kind):
    """The absolute path of an existing file, or nothing."""

    name = "file"

    def parse(self, given: object) -> str:
        if given == "":
            return ""
        path = Path(str(given)).expanduser().absolute()
        if not path.is_file():
            raise ValueError(f"{path} is not a file")
        return str(path)


class _DriveConfig(_File):
    """A file, or the name of one of ours."""

    def parse(self, given: object) -> str:
        if isinstance(given, str) and given in DRIVE_CONFIGS:
            return given
        try:
            return super().parse(given)
        except ValueError as error:
            raise ValueError(f"{error}, nor one of ours ({', '.join(DRIVE_CONFIGS)})") from None


class _Files(Kind):
    """A list of files, or their names separated by colons."""

    name = "files"

    def parse(self, given: object) -> str:
        names = given if isinstance(given, list | tuple) else str(given).split(":")
        paths = [FILE.parse(name) for name in names if name != ""]
        if awkward := [path for path in paths if ":" in path]:
            raise ValueError(f"{awkward[0]} has a colon, which separates the files")
        return ":".join(paths)


class _Directory(Kind):
    """A directory, held as its absolute path."""

    name = "directory"

    def parse(self, given: object) -> str:
        if given == "":
            return ""
        path = Path(str(given)).expanduser()
        if not path.is_dir():
            raise ValueError(f"{path} is not a directory")
        return str(path.resolve())


class _Command(Kind):
    """A list of words, or words quoted as for a shell. Nothing in them is expanded."""

    name = "command"

    def parse(self, given: object) -> str:
        words = map(str, given) if isinstance(given, list | tuple) else shlex.split(str(given))
        text = shlex.join(words)
        if "\0" in text or len(text) > _LONGEST_COMMAND:
            raise ValueError(f"must have no NUL, and at most {_LONGEST_COMMAND} characters")
        return text


class _Patterns(Kind):
    """Patterns for the guest's paths, as guest/shim/options.c takes them."""

    name = "patterns"

    def parse(self, given: object) -> str:
        if not isinstance(given, str):
            raise ValueError(f"{given!r} is not text; separate patterns with colons")
        if len(given.encode(errors="replace")) > _LONGEST_PATTERNS or not given.isprintable():
            raise ValueError(f"must be printable, and at most {_LONGEST_PATTERNS} bytes")
        words = [word.strip() for word in given.split(":")]
        for pattern in (word.removeprefix("!") for word in words):
            if not pattern:
                raise ValueError(f"{given!r} has an empty pattern; '!*' chooses no file")
            if "/" in pattern and not pattern.startswith("/"):
                raise ValueError(f"{pattern!r} has a slash, so it must start with /mnt/ssd/")
        return ":".join(words)


FILE = _File()
DRIVE_CONFIG = _DriveConfig()
PATTERNS = _Patterns()
FILES = _Files()
DIRECTORY = _Directory()
COMMAND = _Command()
