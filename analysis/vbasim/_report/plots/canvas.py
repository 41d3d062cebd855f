# SPDX-License-Identifier: BSD-3-Clause
"""What all plots share: the style, the two files of each, and the naming of points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vbasim._results.point_folder import Point, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LEGEND_ENTRIES = 12

# Users' text is never taken for a formula. Publishers refuse the default Type 3 fonts.
_STYLE: dict[Any, Any] = {"text.parse_math": False, "pdf.fonttype": 42}
_LONGEST_LABEL = 90


@contextmanager
def canvas(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Give a figure of that many inches, and save it as the PNG `path` and as a PDF beside it."""
    # It takes longer to import than a small run takes.
    import matplotlib  # noqa: PLC0415
    from matplotlib.figure import Figure  # noqa: PLC0415

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, dpi=min(200, 2400 / width))
        # Laying it out is half of the work, and holds for both files.
        figure.set_layout_engine(None)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def hosts(points: Sequence[Point]) -> str:
    return f"host = {', '.join(sorted({str(point.config['host']) for point in points}))}"


def shortened(name: str) -> str:
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[-half:]}"


def over_seeds(points: Sequence[Point], varied: Sequence[str]) -> dict[str, list[Point]]:
    """Group and name the finished points that differ only in their seed."""
    keys = [key for key in varied if key != "seed"] or ["path"]
    groups: dict[str, list[Point]] = {}
    for point in points:
        if point.result:
            groups.setdefault(label(point.config, keys), []).append(point)
    return groups
