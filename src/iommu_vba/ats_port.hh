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
        Use(AtsPort &port, AddressSpace process);
        ~Use() { port.released.wakeAll(); }
        Use(const Use &) = delete;
        Use &operator=(const Use &) = delete;

      private:
        friend AtsPort;
        AtsPort &port;
        AddressSpace process;
        std::uint64_t serial;
    };

    AtsPort(Engine &engine, TranslationAgent &agent, PcieLink &link,
            const SsdConfig &config, Statistics &stats);

    /// Asks where on the drive a range of VBAs lies.
    Task<Translation> blocks(Domain domain, Account account, Extent<Vba> range,
                             bool write);

    /// Finds the physical addresses of a buffer, in the cache or by asking.
    Task<Translation> buffer(Domain domain, Account account,
                             Extent<VirtAddr> range, bool write);

    bool hasCache() const { return cache.exists(); }

    /// Translates a read request that has arrived at the root complex.
    Task<Translation> readInTransit(Domain domain, Account account,
                                    Extent<VirtAddr> range);

  private:
    Task<> roundTrip(const TranslationRequest &request, Translation &result);
    Task<> invalidate(AddressSpace process, VirtAddr first,
                      VirtAddr last) override;
    bool inUse(AddressSpace process, std::uint64_t before) const;

    Engine &engine;
    TranslationAgent &agent;
    PcieLink &link;
    const Account driveAccount;
    DeviceCache cache;
    List<Use> uses;
    std::uint64_t nextSerial = 0;
    Signal released;
    LabelledCounter &blockTime;
};

} // namespace vbasim
