// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/load.hh"

#include "hosts/bench/channel_client.hh"
#include "hosts/bench/queue_client.hh"

namespace vbasim::bench
{
namespace
{

/// How soon the visitor notices that the jobs have ended.
constexpr Time LongestNap = 10'000 * Nanosecond;

} // namespace

Load::Load(Drive &drive, const workload &spec, Software software)
    : machine(drive.machine), spec(spec), software(software)
{
    if (software.channels)
        channels.emplace(drive);
    else
        queues.emplace(drive);
    for (std::uint64_t i = 0; i < spec.jobs; ++i) {
        if (spec.processes || i == 0)
            addClient(spec.processes ? 1 : spec.jobs);
        jobs.push_back({*clients.back(), spec.processes ? 0 : i,
                        pattern_start(&spec, i)});
    }
    if (spec.change_ns != 0)
        visitor = &addClient(1);
}

Client &
Load::addClient(std::uint64_t threads)
{
    if (channels)
        clients.push_back(std::make_unique<ChannelClient>(
            machine, *channels, spec, software.interrupts, software.merges));
    else
        clients.push_back(std::make_unique<QueueClient>(*queues, spec, threads,
                                                        software.raw));
    return *clients.back();
}

void
Load::finish(const std::vector<Task<bool>> &tasks)
{
    bool succeeded = true;
    for (const Task<bool> &task : tasks)
        succeeded = machine.clock.finish(task) && succeeded;
    if (!succeeded)
        throw std::runtime_error("a request failed");
}

Task<bool>
Load::readEachExtent(Client &client)
{
    bool succeeded = true;
    for (std::uint64_t i = 0; succeeded && i < spec.extents; ++i) {
        const struct access first = {
            pattern_extent(&spec, i).logical * PATTERN_BLOCK, false};
        succeeded = co_await client.transfer(0, first, PATTERN_BLOCK);
    }
    co_return succeeded;
}

void
Load::prime()
{
    std::vector<Task<bool>> tasks;
    for (const Job &job : jobs) {
        if (job.thread == 0)
            tasks.push_back(readEachExtent(job.client));
    }
    finish(tasks);
}

Task<bool>
Load::keepOneInFlight(Job &job, Outcome &outcome, SampleFile *samples)
{
    const Engine &engine = machine.clock.engine;
    bool succeeded = true;
    while (job.remaining > 0) {
        --job.remaining;
        const Time start = engine.now();
        const bool done = co_await job.client.transfer(
            job.thread, pattern_next(&job.accesses), spec.bs);
        succeeded = succeeded && done;
        if (samples != nullptr)
            samples->add(&job - jobs.data(), engine.now() - start);
        ++outcome.ended;
        outcome.lastEnd = engine.now();
    }
    co_return succeeded;
}

Task<bool>
Load::changePermissions(Outcome &outcome, std::uint64_t requests)
{
    Engine &engine = machine.clock.engine;
    const struct access first = {0, false};
    bool succeeded = true;
    for (Time due = 0; succeeded && outcome.ended < requests;) {
        if (engine.now() >= due) {
            due = engine.now() + spec.change_ns * Nanosecond;
            succeeded = co_await visitor->transfer(0, first, PATTERN_BLOCK);
            co_await visitor->close();
            ++outcome.changes;
        }
        co_await Until(engine, std::min(due, engine.now() + LongestNap));
    }
    co_return succeeded;
}

Load::Outcome
Load::run(std::uint64_t requests, SampleFile *samples)
{
    Outcome outcome;
    std::vector<Task<bool>> tasks;
    for (Job &job : jobs) {
        job.remaining = requests;
        for (std::uint64_t i = 0; i < spec.iodepth; ++i)
            tasks.push_back(keepOneInFlight(job, outcome, samples));
    }
    if (visitor != nullptr)
        tasks.push_back(changePermissions(outcome, requests * jobs.size()));
    finish(tasks);
    return outcome;
}

} // namespace vbasim::bench
