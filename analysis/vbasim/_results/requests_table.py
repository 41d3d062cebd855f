# SPDX-License-Identifier: BSD-3-Clause
"""A run's single requests, as a table."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vbasim._base.errors import InputError
from vbasim._config.units import PS_PER_NS
from vbasim._results import layout
from vbasim._results.samples import Kind, fields_of_stream

if TYPE_CHECKING:
    import pandas as pd

# A result's directory, or the bytes of its files by their names there.
Source = Path | Mapping[str, bytes]
Tenants = Mapping[str, Mapping[str, Any]]

# A result's mean has three decimals.
_ROUNDING_NS = 0.001


def _files(tenants: Tenants) -> dict[str, str]:
    """Name the file of each tenant that has one. fio keeps only a histogram."""
    whole = [name for name, own in tenants.items() if "group_of" not in own]
    return {
        name: f"{layout.RAW}/{layout.REQUESTS}" + f".{number}" * bool(number)
        for number, name in enumerate(whole)
        if tenants[name]["workload"] != "fio"
    }


def held(directory: Path, tenants: Tenants) -> dict[str, bytes]:
    """Return a source that outlives its directory."""
    files = (name for name in _files(tenants).values() if (directory / name).exists())
    return {name: (directory / name).read_bytes() for name in files}


def frame(source: Source | None, tenants: Tenants) -> pd.DataFrame:
    import pandas as pd  # noqa: PLC0415 - it takes longer to import than a small run takes

    if tenants and not _files(tenants):
        raise InputError("samples: fio keeps a histogram of its requests, and no samples")
    streams = held(source, tenants) if isinstance(source, Path) else dict(source or {})
    tables = []
    for name, file in _files(tenants).items():
        if file not in streams:
            raise InputError(f"samples: there is no {file}; it is gone, or no request was timed")
        table, own = pd.DataFrame(_columns(streams[file], tenants[name])), tenants[name]
        mean = table["latency_ns"].mean()
        is_same = math.isclose(mean, own["latency_ns"]["mean"], abs_tol=_ROUNDING_NS)
        if len(table) != own["ios"] or not is_same:
            raise InputError(f"samples: {file} is damaged, or is another run's")
        table.insert(0, "tenant", name)
        tables.append(table.sort_values(["start_ns", "job"], kind="stable"))
    if not tables:
        raise InputError("samples: a result of an earlier release has none; run it again")
    return pd.concat(tables, ignore_index=True)


def _columns(stream: bytes, tenant: Mapping[str, Any]) -> dict[str, Any]:
    kinds, jobs, values = fields_of_stream(stream)
    is_request = kinds <= Kind.WRITE
    owners = np.cumsum(is_request) - 1

    def detail(kind: Kind) -> Any:
        column, known = np.full(is_request.sum(), np.nan), (kinds == kind) & (owners >= 0)
        column[owners[known]] = values[known]
        return column

    latencies = values[is_request] / PS_PER_NS
    has_directions = tenant["reads"] or tenant["writes"]
    names = np.array(["read", "write"] if has_directions else ["operation"] * 2)
    return {
        "job": jobs[is_request],
        "operation": names[kinds[is_request]],
        # Ends are whole nanoseconds.
        "start_ns": np.maximum(detail(Kind.END) - latencies, 0),
        "latency_ns": latencies,
        "queue_ns": detail(Kind.WAIT),
        "offset": detail(Kind.OFFSET) if has_directions else np.nan,
    }
