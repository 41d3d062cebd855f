# SPDX-License-Identifier: BSD-3-Clause
"""The words on plots, the places of their points, and their fitness for print."""

import io
import re

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import vbasim
from vbasim._config.config import Config
from vbasim._config.keys import PARAMETERS
from vbasim._report import labels, wording
from vbasim._report.plots import saving
from vbasim._report.plots.canvas import Plot
from vbasim._report.plots.place import Place
from vbasim._report.plots.series import Datum, Series
from vbasim._specs.reader import parse_settings

LATENCY = "iommu.translation_latency"


def configs(key, values):
    return [Config(parse_settings({key: value})) for value in values]


def drawn(key, values):
    """Plot 1, 2, 3... against a key's values."""
    data = [Datum(Place({key: c[key]}), n) for n, c in enumerate(configs(key, values), 1)]
    series = Series(subject="", figure_title="", across=key, varied=[key], data=data)
    return series.plot().figure().axes[0]


def test_every_key_has_a_title_of_its_own_in_words():
    titles = [labels.of_key(key) for key in PARAMETERS]
    assert len(set(titles)) == len(titles)
    assert not [title for title in titles if re.search(r"[._]", title.replace("io_uring", ""))]


def test_the_wording_names_only_keys_and_values_that_exist():
    assert {*wording.KEYS, *wording.VALUES, *wording.PHRASES} <= PARAMETERS.keys()
    for key, names in wording.VALUES.items():
        assert names.keys() <= set(PARAMETERS[key].kind.words)


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("workload.think_time", "Think time"),
        ("iommu.prefetch_degree", "IOMMU prefetch degree"),
        ("my_path.dma_window", "My path DMA window"),
        ("io_uring.ring_size", "io_uring ring size"),
    ],
)
def test_a_plug_ins_key_is_titled_from_its_name(key, title):
    assert labels.capitalised(labels.of_key(key)) == title


@pytest.mark.parametrize(
    ("key", "given", "shown"),
    [
        ("workload.bs", "4k", "4 KiB"),
        ("workload.bs", "1536k", "1.5 MiB"),
        ("workload.file_size", 2**20 + 1, "1,048,577 B"),
        (LATENCY, "1350ns", "1.35 µs"),
        (LATENCY, "1000.5ns", "1,000.5 ns"),
        (LATENCY, 0, "0"),
        (LATENCY, "modelled", "modelled"),
        ("iommu.iotlb_entries", 8192, "8,192"),
        ("iommu.cache_ftes", True, "on"),
        ("media.bandwidth", "2500MB/s", "2.5 GB/s"),
        ("path", "sync", "Kernel (sync)"),
    ],
)
def test_values_are_exact_and_carry_units(key, given, shown):
    assert list(labels.of_values(configs(key, [given]), key).values()) == [shown]


def test_files_of_one_name_stay_apart(tmp_path):
    files = [tmp_path / ("x" * 60) / each / ("y" * 60) / "job.fio" for each in "ab"]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text("[job]")
    assert labels.of_points(configs("workload.fio", files[:1]), ["workload.fio"]) == [
        "fio job: job.fio"
    ]
    assert len(set(labels.of_points(configs("workload.fio", files), ["workload.fio"]))) == 2
    assert drawn("workload.fio", files).lines[0].get_xydata().tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("values", "title", "places"),
    [
        (["950ns", "350ns"], "Translation latency (ns)", [[350, 2], [950, 1]]),
        ([0, "2500ns", "20us"], "Translation latency (µs)", [[0, 1], [2.5, 2], [20, 3]]),
    ],
)
def test_points_lie_where_the_axis_unit_says(values, title, places):
    axes = drawn(LATENCY, values)
    assert (axes.get_xlabel(), axes.lines[0].get_xydata().tolist()) == (title, places)


@pytest.mark.parametrize(
    ("key", "values", "named"),
    [
        ("workload.bs", ["128k", "512", "4k"], {"128 KiB": 1, "512 B": 2, "4 KiB": 3}),
        (LATENCY, ["modelled", "350ns"], {"modelled": 1, "350 ns": 2}),
    ],
)
def test_each_tick_names_the_point_above_it(key, values, named):
    axes = drawn(key, values)
    heights = dict(axes.lines[0].get_xydata().tolist())
    assert {t.get_text(): heights[t.get_position()[0]] for t in axes.get_xticklabels()} == named


def test_no_plot_of_a_sweep_shows_a_keys_name(tmp_path, monkeypatch):
    def note(figure, path, **_):
        words.update(text.get_text().replace("\n", " ") for text in figure.findobj(Text))
        path.touch()

    words = set()
    monkeypatch.setattr(Figure, "savefig", note)
    vary = {"workload.bs": ["4k", "8k"], LATENCY: ["550ns", "modelled"]}
    vbasim.sweep(None, {"host": "bench", "workload.ios": 100}, vary, out=tmp_path)
    assert words >= {"Translation latency (ns)", "Request size", "4 KiB requests", "BypassD"}
    assert "Mean latency against translation latency, on the bench host" in words
    assert not [text for text in words if re.search(r"[=_]|[a-z]\.[a-z]", text)]


