# SPDX-License-Identifier: BSD-3-Clause
"""The `files` of a result: a digest of each file that the run took from this machine."""

from pathlib import Path

from vbasim._base import libraries
from vbasim._base.contents import contents, files_under, stored
from vbasim._base.files import digest
from vbasim._base.places import build_directory
from vbasim._config.config import Config
from vbasim._machine.guest.job import Job
from vbasim._results.result_file import SYSTEM

_MOST_DATA_FILES = 100


def of_the_user(config: Config) -> dict[str, str]:
    """Identify the files that keys name, apart from those for /opt."""
    found = {}
    for key, identify in (
        ("workload.fio", contents),
        ("workload.replay", contents),
        ("ssd.image", stored),
        ("ssd.media_library", contents),
    ):
        if config[key]:
            file = Path(str(config[key]))
            found[f"{key} {file.name}"] = identify(file)
    if config.media and config.media.config:
        found[f"ssd.config {config.media.config.name}"] = config.media.config_digest
    if config["workload.data"]:
        files = list(files_under(Path(str(config["workload.data"]))).items())
        found |= {f"workload.data {name}": held for name, held in files[:_MOST_DATA_FILES]}
        if rest := files[_MOST_DATA_FILES:]:
            found["workload.data (one of its further files)"] = digest(rest)
    return found


def in_the_guest(job: Job, database: Path | None) -> dict[str, str]:
    """Identify a job's programs and their libraries, and an application's database."""
    found = {f"{SYSTEM} database": digest(files_under(database))} if database else {}
    for name, file in job.files.items():
        if isinstance(file, Path):
            is_system = libraries.is_system(file) or file.is_relative_to(
                build_directory() / "guest"
            )
            found[f"{SYSTEM if is_system else 'workload.put'} {Path(name).name}"] = contents(file)
    return found
