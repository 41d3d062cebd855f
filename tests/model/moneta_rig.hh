// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "hosts/bench/channel_driver.hh"
#include "tests/model/rig.hh"

namespace vbasim::test
{

/// A Rig whose drive also has two open channels, with no rights yet.
struct MonetaRig : Rig
{
    using Channel = bench::ChannelDriver::Channel;
    static constexpr std::uint64_t Block = VBA_MONETA_BLOCK;

    explicit MonetaRig(const Settings &settings = {})
        : Rig(settings), channels(drive), mine(channels.open()),
          theirs(channels.open())
    {}

    template <class T>
    T finish(const Task<T> &task)
    {
        return machine.clock.finish(task);
    }

    void grant(vba_owner &owner, std::uint32_t first, std::uint32_t last)
    {
        finish(channels.grant(owner, first, last));
    }

    vba_moneta_status execute(const Channel &channel,
                              const vba_moneta_command &command)
    {
        channels.issue(channel, command);
        return finish(channels.wait(channel, command.tag));
    }

    /// From the command word to the status, on an idle machine.
    Time timeOf(const vba_moneta_command &command)
    {
        machine.clock.runUntilIdle();
        const Time start = machine.clock.now();
        EXPECT_EQ(execute(mine, command), VBA_MONETA_OK);
        return machine.clock.now() - start;
    }

    PhysAddr slice(const Channel &channel, std::uint32_t tag) const
    {
        const MonetaConfig &config = drive.config.moneta;
        return PhysAddr(channel.memory.buffer) +
               tag * (config.bufferSize / config.tags);
    }

    // The table as the device has it.

    std::uint32_t root(std::uint32_t channel)
    {
        drive.ssd->write(VBA_MONETA_CONTROL + VBA_MONETA_PEEK, 8, channel);
        return channels.readControl(VBA_MONETA_PEEKED_ROOT);
    }

    vba_moneta_entry entry(std::uint32_t index)
    {
        drive.ssd->write(VBA_MONETA_CONTROL + VBA_MONETA_PEEK, 8, index);
        const auto half = [&](vba_moneta_register which,
                              unsigned shift) -> std::uint32_t {
            return channels.readControl(which) >> shift;
        };
        return {half(VBA_MONETA_PEEKED_BLOCKS, 0),
                half(VBA_MONETA_PEEKED_BLOCKS, 32),
                half(VBA_MONETA_PEEKED_CHILDREN, 0),
                half(VBA_MONETA_PEEKED_CHILDREN, 32),
                half(VBA_MONETA_PEEKED_FLAGS, 0)};
    }

    /// Sends changes that did not come from the driver's records.
    void update(const std::vector<vba_moneta_change> &changes)
    {
        const std::size_t size = changes.size() * sizeof changes[0];
        const PhysAddr list = machine.ram.allocate(size);
        machine.ram.poke(list, changes.data(), size);
        drive.ssd->write(VBA_MONETA_CONTROL + VBA_MONETA_UPDATE_ADDRESS, 8,
                         list.raw());
        drive.ssd->write(VBA_MONETA_CONTROL + VBA_MONETA_UPDATE, 8,
                         changes.size());
    }

    bench::ChannelDriver channels;
    Channel mine;
    Channel theirs;
    vba_owner writer{mine.id, 0, true, false};
    vba_owner reader{mine.id, 0, false, false};
    vba_owner neighbour{theirs.id, 0, true, false};
};

inline vba_moneta_command
reads(std::uint64_t address, std::uint32_t length, std::uint32_t tag = 0,
      bool interrupt = false)
{
    return {address, length, tag, false, interrupt};
}

inline vba_moneta_command
writes(std::uint64_t address, std::uint32_t length, std::uint32_t tag = 0,
       bool interrupt = false)
{
    return {address, length, tag, true, interrupt};
}

} // namespace vbasim::test
