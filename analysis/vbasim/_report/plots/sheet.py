# SPDX-License-Identifier: BSD-3-Clause
"""A figure that is fit to print, whoever saves it. Importing this file imports matplotlib."""

from __future__ import annotations

from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Users' text is never taken for a formula. Publishers refuse the default Type 3 fonts.
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "font.size": 7,
    "figure.titlesize": 7.5,
    "axes.titlesize": 7,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.linewidth": 0.4,
    "grid.color": "0.88",
    "hatch.linewidth": 0.4,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "legend.fontsize": 6.5,
    "legend.title_fontsize": 6.5,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "savefig.dpi": 400,
    **{f"{axis}tick.labelsize": 6.5 for axis in "xy"},
    **{f"{axis}tick.major.{name}": 2 for axis in "xy" for name in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.5 for axis in "xy"},
}


class Sheet(Figure):
    """Ticks and fonts are chosen only as a figure is saved, so the style applies then too."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().savefig(*arguments, **options)
