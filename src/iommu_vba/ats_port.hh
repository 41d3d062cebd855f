// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "iommu_vba/device_cache.hh"
#include "iommu_vba/translation_agent.hh"
#include "model/pcie_link.hh"

namespace vbasim
{

/// A device's end of the Address Translation Service, across its link.
class AtsPort final : private TranslationAgent::Client
{
  public:
    /// Held while a command may use translations of a PASID. Invalidations
    /// that reach the device meanwhile do not complete before it is dropped.
    class Use : public ListHook
    {
      public:
        Use(AtsPort &port, Pasid pasid);
        ~Use() { port.released.wakeAll(); }
        Use(const Use &) = delete;
        Use &operator=(const Use &) = delete;

      private:
        friend AtsPort;
        AtsPort &port;
        Pasid pasid;
        std::uint64_t serial;
    };

    AtsPort(Engine &engine, TranslationAgent &agent, PcieLink &link,
            std::uint16_t device, std::uint64_t cacheEntries,
            Statistics &stats);

    /// Asks for the LBAs of a range of VBAs.
    Task<Translation> blocks(Pasid pasid, Extent range, bool write);

    /// Finds the physical addresses of a buffer, in the cache or by asking.
    Task<Translation> buffer(Pasid pasid, Extent range, bool write);

    bool hasCache() const { return cache.exists(); }

    /// Translates a read request that has arrived at the root complex.
    Task<Translation> readInTransit(Pasid pasid, Extent range);

  private:
    Task<Translation> roundTrip(TranslationRequest request);
    Task<> invalidate(Pasid pasid, VirtAddr first, VirtAddr last) override;
    bool inUse(Pasid pasid, std::uint64_t before) const;

    Engine &engine;
    TranslationAgent &agent;
    PcieLink &link;
    std::uint16_t device;
    DeviceCache cache;
    List<Use> uses;
    std::uint64_t nextSerial = 0;
    Signal released;
    Counter &blockTime;
};

} // namespace vbasim
