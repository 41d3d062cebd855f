// SPDX-License-Identifier: BSD-3-Clause

// The bench host: the models under a driver of their own, with no guest.

#include <iostream>
#include <span>
#include <string>

#include "hosts/bench/load.hh"
#include "hosts/common/recorder.hh"

using namespace vbasim;

namespace
{

constexpr std::size_t FixedArguments = 10;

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
    if (arguments.size() < FixedArguments) {
        throw std::invalid_argument(
            "usage: vbasim-bench OUT RW BS FILE_SIZE JOBS IOS WARMUP_IOS SEED "
            "EXTENTS [KEY=NUMBER]...");
    }
    Config config;
    for (const std::string setting : arguments.subspan(FixedArguments)) {
        const std::size_t equals = setting.find('=');
        config.set(setting.substr(0, equals),
                   std::stoull(setting.substr(equals + 1)));
    }
    const auto number = [&](std::size_t i) -> std::uint64_t {
        return std::stoull(arguments[i]);
    };
    const workload spec{arguments[2], number(3), number(4), number(5),
                        number(6),    number(7), number(8)};

    bench::Machine machine(config);
    Recorder recorder(arguments[1]);
    recorder.watch(machine.iommu);
    recorder.watch(*machine.ssd);
    bench::Load load(machine, spec, number(9));

    load.run(spec.warmup_ios);
    const Time begin = machine.clock.now();
    recorder.mark(VBA_MARK_BEGIN, 0, begin);
    const std::vector<Time> latencies = load.run(spec.ios);
    const Time end = machine.clock.now();
    recorder.mark(VBA_MARK_END, 0, end);

    record(recorder, vba_samples{end - begin, 0});
    for (const Time latency : latencies)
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