@pytest.fixture(scope="module")
def table():
    """Four keys, with seeds that move only the mixed requests."""
    settings = {"host": "bench", "workload.ios": 100, "moneta.completion": "sleep"}
    vary = {
        "path": ["bypassd", "moneta"],
        "workload.rw": ["read", "randrw"],
        "workload.bs": ["4k", "8k"],
        LATENCY: ["400ns", "800ns"],
    }
    return vbasim.sweep(None, settings, vary, seeds=2, progress=False)


def lines_of(axes):
    return {line.get_label(): line for line in axes.lines if not line.get_label().startswith("_")}


def test_each_panel_has_one_line_of_each_path_and_its_break_even(table):
    panels, found = vbasim.plot(table).axes, vbasim.crossovers(table)
    assert len(panels) == len(found) == 4
    for axes, row in zip(panels, found.to_dict("records"), strict=True):
        assert lines_of(axes).keys() == {"BypassD", "Moneta-D", "Break-even"}
        assert f"{row['workload.bs'] // 1024} KiB" in axes.get_title()
        mark = lines_of(axes)["Break-even"].get_xydata().tolist()
        assert mark == [[row["break_even"], row["figure"]]]
    for axes in vbasim.plot(table, y="latency_p99_ns").axes:
        assert "Break-even of mean latency" in lines_of(axes)


def test_a_path_keeps_its_colour_and_lines_differ_without_it(table):
    colours = {"BypassD": set(), "Moneta-D": set()}
    for figure in (
        vbasim.plot(table),
        vbasim.plot(table, "workload.bs", "iops"),
        vbasim.plot(table[table["path"] == "moneta"], "workload.rw"),
        vbasim.plot(vbasim.crossovers(table)),
    ):
        for lines in map(lines_of, figure.axes):
            assert len({line.get_marker() for line in lines.values()}) == len(lines)
            for name, line in lines.items():
                is_alone = not any(each.startswith(tuple(colours)) for each in lines)
                path = "Moneta-D" if is_alone else name.partition(",")[0]
                colours.get(path, set()).add(line.get_color())
    assert [len(each) for each in colours.values()] == [1, 1]
    assert colours["BypassD"] != colours["Moneta-D"]


@pytest.mark.parametrize("x", [None, "path", "workload.bs"])
def test_a_figure_is_a_column_wide_and_nothing_is_clipped_or_covered(table, x):
    figure, pdf = vbasim.plot(table, x), io.BytesIO()
    figure.savefig(pdf, format="pdf")
    assert b"/Type3" not in pdf.getvalue()
    figure.draw_without_rendering()
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert width == 3.33
    assert 0 <= drawn.x0 < drawn.x1 <= width
    assert 0 <= drawn.y0 < drawn.y1 <= height
    (legend,) = figure.legends
    assert not legend.get_window_extent().count_overlaps([a.get_tightbbox() for a in figure.axes])


def test_what_seeds_cannot_move_has_no_interval_and_is_called_deterministic(table):
    fixed, mixed = (vbasim.plot(table[table["workload.rw"] == rw]) for rw in ("read", "randrw"))
    assert not any(axes.containers for axes in fixed.axes)
    assert fixed.legends[0].get_title().get_text().startswith("Deterministic")
    assert all(axes.containers for axes in mixed.axes)
    assert "eterministic" not in mixed.legends[0].get_title().get_text()


def test_what_cannot_be_plotted_is_refused(table):
    for given, options, cause in (
        (table, {"x": "pcie.lanes"}, "is not one of"),
        (table, {"y": "status"}, "not a column of numbers"),
        (table.drop(columns="workload.bs"), {}, "lost the column workload.bs"),
        (table[:0], {}, "no rows"),
        (table.to_dict(), {}, "a table of vbasim's"),
    ):
        with pytest.raises(vbasim.InputError, match=cause):
            vbasim.plot(given, **options)


@pytest.mark.parametrize("broken", range(3))
def test_a_plot_that_fails_on_another_core_raises_its_own_error(tmp_path, monkeypatch, broken):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(3))
    plots = {
        tmp_path / f"{n}.png": Plot(1, 1, lambda figure, n=n: figure.suptitle(1 / (n - broken)))
        for n in range(3)
    }
    with pytest.raises(ZeroDivisionError):
        saving.side_by_side(plots, workers=None)
    assert {file.stem for file in tmp_path.glob("*.pdf")} == {"0", "1", "2"} - {str(broken)}
