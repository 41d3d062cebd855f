// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "iommu_vba/translation_agent.hh"
#include "tests/model/rig.hh"

namespace vbasim::test
{

/// Talks to the IOMMU with no drive or link in the way.
struct WalkerRig
{
    static constexpr Vba File = Rig::File;
    /// The same place, for tests that map memory there.
    static constexpr VirtAddr Pages = inPageTables(File);

    struct Answer
    {
        Translation translation;
        Time when = Never;
    };

    explicit WalkerRig(const Settings &settings = {})
        : machine(configWith(settings)), process(machine, 1),
          tasks(machine.clock.engine)
    {}

    static TranslationRequest request(VirtAddr address,
                                      std::uint64_t length = PageSize,
                                      Space space = Space::Memory,
                                      bool write = false)
    {
        return {{bench::Machine::FirstRequesterId, {1}},
                space,
                {address, length},
                write};
    }

    static TranslationRequest
    request(Vba address, std::uint64_t length = PageSize, bool write = false)
    {
        return request(inPageTables(address), length, Space::Blocks, write);
    }

    void start(const TranslationRequest &asked, Answer &answer,
               Timing timing = Timing::Timed)
    {
        const Engine::Entry entry(machine.clock.engine);
        tasks.spawn(ask(asked, answer, timing));
    }

    /// The answer's time counts from the request.
    Answer translate(const TranslationRequest &asked,
                     Timing timing = Timing::Timed)
    {
        Answer answer;
        const Time begun = machine.clock.now();
        start(asked, answer, timing);
        machine.clock.runUntilIdle();
        answer.when -= begun;
        return answer;
    }

    Task<> ask(TranslationRequest asked, Answer &answer, Timing timing)
    {
        co_await machine.iommu.agent().translate(asked, timing,
                                                 answer.translation);
        answer.when = machine.clock.engine.now();
    }

    Counter count(const std::string &name) const
    {
        return machine.iommu.statistics().value(name);
    }

    bench::Machine machine;
    bench::Process process;
    TaskGroup tasks;
};

} // namespace vbasim::test
