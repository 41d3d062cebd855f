// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/code_watch.hh"

#include <optional>

#include "arch/x86/regs/misc.hh"
#include "cpu/thread_context.hh"

namespace gem5
{
namespace
{

using vbasim::CodeMap;

constexpr std::array<std::uint8_t, 2> Rdtsc{0x0F, 0x31};
constexpr std::array<std::uint8_t, 3> Rdtscp{0x0F, 0x01, 0xF9};
constexpr std::size_t MostPages = 1 << 14;

/// gem5's own functional walk would count in the statistics of the core's TLB.
std::optional<vbasim::PhysAddr>
translate(VbaDmaMemory &memory, Addr root, Addr address)
{
    std::uint64_t entry = root;
    for (unsigned shift = 39;; shift -= 9) {
        const vbasim::PhysAddr slot((entry & mask(51, 12)) +
                                    bits(address >> shift, 8, 0) * 8);
        if (!memory.isRam(slot, sizeof entry))
            return std::nullopt;
        memory.peek(slot, &entry, sizeof entry);
        const bool isPresent = bits(entry, 0) != 0;
        const bool isLeaf = shift == 12 || bits(entry, 7) != 0;
        if (!isPresent)
            return std::nullopt;
        if (isLeaf)
            return vbasim::PhysAddr((entry & mask(51, shift)) |
                                    (address & mask(shift)));
    }
}

} // namespace

void
VbaCodeWatch::resume()
{
    for (ThreadContext *thread : system.threads) {
        BaseCPU &cpu = *thread->getCpuPtr();
        Core &core = cores[&cpu];
        core.page = nullptr;
        if (!core.listener && !control.code.empty())
            core.listener = vba_release::listen<std::uint64_t>(
                *cpu.getProbeManager(), "RetiredInstsPC",
                [this, thread, &core](Addr pc) {
                    retired(*thread, core, pc);
                });
    }
}

void
VbaCodeWatch::forgetPages()
{
    pages.clear();
    for (auto &[cpu, core] : cores)
        core.page = nullptr;
}

void
VbaCodeWatch::retired(ThreadContext &thread, Core &core, Addr pc)
{
    const unsigned number = thread.contextId();
    if (CodeMap::isKernel(pc)) {
        core.page = nullptr;
        control.meter.ran(number, control.code.ofKernel(pc), curTick());
        return;
    }

    const Addr offset = pc % CodeMap::PageBytes;
    if (core.page == nullptr || core.pageAddress != pc - offset) {
        core.pageAddress = pc - offset;
        core.page = &pageAt(thread, core.pageAddress);
    }
    control.meter.ran(number, core.page->code, curTick());

    const auto is = [&](const auto &opcode) {
        return offset + opcode.size() <= CodeMap::PageBytes &&
               std::equal(opcode.begin(), opcode.end(),
                          &core.page->bytes[offset]);
    };
    if (is(Rdtsc) || is(Rdtscp))
        control.meter.readClock(number);
}

const VbaCodeWatch::Page &
VbaCodeWatch::pageAt(ThreadContext &thread, Addr address)
{
    if (pages.size() > MostPages)
        forgetPages();
    const Addr root = thread.readMiscRegNoEffect(X86ISA::misc_reg::Cr3);
    const auto [place, isNew] = pages.try_emplace({root, address});
    Page &page = place->second;
    const auto frame = isNew ? translate(memory, root, address) : std::nullopt;
    if (frame && memory.isRam(*frame, page.bytes.size())) {
        memory.peek(*frame, page.bytes.data(), page.bytes.size());
        page.code = control.code.ofUserPage(page.bytes.data());
    }
    return page;
}

} // namespace gem5
