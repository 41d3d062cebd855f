# SPDX-License-Identifier: BSD-3-Clause
"""A value for every key."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from vbasim._base.contents import contents, stored, tree
from vbasim._base.errors import InputError
from vbasim._config import profiles
from vbasim._config.keys import KERNEL_PATHS, PARAMETERS, SHIM_PATHS, parameter
from vbasim._machine import loaded_media, steady
from vbasim_parameters import hardware
from vbasim_parameters.kinds import TIME, Value

Exported = bool | int | float | str

PS_PER_NS = 1000
PS_PER_SECOND = 10**12
FS_BLOCK = 4096
TRANSLATION_LATENCY = "iommu.translation_latency"
OWN_WORKLOADS = ("workload.fio", "workload.replay", "workload.program")

_BLOCKS_PER_EXTENT = 32768
_IDENTITIES = {
    "workload.fio": contents,
    "workload.replay": contents,
    "workload.data": tree,
    "ssd.image": stored,
}
# What `auto` comes to, for the load generator.
_COUNTS = {"workload.ios": steady.requests, "workload.warmup_ios": steady.warm_up}
_DEFAULTS = {key: declared.parse(declared.default) for key, declared in PARAMETERS.items()}


def parse(key: object, given: object) -> Value:
    """Return the canonical value of a setting."""
    declared = parameter(key)
    try:
        return declared.parse(given)
    except ValueError as error:
        raise InputError(str(error)) from None


def export(key: str, value: Value) -> Exported:
    """Return a value as results hold it: times are in nanoseconds."""
    if PARAMETERS[key].kind is not TIME or isinstance(value, str):
        return value
    return value // PS_PER_NS if value % PS_PER_NS == 0 else value / PS_PER_NS


class Config:
    """An immutable, complete set of canonical values: picoseconds, bytes and hertz."""

    def __init__(self, values: Mapping[str, Value] | None = None) -> None:
        given = values or {}
        self.media = loaded_media.chosen(given)
        profile = profiles.defaults(given.get("ssd.profile", ""))
        shape = self.media.shape if self.media else {}
        self._values = {**_DEFAULTS, **profile, **shape, **given}
        self._fingerprint = ""

    def __getitem__(self, key: str) -> Value:
        return self._values[key]

    def number(self, key: str) -> int:
        return _COUNTS[key](self) if self._is_worked_out(key) else int(self._values[key])

    def _is_worked_out(self, key: str) -> bool:
        return key in _COUNTS and self._values[key] == "auto"

    def text(self, key: str) -> str:
        """Return a value as a user would write it."""
        return PARAMETERS[key].show(self._values[key])

    def replace(self, values: Mapping[str, Value]) -> Config:
        return Config({**self._values, **values})

    def changed(self) -> list[str]:
        """Return the keys that do not have their default."""
        return [key for key, value in self._values.items() if value != _DEFAULTS[key]]

    def applies(self, key: str) -> bool:
        """Say whether a key has any effect on this host, path and drive."""
        if key.startswith("media.") if self.media else key == "ssd.config":
            return False
        declared = PARAMETERS[key]
        return self["host"] in (declared.hosts or [self["host"]]) and self["path"] in (
            declared.paths or [self["path"]]
        )

    def chosen(self) -> list[str]:
        """Return the keys that differ from both their default and their profile's value."""
        profile = profiles.defaults(self["ssd.profile"])
        return [key for key in self.changed() if self[key] != profile.get(key)]

    def effective(self) -> Config:
        """Return the same run, with the keys that have no effect at their defaults."""
        return Config({key: value for key, value in self._values.items() if self.applies(key)})

    def used(self, key: str) -> Exported:
        """Return a value as results hold it. A count is the one that the generator used."""
        is_counted = self._is_worked_out(key) and not self.own_workload()
        return self.number(key) if is_counted else export(key, self[key])

    def exported(self) -> dict[str, Exported]:
        return {key: self.used(key) for key in self._values}

    def hardware(self) -> dict[str, int | str]:
        """Return the models' parameters as the models take them."""
        return hardware.for_models(self._values)

    def own_workload(self) -> str | None:
        """Return the key that puts the user's own work in place of the load generator."""
        return next((key for key in OWN_WORKLOADS if self[key]), None)

    def files_to_put(self) -> list[Path]:
        return [Path(name) for name in str(self["workload.put"]).split(":") if name]

    def has_shim(self) -> bool:
        return self["path"] in SHIM_PATHS

    def application(self) -> str | None:
        name = str(self["workload.application"])
        return None if name == "none" else name

    def uses_kernel_queues(self) -> bool:
        return self["path"] in KERNEL_PATHS

    def polls(self) -> bool:
        """Say whether a job keeps its core busy while it waits for the drive."""
        if self.uses_kernel_queues():
            return bool(self["io_uring.completion_poll"] or self["io_uring.sq_poll"])
        return self["path"] != "moneta" or self["moneta.completion"] != "sleep"

    def visitors(self) -> int:
        """Return how many processes the generator has beside its jobs, to change permissions."""
        return 0 if self["workload.change_interval"] == "never" else 1

    def processes(self) -> int:
        """Return how many processes the generator's jobs are."""
        return self.number("workload.jobs") if self["workload.processes"] else 1

    def lacks_tags(self) -> bool:
        """Say whether a process of the generator wants more tags than its channel has."""
        if self["path"] != "moneta":
            return False
        tags, depth = self.number("moneta.tags"), self.number("workload.iodepth")
        threads = 1 if self["workload.processes"] else self.number("workload.jobs")
        each = -(-self.number("workload.bs") * tags // self.number("moneta.buffer_size"))
        # The last tag is kept for a caller that waits.
        return threads * depth * each > (tags if depth == 1 else tags - 1)

    def file_blocks(self) -> int:
        return -(-self.number("workload.file_size") // FS_BLOCK)

    def fewest_extents(self) -> int:
        return -(-self.file_blocks() // _BLOCKS_PER_EXTENT)

    def extents(self) -> int:
        given = self["workload.extents"]
        return self.fewest_extents() if isinstance(given, str) else given

    def is_idealised(self) -> bool:
        """Say whether translation is pinned below what the link allows."""
        pinned = self[TRANSLATION_LATENCY]
        return not isinstance(pinned, str) and pinned < self.number("pcie.round_trip")

    def fingerprint(self) -> str:
        """Identify what is simulated, with the input files as they were at the first call."""
        self._fingerprint = self._fingerprint or self._identify()
        return self._fingerprint

    def inputs_have_changed(self) -> bool:
        return self.fingerprint() != self._identify()

    def _identify(self) -> str:
        values = {key: self[key] for key in self.changed() if key != "guest.stall_timeout"}
        for key, identify in _IDENTITIES.items():
            if self[key]:
                values[key] = identify(Path(str(self[key])))
        if self["workload.put"]:
            values["workload.put"] = repr([(f.name, contents(f)) for f in self.files_to_put()])
        if media := self.media:
            values["ssd.config"] = repr(
                (media.config_digest, media.config and contents(media.config))
            )
            values["ssd.media_library"] = contents(media.library)
        return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()

    def digest(self) -> str:
        """Name it within a sweep."""
        return self.fingerprint()[:12]
