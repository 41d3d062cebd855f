// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/fault_log.hh"

namespace vbasim
{

void
FaultLog::add(const TranslationRequest &request, const Translation &result)
{
    if (records.size() >= capacity) {
        ++overflows;
        return;
    }
    records.push_back(
        {result.faultAddress,
         result.fault | (request.write ? VBA_FAULT_IS_WRITE : 0) |
             (request.space == Space::Blocks ? VBA_FAULT_IS_BLOCK : 0) |
             std::uint64_t{request.domain.device} << VBA_FAULT_DEVICE_SHIFT |
             std::uint64_t{request.domain.process.pasid}
                 << VBA_FAULT_PASID_SHIFT});
}

void
FaultLog::discardOldest()
{
    if (!records.empty())
        records.pop_front();
}

void
FaultLog::transferState(Archive &archive)
{
    archive(overflows);
    archive.sequence(records);
}

} // namespace vbasim
