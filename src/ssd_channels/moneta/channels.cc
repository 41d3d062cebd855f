// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/moneta/channels.hh"

#include <utility>

namespace vbasim::moneta
{

bool
Channels::report(std::uint32_t id, std::uint32_t tag, vba_moneta_status status)
{
    const bool wasQuiet = completed.empty() && !newErrors;
    if (status == VBA_MONETA_OK) {
        channels[id].tagStatus |= std::uint64_t{1} << tag;
        completed.insert(id);
    } else {
        errors.push_back({id, tag, status});
        newErrors = true;
    }
    return wasQuiet;
}

std::uint64_t
Channels::takeChannelStatus()
{
    std::uint64_t value =
        std::exchange(newErrors, false) ? VBA_MONETA_HAS_ERRORS : 0;
    if (completed.empty())
        return value;
    const std::uint64_t group = *completed.begin() / VBA_MONETA_GROUP_SIZE;
    while (!completed.empty() &&
           *completed.begin() / VBA_MONETA_GROUP_SIZE == group) {
        value |= std::uint64_t{1}
                 << *completed.begin() % VBA_MONETA_GROUP_SIZE;
        completed.erase(completed.begin());
    }
    return value | group << VBA_MONETA_GROUP_SIZE |
           (completed.empty() ? 0 : VBA_MONETA_MORE_GROUPS);
}

std::uint64_t
Channels::takeError()
{
    if (errors.empty())
        return 0;
    const Error error = errors.front();
    errors.pop_front();
    channels[error.channel].tagsInUse &= ~(std::uint64_t{1} << error.tag);
    return std::uint64_t{error.channel} << 16 | error.tag << 8 | error.status;
}

void
Channels::clear(std::uint32_t id)
{
    for (const Error &error : errors) {
        if (error.channel == id)
            channels[id].tagsInUse &= ~(std::uint64_t{1} << error.tag);
    }
    std::erase_if(errors,
                  [id](const Error &error) { return error.channel == id; });
    completed.erase(id);
    channels[id].tagStatus = 0;
}

void
Channels::transferState(Archive &archive)
{
    for (Channel &channel : channels)
        archive(channel.open, channel.priority, channel.memory,
                channel.tagsInUse, channel.tagStatus);
    std::vector<std::uint32_t> ids(completed.begin(), completed.end());
    archive.sequence(ids);
    completed = {ids.begin(), ids.end()};
    archive.sequence(errors);
    archive(newErrors);
}

} // namespace vbasim::moneta
