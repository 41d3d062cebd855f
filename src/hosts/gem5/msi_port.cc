// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/gem5/msi_port.hh"

#include "arch/x86/interrupts.hh"
#include "arch/x86/intmessage.hh"
#include "cpu/base.hh"

namespace gem5
{
namespace
{

constexpr std::uint64_t MsiWindow = 0xFEE;
constexpr unsigned Broadcast = 0xFF;
constexpr unsigned FirstVector = 16;

} // namespace

// Intel SDM volume 3, "Message Signalled Interrupts". What a real APIC would
// reject, and the special delivery modes, are dropped.
void
VbaMsiPort::deliver(std::uint64_t address, std::uint32_t data)
{
    using namespace X86ISA;

    const unsigned destination = bits(address, 19, 12);
    const bool logical = bits(address, 2) != 0;
    const unsigned mode = bits(data, 10, 8);
    TriggerIntMessage message = 0;
    message.vector = bits(data, 7, 0);
    if (address >> 20 != MsiWindow || mode > delivery_mode::LowestPriority ||
        message.vector < FirstVector)
        return;

    for (ThreadContext *thread : system.threads) {
        auto &apic = dynamic_cast<Interrupts &>(
            *thread->getCpuPtr()->getInterruptController(0));
        const unsigned id = apic.getInitialApicId();
        const bool addressed =
            logical ? (apic.readReg(APIC_LOGICAL_DESTINATION) >> 24 &
                       destination) != 0
                    : destination == id || destination == Broadcast;
        if (!addressed)
            continue;
        message.destination = id;
        port.sendMessage(buildIntTriggerPacket(static_cast<int>(id), message),
                         system.isTimingMode());
        if (mode == delivery_mode::LowestPriority)
            return;
    }
}

} // namespace gem5
