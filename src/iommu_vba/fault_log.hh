// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <deque>

#include "iommu_vba/translation.hh"
#include "model/archive.hh"

namespace vbasim
{

/// The faults that software has not yet read, oldest first.
class FaultLog
{
  public:
    struct Record
    {
        VirtAddr address;
        std::uint64_t info; ///< as the FAULT_INFO register shows it
    };

    explicit FaultLog(std::uint64_t capacity) : capacity(capacity) {}

    void add(const TranslationRequest &request, const Translation &result);
    void discardOldest();

    Record oldest() const
    {
        return records.empty() ? Record{} : records.front();
    }

    std::uint64_t size() const { return records.size(); }

    std::uint64_t lost() const { return overflows; }

    void transferState(Archive &archive);

  private:
    std::uint64_t capacity;
    std::deque<Record> records;
    std::uint64_t overflows = 0;
};

} // namespace vbasim
