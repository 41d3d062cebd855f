// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/models/striped_media.hh"

namespace vbasim
{

namespace
{

/// Moneta's array: memory controllers on a one-way ring that starts and ends
/// at the drive's controller. Every access goes once around, and carries its
/// data on the way out (a write) or on the way back (a read).
class Ring final : public StripedMedia
{
  public:
    explicit Ring(const Context &context)
        : StripedMedia(context), segments(config.units + 1)
    {}

    Task<MediaStatus> read(MediaRequest request) override
    {
        return access(request, false);
    }
    Task<MediaStatus> write(MediaRequest request) override
    {
        return access(request, true);
    }

  private:
    Task<MediaStatus> access(MediaRequest request, bool write)
    {
        const Account account = request.account;
        ++(write ? counters.writes : counters.reads)[account];
        const std::size_t unit = unitOf(request);
        const Time moving = movingTime(request);
        co_await travel(0, unit + 1, write ? moving : 0, account);

        // A unit fills or empties its own buffer at the ring's rate.
        const Time busy =
            (write ? config.writeLatency : config.readLatency) + moving;
        const Time forUnit = co_await units[unit].occupy(engine, busy);
        counters.unitWait[account] += forUnit;

        co_await travel(unit + 1, segments.size(), write ? 0 : moving,
                        account);
        co_return VBASIM_MEDIA_OK;
    }

    /// Crosses the segments from `first` up to `end`, holding each for
    /// `duration`. A message's first word goes on to the next segment while
    /// its other words follow.
    Until travel(std::size_t first, std::size_t end, Time duration,
                 Account account)
    {
        Time head = engine.now();
        for (std::size_t i = first; i < end; ++i) {
            // A message without data never waits: it fits between two words.
            if (duration > 0) {
                counters.busWait[account] +=
                    std::max(segments[i], head) - head;
                head = std::max(segments[i], head);
                segments[i] = head + duration;
            }
            head += config.ringHop;
        }
        return {engine, head + duration};
    }

    /// When each segment is free. Segment i leads to unit i.
    std::vector<Time> segments;
};

const BuiltIn<Media, Ring> Registered(__FILE__);

} // namespace

} // namespace vbasim
