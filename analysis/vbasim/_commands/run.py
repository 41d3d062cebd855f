# SPDX-License-Identifier: BSD-3-Clause
"""One timed run."""

from threading import Event

from vbasim._base.files import digest
from vbasim._base.writing import write_json
from vbasim._config.config import Config
from vbasim._machine import rules
from vbasim._machine.simulators import Simulators
from vbasim._results import layout, requests_table, trace_file
from vbasim._results.result_file import Result, to_json, with_samples
from vbasim._runs import identity
from vbasim._runs.measure import measure
from vbasim._runs.output_folder import OutPath, claim
from vbasim._specs.reader import Settings, SpecName, resolve


def run(
    spec: SpecName = None,
    settings: Settings = None,
    *,
    out: OutPath | None = None,
    force: bool = False,
    trace: bool = False,
) -> Result:
    """Simulate one point.

    `spec` is a TOML file, the name of one that ships with vbasim, or a result.json to repeat.
    `settings` maps keys to values as `--set` does, or is the `config` of a result. With `out`,
    result.json and the simulator's files are kept there; `force` lets them replace other results,
    and `trace` adds trace.json for Perfetto.
    """
    config = rules.ready(resolve(spec, settings).single())
    if trace:
        trace_file.check([config], out)
    return run_point(config, Simulators([config]), out, force=force, trace=trace)


def run_point(
    config: Config, simulators: Simulators, out: OutPath | None, *, force: bool, trace: bool = False
) -> Result:
    work = digest("run", identity.key(config, simulators, traced=False))
    raw = layout.raw_files(str(config["host"]), tenants=len(config.tenants))
    names = [layout.RESULT, *[layout.TRACE] * trace, *raw]
    with claim(out, work, names, force=force) as folder:
        folder.remove([layout.TRACE])
        folder.reserve(names)
        result = measure(config, simulators, folder.path, Event(), trace=trace)
        write_json(folder.path / layout.RESULT, to_json(result))
        samples = folder.path if out else requests_table.held(folder.path, result.tenants or {})
        return with_samples(result, samples)
