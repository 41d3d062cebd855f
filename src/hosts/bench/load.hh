// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <functional>

#include "guest/abi/arrivals.h"
#include "hosts/bench/kernel.hh"
#include "hosts/bench/samples.hh"

namespace vbasim::bench
{

/// One tenant's workload, with no time spent in software. In a closed loop, a
/// job submits at the instant that a request of its completes.
class Load
{
  public:
    struct Phase
    {
        /// Each job issues this many requests.
        std::uint64_t requests;
        /// If this is given, jobs then go on for as long as it is true.
        std::function<bool()> goesOn{};
        /// If this is given, each request that a closed loop keeps in flight
        /// waits to start for as long as it last ended after this time.
        std::optional<Time> pausedAt{};
        SampleFile *samples = nullptr;
    };

    /// Of the latest phase.
    struct Outcome
    {
        Time begin = 0;
        Time lastEnd = 0;
        Time leastLatency = Never; ///< without any wait to be issued
        std::uint64_t changes = 0;
        std::uint64_t traced = 0;
        double waitedNs = 0;
        bool failed = false;
    };

    Load(Kernel &kernel, const workload &spec, Software software);

    /// Has each process read from every extent. Throws if that fails.
    void prime();
    /// The machine must be within an Engine::Entry.
    Task<> start(Phase next);
    /// Runs the machine through a phase. Throws if a request fails.
    const Outcome &run(std::uint64_t requests);

    /// Whether every job has issued the phase's number of requests.
    bool hasIssuedAll() const { return unissued == 0; }
    /// When the first of the requests in flight was not followed by another.
    Time firstPause() const;
    /// The sum over jobs of the last request's wait to be issued.
    Time backlog() const;

    const workload spec;
    Outcome outcome;

  private:
    struct Job
    {
        Client &client;
        std::uint64_t thread;
        pattern accesses;
        struct arrivals arrivals;
        /// For each request that it keeps in flight, when the latest ended.
        std::vector<Time> ends;
        std::uint64_t remaining = 0;
        Time lastWait = 0;
    };

    Client &addClient(Kernel &kernel, const ClientPlan &plan);
    Task<> readEachExtent(Job &job);
    bool claim(Job &job);
    Task<> keepOneInFlight(Job &job, Time &end);
    void record(const Job &job, struct access access, Time arrival, Time wait);
    Task<> changePermissions();
    void requireSuccess() const;

    Machine &machine;
    Engine &engine;
    std::vector<std::unique_ptr<Client>> clients;
    std::vector<Job> jobs;
    Client *visitor = nullptr;
    Phase phase{};
    std::uint64_t unissued = 0;
    std::uint64_t inFlight = 0; ///< tasks of keepOneInFlight()
};

} // namespace vbasim::bench
