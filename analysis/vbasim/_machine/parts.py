# SPDX-License-Identifier: BSD-3-Clause
"""What access paths, workloads and hosts share: each is a class that registers itself."""

from __future__ import annotations

import dataclasses
import importlib
import inspect
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from vbasim._config import keys as register
from vbasim._machine import plugins
from vbasim_parameters.parameter import Parameter


class Part:
    """A class that sets `name` can be chosen. One that sets `family` is a base for others.

    Defining a class declares the `keys` of its own body.
    """

    name: ClassVar[str] = ""
    family: ClassVar[str] = ""
    keys: ClassVar[tuple[Parameter, ...]] = ()

    # Each kind of part sets these in its base class.
    known: ClassVar[dict[str, Any]]  # the classes that can be chosen, by name
    chosen_by: ClassVar[str] = ""  # the key that has the names as its choices, if one does
    limits_keys: ClassVar[str] = ""  # the field of Parameter that limits a key to some of them
    of_tenants: ClassVar[bool] = False  # whether each tenant chooses its own, and sets its keys

    def __init_subclass__(cls) -> None:
        plugins.require_loading(cls)
        own = vars(cls)
        name, scope = own.get("name"), own.get("name") or own.get("family")
        for declared in own.get("keys", ()):
            is_open = cls.limits_keys and scope and not getattr(declared, cls.limits_keys)
            limit: dict[str, Any] = {cls.limits_keys: (scope,)} if is_open else {}
            register.declare(dataclasses.replace(declared, **limit), of_tenants=cls.of_tenants)
        if name:
            if cls.chosen_by:
                ancestors = (vars(base) for base in cls.__mro__)
                families = [each.get("name") or each.get("family", "") for each in ancestors]
                register.offer(cls.chosen_by, name, families)
            if cls.known.setdefault(name, cls) is not cls:
                raise ValueError(f"the name {name} is taken")

    @classmethod
    def all_keys(cls) -> set[str]:
        """Return the keys that the class and its bases declare."""
        return {each.key for base in cls.__mro__ for each in vars(base).get("keys", ())}

    @classmethod
    def source_files(cls) -> set[Path]:
        """Return the files that define the class and its bases."""
        return {Path(inspect.getfile(base)) for base in cls.__mro__ if issubclass(base, Part)}


def discover(package: str, folders: Iterable[str]) -> None:
    """Import each file of a package, so that its parts register themselves."""
    for module in pkgutil.iter_modules(folders):
        importlib.import_module(f"{package}.{module.name}")
