# SPDX-License-Identifier: BSD-3-Clause
"""The settings of one run. Making one only reads; it starts no program and no build."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping

from vbasim._base.contents import contents
from vbasim._config import keys
from vbasim._config.drive import MEDIA_KEYS, Media, profile_values
from vbasim._config.keys import Exported
from vbasim._config.value_kinds import input_kind
from vbasim._config.values import Tenant, Values
from vbasim_parameters import hardware
from vbasim_parameters.kinds import Value

# This decides only how long the host waits for a guest that has hung.
_WITHOUT_EFFECT = ("guest.stall_timeout",)


class Config(Values):
    """A machine and its tenants."""

    def __init__(
        self, given: Mapping[str, Value] | None = None, media: Media | None = None
    ) -> None:
        self._given = dict(given or {})
        profile = profile_values(self._given.get("ssd.profile", ""))
        values = {**keys.DEFAULTS, **profile, **(media.shape if media else {}), **self._given}
        super().__init__(values, media)
        # No key yet gives a tenant a value of its own, so a run has one.
        self.tenants = [Tenant(0, values, media)]
        self._fingerprint = ""

    def replace(self, values: Mapping[str, Value]) -> Config:
        same_media = all(values.get(key, self[key]) == self[key] for key in MEDIA_KEYS)
        return Config({**self._given, **values}, self.media if same_media else None)

    def with_media(self, media: Media) -> Config:
        return Config(self._given, media)

    def effective(self) -> Config:
        """Return the same run, with the keys that have no effect at their defaults."""
        return Config({k: v for k, v in self._given.items() if self.applies(k)}, self.media)

    def chosen(self) -> list[str]:
        """Return the keys that differ from both their default and their profile's value."""
        profile = profile_values(self["ssd.profile"])
        return [key for key in self.changed() if self[key] != profile.get(key)]

    def settings(self) -> tuple[Value, ...]:
        """Return every value, in the order of the keys."""
        return tuple(self._values.values())

    def exported(self) -> dict[str, Exported]:
        return {key: self.used(key) for key in self._values}

    def hardware(self) -> dict[str, int | str]:
        """Return the models' parameters as the models take them."""
        return hardware.for_models(self._values)

    def input_files(self) -> dict[str, str]:
        """Identify each file that a key names, by the key and the file's name."""
        return {
            f"{key} {name}": held
            for key, value in self._values.items()
            if (kind := input_kind(key, value))
            for name, held in kind.listed(str(value)).items()
        }

    def fingerprint(self) -> str:
        """Identify the value of every key that applies, defaults too.

        A file counts by what it held at the first call, and not by its name.
        """
        self._fingerprint = self._fingerprint or self._identify()
        return self._fingerprint

    def inputs_have_changed(self) -> bool:
        return self.fingerprint() != self._identify()

    def _identify(self) -> str:
        values = {
            key: kind.identify(str(value)) if (kind := input_kind(key, value)) else value
            for key, value in self._values.items()
            if self.applies(key) and key not in _WITHOUT_EFFECT
        }
        media = self.media and (self.media.config_digest, contents(self.media.library))
        return hashlib.sha256(json.dumps([values, media]).encode()).hexdigest()

    def digest(self) -> str:
        """Name the point within a sweep."""
        return self.fingerprint()[:12]
