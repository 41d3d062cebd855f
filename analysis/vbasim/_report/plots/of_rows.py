# SPDX-License-Identifier: BSD-3-Clause
"""The plots of a sweep's table: a figure against a key, and the break-evens by themselves."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vbasim._config import keys
from vbasim._config.values import TRANSLATION_LATENCY
from vbasim._report import labels
from vbasim._report.plots import key_axis
from vbasim._report.plots.place import Place, Row, cell
from vbasim._report.plots.series import Datum, Mark, Series
from vbasim._results import crossovers, metrics
from vbasim._results.intervals import SUFFIX
from vbasim._specs.question import DEFAULT_METRIC

_INTERVAL = f"break_even{SUFFIX}"


def best_axis(places: Sequence[Place], varied: Sequence[str]) -> str:
    """Prefer a key of numbers to one of words, either to the seed, and then the most values."""

    def merit(key: str) -> tuple[bool, bool, bool, int]:
        count = len({place[key] for place in places if place.applies(key)})
        return count > 1, key != "seed", keys.is_numeric(key), count

    return max(varied or ["path"], key=merit)


@dataclass(frozen=True)
class Table:
    """Some rows of details.csv, with the `outline` of sweep_table.py."""

    rows: Sequence[Row]
    outline: Row

    def of_part(self, name: str) -> Table:
        (part,) = (each for each in self.outline["parts"] if each["name"] == name)
        outline = {
            "crossovers": [row for row in self.outline["crossovers"] if row["part"] == name],
            "axes": [key for key in part["axes"] if key in self.outline["varied"]],
        }
        return Table([row for row in self.rows if row["part"] == name], {**self.outline, **outline})

    def varied(self) -> list[str]:
        return list(self.outline.get("axes", self.outline["varied"]))

    def _place(self, row: Row) -> Place:
        return Place.of(row, self.outline["varied"], self.outline["fixed"])

    def usual_axes(self) -> tuple[str, str]:
        """Return the key and the metric of the break-even, or else ones that show most."""
        for row in self.outline["crossovers"]:
            return row["key"], row["metric"]
        if TRANSLATION_LATENCY in self.varied():
            return TRANSLATION_LATENCY, DEFAULT_METRIC
        return best_axis(list(map(self._place, self.rows)), self.varied()), DEFAULT_METRIC

    def _data(self, rows: Sequence[Row], metric: str) -> Iterator[tuple[Row, Datum]]:
        for row in rows:
            if (y := cell(row, metric)) is not None:
                yield row, Datum(self._place(row), y, cell(row, metric + SUFFIX))

    def series(self, across: str, metric: str, subject: str = "") -> Series | None:
        """Return None if no row has the metric."""
        pairs = list(self._data(self.rows, metric))
        modelled = list(_modelled(pairs)) if across == TRANSLATION_LATENCY else []
        data = [d for _, d in pairs if not any(d.place is mark.place for mark in modelled)]
        if not any(datum.place.applies(across) for datum in data):
            data, modelled = [datum for _, datum in pairs], []
        if not data:
            return None
        marks = list(self._break_evens(data, across, metric))
        words = metrics.title(metric)
        numbers = [d.place[across] for d in data if d.place.applies(across)]
        is_pinned = across == TRANSLATION_LATENCY and key_axis.are_numbers(numbers)
        link = data[0].place.values.get("pcie.round_trip", 0)
        is_idealised = is_pinned and "pcie.round_trip" not in self.varied() and numbers
        return Series(
            subject=subject or f"{words.partition(' (')[0]} against {labels.of_key(across)}",
            figure_title=labels.capitalised(words),
            across=across,
            varied=self.varied(),
            data=[*data, *self._probes(data, marks, across, metric)],
            break_evens=marks,
            modelled=modelled,
            idealised_below=int(link) if is_idealised and min(map(int, numbers)) < int(link) else 0,
        )

    def _break_evens(self, data: Sequence[Datum], across: str, metric: str) -> Iterator[Mark]:
        """Yield those of which both lines are drawn."""
        for row in self.outline["crossovers"]:
            named = crossovers.other_keys(row)
            place = Place.of(row, named, {})
            drawn = {
                v for d in data if d.place.agrees(place, named) for v in d.place.values.values()
            }
            if (
                row["key"] == across
                and row["break_even"] is not None
                and drawn >= {row["path"], row["against"]}
            ):
                x, half = (
                    int(keys.imported(across, row[c] or 0)) for c in ("break_even", _INTERVAL)
                )
                if row["metric"] == metric:
                    yield Mark(place, x, row["figure"], half)
                else:
                    yield Mark(place, x, None, name=f"Break-even of {_in_words(row['metric'])}")

    def _probes(
        self, data: Sequence[Datum], marks: Sequence[Mark], across: str, metric: str
    ) -> Iterator[Datum]:
        """Yield those that lie on a line, unless they overshoot both it and its break-evens."""
        others = [key for key in self.outline["varied"] if key != across]
        for _, probe in self._data(self.outline["probes"], metric):
            line = [d.place for d in data if d.place.agrees(probe.place, others)]
            xs = [place[across] for place in line if place.applies(across)]
            if xs and key_axis.are_numbers(xs):
                ends = [*map(int, xs), *(m.x for m in marks if m.place.agrees(probe.place, others))]
                if 0.98 * min(ends) <= int(probe.place[across]) <= 1.02 * max(ends):
                    yield dataclasses.replace(probe, is_probe=True)


def _in_words(metric: str) -> str:
    return labels.decapitalised(metrics.title(metric).partition(" (")[0])


def _modelled(pairs: Sequence[tuple[Row, Datum]]) -> Iterator[Mark]:
    """Put each point whose translation is modelled at the time that its translations took."""
    for row, datum in pairs:
        count = cell(row, "stats.iommu.vba_translations")
        if count and isinstance(datum.place.values.get(TRANSLATION_LATENCY), str):
            ps = round(row["stats.ssd.vba_round_trip_ps"] / count)
            yield Mark(datum.place, ps, datum.y, path=str(datum.place.values.get("path")))


def of_break_evens(rows: Sequence[Row], across: str = "") -> Series | None:
    """Plot the rows of crossovers.csv, with a line for each rival."""
    found = [row for row in rows if cell(row, "break_even") is not None]
    if not found:
        return None
    key, named = found[0]["key"], crossovers.other_keys(found[0])
    named = [each for each in named if each in keys.PARAMETERS or keys.split(each)[0]]
    scale = keys.export_unit(key)
    unit, size = key_axis.unit_for(key, [row["break_even"] * scale for row in found])
    data = [
        Datum(
            Place.of(row, named, {"path": row["against"], **_host(row)}),
            row["break_even"] * scale / size,
            None if (half := cell(row, _INTERVAL)) is None else half * scale / size,
        )
        for row in found
    ]
    subject = labels.of_values([Place({"path": found[0]["path"]})], "path")[found[0]["path"]]
    metric = _in_words(found[0]["metric"])
    return Series(
        subject=f"The {labels.of_key(key)} at which {subject} is level with each path on {metric}",
        figure_title=f"Break-even ({unit})" if unit else "Break-even",
        across=across or best_axis([datum.place for datum in data], [*named, "path"]),
        varied=[*named, "path"],
        note="Where a point is missing, no break-even was found." * (len(found) < len(rows)),
        data=data,
    )


def _host(row: Row) -> dict[str, str]:
    return {"host": row["rests_on"].split()[0].removeprefix("host=")}
