# SPDX-License-Identifier: BSD-3-Clause
"""Python files outside vbasim that add access paths or workloads."""

import os
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from vbasim._base.errors import InputError
from vbasim._base.files import digest

VARIABLE = "VBASIM_PLUGINS"

_MODULE = "vbasim_plugin_"
_LOADED: dict[Path, str] = {}


def loaded() -> Mapping[Path, str]:
    """Identify each plug-in by what it held when it was loaded."""
    return _LOADED


def load_named() -> None:
    """Load the files that VBASIM_PLUGINS names, separated by colons."""
    for name in filter(None, os.environ.get(VARIABLE, "").split(":")):
        load_plugin(name)


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file, once, so that its paths and workloads can be chosen."""
    path = Path(file).expanduser().resolve()
    if path in _LOADED:
        return
    if not path.is_file():
        raise InputError(f"the plug-in {file} is not a file")
    source, module = path.read_bytes(), ModuleType(f"{_MODULE}{len(sys.modules)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        where = f"the plug-in {path}{''.join(lines[-1:])}"
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    _LOADED[path] = digest(source)


def require_loading(part: type) -> None:
    """Refuse a part that is neither ours nor in a loaded file.

    A point is identified by the files of its parts, and a Slurm job loads those files again.
    """
    if not part.__module__.startswith(("vbasim.", _MODULE)):
        raise InputError(
            f"{part.__name__} must be in a file that {VARIABLE} or vbasim.extend.load_plugin names"
        )
