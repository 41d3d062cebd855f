# SPDX-License-Identifier: BSD-3-Clause
"""The release of gem5 that the adapter is written for."""

from __future__ import annotations

import re
from pathlib import Path

SUPPORTED = "24.0.0.1"


def refusal(sources: Path) -> str | None:
    """Say why the adapter cannot be built against a gem5 `src` directory, if it cannot."""
    header = (sources / "dev/pci/device.hh").read_text()
    # Later releases derive devices from PciEndpoint, and then make read() and write() final.
    if re.search(r"\bclass PciDevice\b", header) and not re.search(r"\bPciEndpoint\b", header):
        return None
    return (
        "vbasim: this gem5's PCI interface is not the one that vbasim's devices are written for; "
        f"use gem5 v{SUPPORTED}"
    )
