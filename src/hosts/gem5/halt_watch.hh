// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <map>

#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "hosts/gem5/release.hh"
#include "sim/core.hh"
#include "sim/system.hh"

namespace gem5
{

/// gem5 wakes a core only at the moment that an interrupt arrives. If that is
/// just before its HLT takes effect, it sleeps until the next one, which may
/// be milliseconds away. This looks for such a core once after each halt, at
/// the next multiple of a period, and wakes it.
class HaltWatch
{
  public:
    explicit HaltWatch(System &system)
        : system(system), event([this] { look(); }, "vbasim.halt_watch")
    {}

    void start()
    {
        origin = curTick();
        resume();
    }

    /// Call it after a drain, in which the cores may have been switched.
    void resume()
    {
        for (ThreadContext *thread : system.threads) {
            BaseCPU &cpu = *thread->getCpuPtr();
            if (isWatched(cpu) && !listeners[&cpu])
                listeners[&cpu] = vba_release::listen<bool>(
                    *cpu.getProbeManager(), "Sleeping", [this](bool asleep) {
                        if (asleep)
                            lookSoon();
                    });
        }
        lookSoon();
    }

  private:
    static constexpr Tick PeriodNs = 100;

    /// KVM's cores run on other threads, and have no such fault.
    bool isWatched(const BaseCPU &cpu) const
    {
        return cpu.eventQueue() == system.eventQueue();
    }

    void lookSoon()
    {
        const Tick period = PeriodNs * sim_clock::as_int::ns;
        if (!event.scheduled())
            system.schedule(event, curTick() + period -
                                       (curTick() - origin) % period);
    }

    void look()
    {
        for (ThreadContext *thread : system.threads) {
            BaseCPU &cpu = *thread->getCpuPtr();
            if (isWatched(cpu) &&
                thread->status() == ThreadContext::Suspended &&
                cpu.drainState() == DrainState::Running &&
                cpu.checkInterrupts(thread->threadId()))
                cpu.wakeup(thread->threadId());
        }
    }

    System &system;
    EventFunctionWrapper event;
    std::map<const BaseCPU *, std::shared_ptr<ProbeListener>> listeners;
    Tick origin = 0;
};

} // namespace gem5
