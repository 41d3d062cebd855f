// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "iommu_vba/fault_log.hh"
#include "iommu_vba/walker.hh"

namespace vbasim
{

/// The IOMMU as devices see it: it answers their requests, records faults and
/// tells them of invalidations.
class TranslationAgent
{
  public:
    /// A device that may hold translations.
    class Client : public ListHook
    {
      public:
        /// Finishes once the range is no longer cached, and nothing
        /// translated so far for the process is in use.
        virtual Task<> invalidate(AddressSpace process, VirtAddr first,
                                  VirtAddr last) = 0;

      protected:
        ~Client() = default;
    };

    TranslationAgent(Engine &engine, MemoryPort &port,
                     const IommuConfig &config, Statistics &stats);

    void attach(Client &client) { clients.push_back(client); }

    /// As Walker::translate(), and also counts the request and logs its fault.
    Task<> translate(const TranslationRequest &request, Timing timing,
                     Translation &result);
    /// `unfinished` counts the invalidation until every client has replied.
    void invalidate(AddressSpace process, VirtAddr first, VirtAddr last,
                    std::uint64_t &unfinished);

    const IommuConfig config;
    Walker walker;
    FaultLog faults;

  private:
    Task<> invalidateClients(AddressSpace process, VirtAddr first,
                             VirtAddr last, std::uint64_t &unfinished);

    Engine &engine;
    List<Client> clients;
    LabelledCounter &blockRequests;
    LabelledCounter &memoryRequests;
    LabelledCounter &faultCount;
    LabelledCounter &invalidations;
    TaskGroup tasks;
};

} // namespace vbasim
