// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "sim/core.hh"
#include "sim/system.hh"

namespace gem5
{

/// gem5 wakes a core only at the moment that an interrupt arrives. If that is
/// just before its HLT takes effect, it sleeps until the next one, which may
/// be milliseconds away. This wakes such a core.
class HaltWatch
{
  public:
    explicit HaltWatch(System &system)
        : system(system), event([this] { look(); }, "vbasim.halt_watch")
    {}

    void start()
    {
        system.schedule(event, curTick() + PeriodNs * sim_clock::as_int::ns);
    }

  private:
    static constexpr Tick PeriodNs = 100;

    void look()
    {
        for (ThreadContext *thread : system.threads) {
            BaseCPU &cpu = *thread->getCpuPtr();
            // KVM's cores run on other threads, and have no such fault.
            if (!system.bypassCaches() &&
                thread->status() == ThreadContext::Suspended &&
                cpu.drainState() == DrainState::Running &&
                cpu.checkInterrupts(thread->threadId()))
                cpu.wakeup(thread->threadId());
        }
        start();
    }

    System &system;
    EventFunctionWrapper event;
};

} // namespace gem5
