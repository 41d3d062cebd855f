# SPDX-License-Identifier: BSD-3-Clause
"""The user's gem5: what it holds, and how it runs one of our scripts."""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from vbasim._base.contents import contents
from vbasim._base.errors import MissingError
from vbasim._base.files import digest
from vbasim._base.places import ROOT
from vbasim._machine.hosts.base import Simulation
from vbasim._machine.hosts.linux import stall_seconds
from vbasim._machine.hosts.supervise import Supervisor
from vbasim_parameters import gem5_release
from vbasim_parameters.generate import models_digest

VARIABLE = "VBASIM_GEM5"
SCRIPTS = ROOT / "configs/gem5"

# No point runs these. Every other script counts, so a new one cannot be forgotten.
_UNUSED_SCRIPTS = ("identify.py", "two_drives.py")
_CONSOLE = "board.pc.com_1.device"
_STALL_SECONDS = 300


def scripts_digest(folder: Path) -> str:
    """Identify the config scripts that decide a point's figures."""
    return digest(*sorted(file for file in folder.glob("*.py") if file.name not in _UNUSED_SCRIPTS))


@cache
def _warn_once(warning: str) -> None:
    print(warning, file=sys.stderr, flush=True)


class Binary:
    """Making one checks that it has this checkout's models."""

    def __init__(self) -> None:
        given = os.environ.get(VARIABLE)
        if not given:
            raise MissingError(f"host=gem5 needs {VARIABLE} to name a gem5 binary with our models")
        self.path = Path(given).absolute()
        if not (self.path.is_file() and os.access(self.path, os.X_OK)):
            raise MissingError(f"{VARIABLE}={given} is not an executable file")
        self.version, models, self.has_ruby = self._identify()
        if models is None:
            raise MissingError(f"{given} was built without EXTRAS={ROOT / 'src'}")
        if models != (ours := models_digest(ROOT, "gem5")):
            raise MissingError(
                f"{given} holds other models ({models}) than this checkout ({ours}); "
                f"rebuild it with EXTRAS={ROOT / 'src'}"
            )
        if warning := gem5_release.warning(self.version):
            _warn_once(warning)
        # The user may have changed gem5 itself.
        self.digest = contents(self.path)

    def _identify(self) -> tuple[str, str | None, bool]:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                output = subprocess.run(
                    self._command("identify.py"),
                    cwd=scratch,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    check=True,
                ).stdout
                identity = json.loads(output.splitlines()[-1])
                return identity["gem5"], identity["models"], bool(identity.get("ruby"))
            except (
                OSError,
                subprocess.SubprocessError,
                LookupError,
                TypeError,
                ValueError,
            ) as error:
                raise MissingError(f"{self.path} does not run as gem5 does: {error}") from None

    def _command(self, script: str, *arguments: str | Path) -> list[str | Path]:
        options = ("--outdir=.", "--listener-mode=off")
        return [self.path, *options, SCRIPTS / script, *arguments]

    def run(
        self, simulation: Simulation, script: str, *arguments: str | Path, until: str | None
    ) -> None:
        """Run a script on the machine.json of the simulation's directory, as far as a mark."""
        silence = max(_STALL_SECONDS, simulation.guest.silence_seconds if simulation.guest else 0)
        limit = stall_seconds(simulation.config, silence * simulation.config.number("cpu.cores"))
        supervisor = Supervisor(simulation.directory, _CONSOLE, limit, simulation.cancelled)
        supervisor.run(self._command(script, ".", *arguments), until=until)
