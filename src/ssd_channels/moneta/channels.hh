// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "guest/abi/moneta.h"
#include "model/archive.hh"
#include "model/config.hh"
#include "model/units.hh"

namespace vbasim::moneta
{

struct Channel
{
    bool open = false;
    vba_priority priority = VBA_PRIORITY_MEDIUM;
    vba_moneta_memory memory{};
    std::uint64_t tagsInUse = 0;
    std::uint64_t tagStatus = 0; ///< the register
    /// Commands that have a physical tag, or are completing.
    std::uint32_t inProgress = 0;
    /// The start of the time with commands in progress that is not yet
    /// counted.
    Time busySince = 0;
};

/// The channels' state, and the registers through which the kernel learns of
/// their completions and errors (Table 1 and section 4.4).
class Channels
{
  public:
    explicit Channels(std::uint64_t count) : channels(count) {}

    std::uint64_t size() const { return channels.size(); }
    Channel &operator[](std::uint32_t id) { return channels[id]; }

    /// Notes a command's end. Returns whether CHANNEL_STATUS was 0 before.
    bool report(std::uint32_t id, std::uint32_t tag, vba_moneta_status status);
    std::uint64_t takeChannelStatus();
    std::uint64_t takeError();
    /// Forgets what a closed channel has left unread.
    void clear(std::uint32_t id);

    void transferState(Archive &archive);

  private:
    struct Error
    {
        std::uint32_t channel;
        std::uint32_t tag;
        vba_moneta_status status;
    };

    std::vector<Channel> channels;
    std::set<std::uint32_t> completed;
    /// Each holds its tag, so that the queue is bounded and loses none.
    std::deque<Error> errors;
    bool newErrors = false;
};

} // namespace vbasim::moneta
