# SPDX-License-Identifier: BSD-3-Clause
"""The values of all keys, as a whole run or one of its tenants sees them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from vbasim._base.errors import InputError
from vbasim._config import keys
from vbasim._config.drive import Media
from vbasim._config.profiles import SIMPLESSD
from vbasim_parameters.iommu import NESTED, PASID_PATHS
from vbasim_parameters.kinds import Value
from vbasim_parameters.parameter import FLASH, LOADED, STRIPED

TRANSLATION_LATENCY = "iommu.translation_latency"
# The family of the hosts that run Linux, for a parameter's `hosts`.
GUEST = ("guest",)
# For `Values.has`: NVMetro's router serves a tenant; or any software lies below its path.
ROUTED = "path=nvmetro or vm.disk=nvmetro"
LAYER_KEYS = ("vm.disk", "nvmetro.function")
LAYERED = " or ".join(("path=nvmetro", *LAYER_KEYS))


class Values:
    """An immutable, complete set of canonical values: picoseconds, bytes and hertz."""

    index = 0  # a tenant's place in the run, which labels its statistics
    drive = 0  # the one that its files are on
    nsid = 1  # its namespace there
    tenant_count = 1

    def __init__(self, values: Mapping[str, Value], media: Media | None) -> None:
        self._values = values
        # None for the built-in media, and for a library that has not been opened yet.
        self.media = media

    def __getitem__(self, key: str) -> Value:
        return self._values[key]

    def text(self, key: str) -> str:
        """Return a value as a user would write it."""
        return keys.parameter(key).show(self[key])

    def number(self, key: str) -> int:
        """Return a value as a number. For `auto`, that is the number that it comes to."""
        return int(self.settled(key))

    def settled(self, key: str) -> Value:
        """Return a value, with `auto` worked out where the run uses it."""
        worked_out = self._worked_out(key)
        return self[key] if worked_out is None else worked_out

    def used(self, key: str) -> keys.Exported:
        """Return a value as results hold it."""
        return keys.export(key, self.settled(key))

    def _worked_out(self, key: str) -> Value | None:
        return WORKED_OUT[key](self) if key in WORKED_OUT and self[key] == "auto" else None

    def overridden(self, values: Mapping[str, Value]) -> Values:
        """Return the same values but for some. Nothing in them is worked out."""
        return Values({**self._values, **values}, self.media)

    def changed(self) -> list[str]:
        """Return the keys that do not have their default."""
        return [key for key, value in self._values.items() if value != keys.DEFAULTS.get(key)]

    def has_guest(self) -> bool:
        return keys.is_of("host", self["host"], GUEST)

    def has(self, needs: str) -> bool:
        """Say whether the `needs` of a parameter are met."""
        choices = (each.partition("=") for each in needs.split(" or "))
        return any(
            self[key] == word if word else self[key] != keys.DEFAULTS[key]
            for key, _, word in choices
        )

    def maps_kernel_dma(self) -> bool:
        """Say whether the IOMMU translates every path's DMA, and not only processes' buffers."""
        return (self.has("iommu.kernel_dma") and self.has_guest()) or self.has(NESTED)

    def loads_media(self) -> bool:
        """Say whether a shared library times the media, in place of a built-in model."""
        return self["ssd.profile"] == SIMPLESSD or bool(self["ssd.media_library"])

    def media_kind(self) -> str:
        """Return what a parameter's `media` calls the drive's."""
        if self.loads_media():
            return LOADED
        return FLASH if self["media.model"] == FLASH else STRIPED

    def knows_capacity(self) -> bool:
        """Say whether ssd.capacity is final. A library gives its own when it is opened."""
        return self.media is not None or not self.loads_media()

    def is_idealised(self) -> bool:
        """Say whether translation is pinned below what the link allows."""
        pinned = self[TRANSLATION_LATENCY]
        return not isinstance(pinned, str) and pinned < self.number("pcie.round_trip")

    def applies(self, key: str) -> bool:
        """Say whether a key has any effect on this host, path and drive."""
        declared = keys.PARAMETERS[key]
        if declared.media and self.media_kind() not in declared.media:
            return False
        if declared.needs and not self.has(declared.needs):
            return False
        is_for_all = declared.paths == PASID_PATHS and self.maps_kernel_dma()
        limits = {"host": declared.hosts, "path": () if is_for_all else declared.paths}
        return all(keys.is_of(name, self[name], only) for name, only in limits.items() if only)

    def refusal(self, key: str, reason: str) -> InputError:
        """Return the error that names a setting, and says why it cannot be used."""
        return InputError(f"{key}={self.text(key)}: {reason}")

    def refuse_changed(self, among: Collection[str], reason: str) -> None:
        """Raise InputError unless all of these keys have their defaults."""
        for key in self.changed():
            if key in among:
                raise self.refusal(key, reason)


# What `auto` comes to, for the keys that take it. None means that the run does not use the key.
# Each is given a tenant, or the run's Config if the key is the machine's.
WORKED_OUT: dict[str, Callable[[Values], Value | None]] = {}
