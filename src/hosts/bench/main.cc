// SPDX-License-Identifier: BSD-3-Clause

// The bench host: the models under a driver of their own, with no guest.

#include <iostream>
#include <span>
#include <string>

#include "hosts/bench/load.hh"
#include "hosts/common/recorder.hh"
#include "workloads/arguments.h"

using namespace vbasim;

namespace
{

template <class T>
void
record(Recorder &recorder, const T &value)
{
    recorder.append(VBA_STREAM_SAMPLES,
                    {reinterpret_cast<const char *>(&value), sizeof value});
}

void
run(std::span<char *> arguments)
{
    workload spec;
    const int out = workload_parse(&spec, arguments.size(), arguments.data());
    if (out == 0) {
        throw std::invalid_argument("usage: vbasim-bench " WORKLOAD_USAGE
                                    " [KEY=NUMBER]...");
    }
    Config config;
    bench::Software software;
    for (const std::string setting :
         arguments.subspan(out + WORKLOAD_OPERANDS)) {
        const std::string key = setting.substr(0, setting.find('='));
        const std::uint64_t value =
            std::stoull(setting.substr(key.size() + 1));
        if (key == "channels")
            software.channels = value != 0;
        else if (key == "interrupts")
            software.interrupts = value != 0;
        else if (key == "merges")
            software.merges = value != 0;
        else
            config.set(key, value);
    }

    bench::Machine machine(config);
    Recorder recorder(arguments[out]);
    recorder.watch(machine.iommu);
    recorder.watch(*machine.ssd);
    bench::Load load(machine, spec, software);

    if (spec.primes)
        load.prime();
    load.run(spec.warmup_ios);
    const Time begin = machine.clock.now();
    recorder.mark(VBA_MARK_BEGIN, 0, begin);
    const bench::Load::Outcome outcome = load.run(spec.ios);
    const Time end = machine.clock.now();
    recorder.mark(VBA_MARK_END, 0, end);
    if (spec.change_ns != 0)
        recorder.append(VBA_STREAM_COUNTERS,
                        "workload.changes 0\nworkload.changes " +
                            std::to_string(outcome.changes) + "\n");

    record(recorder, vba_samples{outcome.lastEnd - begin, 0});
    for (const Time latency : outcome.latencies)
        record(recorder, latency);
    recorder.mark(VBA_MARK_EXIT, 0, end);
}

} // namespace

int
main(int argc, char **argv)
{
    try {
        run({argv, static_cast<std::size_t>(argc)});
    } catch (const std::exception &error) {
        std::cerr << "vbasim-bench: " << error.what() << '\n';
        return 1;
    }
}
