# SPDX-License-Identifier: BSD-3-Clause
"""Puts a sweep's slopes and break-evens into sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vbasim._config import keys
from vbasim._report import labels
from vbasim._results import crossovers
from vbasim._results.intervals import SUFFIX
from vbasim._specs.question import DEFAULT_METRIC

Row = Mapping[str, Any]

_VERBS = {
    "stops winning": "stops beating {}",
    "starts winning": "starts to beat {}",
    "draws level": "draws level with {}",
    "always wins": "beats {}",
    "never wins": "does not beat {}",
    "rises above": "rises above {}",
    "falls below": "falls below {}",
    "always below": "lies below {}",
    "always above": "lies above {}",
    "level": "is level with {}",
    "not measured": "could not be compared with {}",
}


def of_sweep(sweep: Row) -> list[str]:
    rows = sweep.get("crossovers", ())
    return [*map(_of_slopes, sweep["findings"]), *map(of_crossover, rows), *grounds(rows)]


def _of_slopes(finding: Row) -> str:
    parts = [_of_stretch(stretch, finding) for stretch in finding["stretches"]]
    if finding["modelled_translation_ns"] is not None:
        parts.append(f"the modelled walk takes {finding['modelled_translation_ns']:,.0f} ns")
    said = "; ".join(parts) or "its points show no straight stretch"
    return f"{finding['label'] or 'bypassd'}: {said}."


def _of_stretch(stretch: Row, finding: Row) -> str:
    if stretch["to_ns"] == finding["flat_up_to_ns"]:
        return f"latency is flat up to {stretch['to_ns']:,} ns of translation"
    return (
        f"latency rises {stretch['slope']:.2f} ns per ns of translation, "
        f"from {stretch['from_ns']:,} to {stretch['to_ns']:,} ns"
    )


def _place(row: Row) -> str:
    key = row["key"]
    if row["break_even"] is not None:
        spread = row[f"break_even{SUFFIX}"]
        interval = f" ± {labels.amount(key, spread)}" if spread else ""
        fixed = " (deterministic)" if spread == 0 else ""
        return f" at {labels.amount(key, row['break_even'])}{interval}{fixed}"
    if row["low"] is None:
        return ""
    low, high = (labels.amount(key, row[end]) for end in ("low", "high"))
    is_crossing = row["outcome"].startswith(("stops", "starts", "draws", "rises", "falls"))
    return f" between {low} and {high}" if is_crossing else f" from {low} to {high}"


def of_crossover(row: Row) -> str:
    settings = [
        f"{key}={keys.parameter(key).show(keys.imported(key, row[key]))}"
        for key in crossovers.other_keys(row)
        if row[key] not in (None, "")
    ]
    label = " ".join(filter(None, [row.get("part"), *settings]))
    metric = "" if row["metric"] == DEFAULT_METRIC else f"on {row['metric']}, "
    verb = _VERBS[row["outcome"]].format(row["against"])
    key = row["key"]
    what = f"of {labels.of_key(key)}" if labels.units(key)[0][0] else f"for {key}"
    place = _place(row) and f"{_place(row)} {what}"
    return f"{label}: " * bool(label) + f"{metric}{row['path']} {verb}{place}."


def grounds(rows: Sequence[Row]) -> Iterator[str]:
    """Say what the break-evens rest on."""
    for settings in dict.fromkeys(row["rests_on"] for row in rows):
        host, *named = settings.split()
        sources = [
            f"{setting} ({declared.source})" if declared.source and is_default else setting
            for setting in named
            for declared in [keys.parameter(setting.partition("=")[0])]
            for is_default in [setting.partition("=")[2] == declared.default]
        ]
        if sources:
            yield (
                f"On {host}, a break-even rests on {' and '.join(sources)}: a faster CPU shortens "
                "the software's time, and so moves it. `vbasim sensitivity` says how far."
            )
        elif host == "host=bench":
            yield "On host=bench, no program runs, so a break-even is of the hardware alone."
