# SPDX-License-Identifier: BSD-3-Clause
"""What all plots share: the style, the two files of each, and the naming of points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vbasim._report import labels
from vbasim._results.point_folder import Point

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

MOST_LEGEND_ENTRIES = 12

# Users' text is never taken for a formula. Publishers refuse the default Type 3 fonts.
_STYLE: dict[Any, Any] = {"text.parse_math": False, "pdf.fonttype": 42}
# A line of a panel's legend has room for about this many characters.
_CHARACTERS_IN_A_LEGEND = 80


@contextmanager
def canvas(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Give a figure of that many inches, and save it as the PNG `path` and as a PDF beside it."""
    # Matplotlib takes longer to import than a small run takes.
    import matplotlib  # noqa: PLC0415
    from matplotlib.figure import Figure  # noqa: PLC0415

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, dpi=min(200, 2400 / width))
        # Laying the figure out is half of the work, so the PDF reuses the PNG's layout.
        figure.set_layout_engine(None)
        figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def title(subject: str, points: Sequence[Point]) -> str:
    return labels.titled(subject, [point.config for point in points])


def group_thousands(axis: Axis) -> None:
    """Write an axis's numbers in full, as in 1,500,000. Call this after setting its scale."""
    axis.set_major_formatter(lambda number, _: f"{round(number, 9) + 0.0:,.12g}")
    axis.set_minor_formatter("")


def legend_below(axes: Axes) -> None:
    """Put a panel's legend under its ticks and its axis label, however tall those are."""
    from matplotlib.transforms import offset_copy  # noqa: PLC0415

    figure, extent = axes.figure.figure, axes.xaxis.get_tightbbox()
    assert extent is not None
    _, names = axes.get_legend_handles_labels()
    axes.legend(
        fontsize="x-small",
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(axes.transAxes, figure, y=-extent.height / figure.dpi - 0.1),
        ncols=min(max(_CHARACTERS_IN_A_LEGEND // (max(map(len, names)) + 8), 1), 4),
    )


def over_seeds(points: Sequence[Point], varied: Sequence[str]) -> dict[str, list[Point]]:
    """Group and name the finished points that differ only in their seed."""
    keys = [key for key in varied if key != "seed"] or ["path"]
    finished = [point for point in points if point.result]
    groups: dict[str, list[Point]] = {}
    for name, point in zip(
        labels.of_points([p.config for p in finished], keys), finished, strict=True
    ):
        groups.setdefault(name, []).append(point)
    return groups
