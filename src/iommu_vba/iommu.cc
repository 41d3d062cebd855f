// SPDX-License-Identifier: BSD-3-Clause

#include "iommu_vba/iommu.hh"

#include "guest/abi/pci.h"
#include "iommu_vba/translation_agent.hh"

namespace vbasim
{
namespace
{

constexpr PciIdentity Identity{VBA_PCI_IOMMU, 0x080600, PageSize, false};

} // namespace

Iommu::Iommu(Engine &engine, MemoryPort &walkerPort, const IommuConfig &config)
    : PciFunction(engine, Identity),
      translator(std::make_unique<TranslationAgent>(engine, walkerPort, config,
                                                    stats))
{
#define VBASIM_NOTE(group, field, key, ...)                                   \
    received[key] = textOf(config.field);
    VBASIM_IOMMU_PARAMETERS(VBASIM_NOTE)
#undef VBASIM_NOTE
    engine.accounts.setPasidCount(config.pasids);
}

Iommu::~Iommu() = default;

Iommu::Port *
Iommu::portAt(std::uint64_t offset)
{
    const std::uint64_t index =
        (offset - VBA_IOMMU_PORTS) / VBA_IOMMU_PORT_SIZE;
    return index < ports.size() ? &ports[index] : nullptr;
}

void
Iommu::writePort(Port &port, std::uint64_t offset, std::uint64_t value)
{
    if (offset == VBA_IOMMU_INVALIDATE_FIRST)
        port.first = VirtAddr(value);
    else if (offset == VBA_IOMMU_INVALIDATE_LAST)
        port.last = VirtAddr(value);
    else if (offset == VBA_IOMMU_INVALIDATE)
        translator->invalidate({static_cast<Pasid>(value)}, port.first,
                               port.last, port.unfinished);
}

std::uint64_t
Iommu::readRegister(std::uint64_t offset, unsigned size)
{
    if (size != sizeof(std::uint64_t))
        return 0;
    if (const Port *port = portAt(offset))
        return offset % VBA_IOMMU_PORT_SIZE == VBA_IOMMU_INVALIDATE
                   ? port->unfinished
                   : 0;
    switch (offset) {
    case VBA_IOMMU_PASIDS:
        return translator->config.pasids;
    case VBA_IOMMU_PASID_TABLE:
        return translator->walker.pasidTable().raw();
    case VBA_IOMMU_FAULTS:
        return translator->faults.size();
    case VBA_IOMMU_FAULT_ADDRESS:
        return translator->faults.oldest().address.raw();
    case VBA_IOMMU_FAULT_INFO:
        return translator->faults.oldest().info;
    case VBA_IOMMU_FAULTS_LOST:
        return translator->faults.lost();
    default:
        return 0;
    }
}

void
Iommu::writeRegister(std::uint64_t offset, unsigned size, std::uint64_t value)
{
    if (size != sizeof(std::uint64_t))
        return;
    if (Port *port = portAt(offset))
        return writePort(*port, offset % VBA_IOMMU_PORT_SIZE, value);
    switch (offset) {
    case VBA_IOMMU_PASID_TABLE:
        translator->walker.setPasidTable(
            PhysAddr(value).alignedDown(PageSize));
        break;
    case VBA_IOMMU_FAULTS:
        translator->faults.discardOldest();
        break;
    default:
        break;
    }
}

void
Iommu::transferState(Archive &archive)
{
    archive.fixed("iommu.pasids", translator->config.pasids);
    PhysAddr table = translator->walker.pasidTable();
    archive(table);
    for (Port &port : ports)
        archive(port.first, port.last);
    if (archive.restoring())
        translator->walker.setPasidTable(table);
    translator->faults.transferState(archive);
}

} // namespace vbasim
