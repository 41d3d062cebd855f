// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/models/striped_media.hh"

namespace vbasim
{

namespace
{

/// Media such as Optane: the data of all units crosses one bus.
class Bus final : public StripedMedia
{
  public:
    using StripedMedia::StripedMedia;

    Task<MediaStatus> read(MediaRequest request) override
    {
        ++counters.reads[request.account];
        const Time forUnit =
            co_await units[unitOf(request)].occupy(engine, config.readLatency);
        counters.unitWait[request.account] += forUnit;
        const Time forBus = co_await bus.occupy(engine, movingTime(request));
        counters.busWait[request.account] += forBus;
        co_return VBASIM_MEDIA_OK;
    }

    Task<MediaStatus> write(MediaRequest request) override
    {
        ++counters.writes[request.account];
        const Time forBus = co_await bus.occupy(engine, movingTime(request));
        counters.busWait[request.account] += forBus;
        const Time forUnit = co_await units[unitOf(request)].occupy(
            engine, config.writeLatency);
        counters.unitWait[request.account] += forUnit;
        co_return VBASIM_MEDIA_OK;
    }

  private:
    Server bus;
};

const BuiltIn<Media, Bus> Registered(__FILE__);

} // namespace

} // namespace vbasim
