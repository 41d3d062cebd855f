// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <map>

#include "cpu/base.hh"
#include "hosts/common/control_port.hh"
#include "hosts/gem5/dma_memory.hh"
#include "hosts/gem5/release.hh"
#include "sim/system.hh"

namespace gem5
{

/// Tells the software meter of each instruction that a core retires. The time
/// since the one before is its own.
class VbaCodeWatch
{
  public:
    VbaCodeWatch(System &system, VbaDmaMemory &memory,
                 vbasim::ControlPort &control)
        : system(system), memory(memory), control(control)
    {}

    /// Call it at the start, and whenever the cores may have been switched.
    void resume();

    /// Call it when processes may have come and gone.
    void forgetPages();

  private:
    struct Page
    {
        std::array<std::uint8_t, vbasim::CodeMap::PageBytes> bytes{};
        vbasim::Code code = vbasim::Code::Program;
    };

    struct Core
    {
        std::shared_ptr<ProbeListener> listener;
        const Page *page = nullptr; ///< of its last instruction, in user mode
        Addr pageAddress = 0;
    };

    void retired(ThreadContext &thread, Core &core, Addr pc);
    const Page &pageAt(ThreadContext &thread, Addr address);

    System &system;
    VbaDmaMemory &memory;
    vbasim::ControlPort &control;
    std::map<const BaseCPU *, Core> cores;
    /// By the root of their page table and their address.
    std::map<std::pair<Addr, Addr>, Page> pages;
};

} // namespace gem5
