// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/arbitration/arbitration.hh"

namespace vbasim
{

Arbitration::Arbitration(Engine &engine, const std::string &group,
                         const PartChoice &policy, const SsdConfig &config,
                         Statistics &stats)
    : engine(engine), key(group + ".arbitration"),
      arbiter(Parts<Arbiter>::make(
          key.c_str(), policy,
          {static_cast<std::uint32_t>(config.highWeight),
           static_cast<std::uint32_t>(config.mediumWeight),
           static_cast<std::uint32_t>(config.lowWeight)})),
      contests(stats.add(
          group + ".contests", Unit::Count,
          "Commands that arbitration chose from among several that waited"))
{}

std::optional<std::uint32_t>
Arbitration::decide()
{
    if (contenders.empty())
        return std::nullopt;
    const std::size_t winner = arbiter->choose(contenders);
    if (winner >= contenders.size())
        engine.fail(
            (key + ": the policy chose none of the contenders").c_str());
    const std::uint32_t id = contenders[winner].id;
    contests += contenders.size() > 1 ? 1 : 0;
    contenders.clear();
    return id;
}

} // namespace vbasim
