// SPDX-License-Identifier: BSD-3-Clause

// An NVMe controller's registers (NVMe 1.4, section 3), and the parts behind
// them.

#include "guest/abi/pci.h"
#include "ssd_channels/media/parallel_units.hh"
#include "ssd_channels/nvme/dispatcher.hh"
#include "ssd_channels/nvme/identify.hh"
#include "ssd_channels/ssd.hh"

namespace vbasim
{
namespace nvme
{
namespace
{

constexpr std::uint32_t BarSize = 4 << 20;
constexpr std::uint32_t MsixRegion = BarSize - Msix::RegionSize;
constexpr PciIdentity Identity{VBA_PCI_SSD, 0x010802, BarSize, true};

constexpr std::uint32_t CapContiguousQueues = 1 << 16;
constexpr std::uint32_t CapTimeoutOneSecond = 2 << 24;
constexpr std::uint32_t CapDoorbellStride = 9;
constexpr std::uint32_t CapNvmCommandSet = 1 << 5;
static_assert(4 << CapDoorbellStride == VBA_NVME_DOORBELL_STRIDE);

constexpr std::uint32_t CcEnable = 1 << 0;
/// The command set, page size and arbitration: only 0 is supported for each.
constexpr std::uint32_t CcChoices = 0x3FF0;
constexpr std::uint32_t CcShutdown = 3 << 14;
constexpr std::uint32_t CstsReady = 1 << 0;
constexpr std::uint32_t CstsFatal = 1 << 1;
constexpr std::uint32_t CstsShutdownComplete = 2 << 2;

class Controller final : public Ssd
{
  public:
    Controller(const Wiring &wiring, const Config &config,
               const std::string &image)
        : Ssd(wiring.engine, Identity), config(config.ssd),
          store(image, config.ssd.capacity),
          media(engine, config.media, stats), link(engine, config.pcie, stats),
          ats(engine, wiring.iommu.agent(), link, wiring.requesterId,
              config.ssd.atcEntries, stats),
          dma(engine, wiring.memory, link, ats),
          msix(wiring.interrupts, config.ssd.queues + 1, MsixRegion),
          queues(engine), admin(dma, queues, config.ssd, wiring.requesterId),
          io({engine, dma, ats, media, store}, config.ssd, stats),
          dispatcher({engine, link, dma, ats, msix, queues, admin, io},
                     config.ssd, stats),
          tasks(engine)
    {}

    void saveImage(const std::string &path) const override
    {
        store.save(path);
    }

    Time readLatency() const override { return link.config.roundTrip; }

  private:
    std::uint64_t readRegister(std::uint64_t offset, unsigned size) override
    {
        return readWord(offset) |
               (size == 8 ? std::uint64_t{readWord(offset + 4)} << 32 : 0);
    }

    void writeRegister(std::uint64_t offset, unsigned size,
                       std::uint64_t value) override
    {
        writeWord(offset, value);
        if (size == 8)
            writeWord(offset + 4, value >> 32);
    }

    std::uint8_t readCapabilityByte(unsigned offset) const override
    {
        return msix.readCapability(offset - FirstCapability);
    }

    void writeCapabilityByte(unsigned offset, std::uint8_t value) override
    {
        msix.writeCapability(offset - FirstCapability, value);
    }

    void transferState(Archive &archive) override;
    std::uint32_t readWord(std::uint64_t offset) const;
    void writeWord(std::uint64_t offset, std::uint32_t value);
    void configure(std::uint32_t value);
    void enable();
    Task<> reset();

    SsdConfig config;
    BlockStore store;
    ParallelUnits media;
    PcieLink link;
    AtsPort ats;
    Dma dma;
    Msix msix;
    Queues queues;
    AdminCommands admin;
    IoCommands io;
    Dispatcher dispatcher;
    std::uint32_t configuration = 0;
    std::uint32_t status = 0;
    /// AQA, ASQ and ACQ.
    std::array<std::uint32_t, 5> adminQueue{};
    bool resetting = false;
    TaskGroup tasks;
};

std::uint32_t
Controller::readWord(std::uint64_t offset) const
{
    if (offset >= MsixRegion)
        return msix.read(offset - MsixRegion);
    if (offset >= VBA_NVME_AQA && offset <= VBA_NVME_ACQ + 4)
        return adminQueue[(offset - VBA_NVME_AQA) / 4];
    switch (offset) {
    case VBA_NVME_CAP:
        return (MostQueueEntries - 1) | CapContiguousQueues |
               CapTimeoutOneSecond;
    case VBA_NVME_CAP + 4:
        return CapDoorbellStride | CapNvmCommandSet;
    case VBA_NVME_VS:
        return Version;
    case VBA_NVME_CC:
        return configuration;
    case VBA_NVME_CSTS:
        return status |
               ((configuration & CcShutdown) != 0 ? CstsShutdownComplete : 0);
    default:
        return 0;
    }
}

// Only doorbells cross the link with its delay. Other writes take effect at
// once, so that a read which follows sees them.
void
Controller::writeWord(std::uint64_t offset, std::uint32_t value)
{
    if (offset >= MsixRegion)
        msix.write(offset - MsixRegion, value);
    else if (offset >= VBA_NVME_DOORBELLS &&
             offset % VBA_NVME_DOORBELL_STRIDE == 0)
        dispatcher.ring(
            (offset - VBA_NVME_DOORBELLS) / VBA_NVME_DOORBELL_STRIDE, value);
    else if (offset >= VBA_NVME_AQA && offset <= VBA_NVME_ACQ + 4)
        adminQueue[(offset - VBA_NVME_AQA) / 4] = value;
    else if (offset == VBA_NVME_CC)
        configure(value);
}

void
Controller::configure(std::uint32_t value)
{
    const bool toggled = ((configuration ^ value) & CcEnable) != 0;
    configuration = value;
    if (!toggled || resetting)
        return;
    if ((value & CcEnable) != 0)
        enable();
    else
        tasks.spawn(reset());
}

void
Controller::enable()
{
    const auto [sizes, sqLow, sqHigh, cqLow, cqHigh] = adminQueue;
    const std::uint32_t sqEntries = (sizes & 0xFFF) + 1;
    const std::uint32_t cqEntries = (sizes >> 16 & 0xFFF) + 1;
    const PhysAddr sqBase = (PhysAddr{sqHigh} << 32 | sqLow) & ~(PageSize - 1);
    const PhysAddr cqBase = (PhysAddr{cqHigh} << 32 | cqLow) & ~(PageSize - 1);
    if ((configuration & CcChoices) != 0 || sqEntries < 2 || cqEntries < 2 ||
        !dma.memory.isRam(sqBase, sqEntries * sizeof(vba_nvme_command)) ||
        !dma.memory.isRam(cqBase, cqEntries * sizeof(vba_nvme_completion))) {
        status = CstsFatal;
        return;
    }
    queues.completion[AdminQueue] = {cqBase, cqEntries, 0};
    queues.submission[AdminQueue] = {sqBase, sqEntries, AdminQueue,
                                     std::nullopt};
    status = CstsReady;
}

Task<>
Controller::reset()
{
    resetting = true;
    co_await dispatcher.stop();
    resetting = false;
    status = 0;
    if ((configuration & CcEnable) != 0)
        enable();
}

void
Controller::transferState(Archive &archive)
{
    archive.fixed("ssd.capacity", config.capacity);
    archive.fixed("ssd.block_size", config.blockSize);
    archive.fixed("ssd.max_transfer", config.maxTransfer);
    archive.fixed("ssd.queues", config.queues);
    archive(configuration, status, adminQueue);
    msix.transferState(archive);
    queues.transferState(archive);
    store.transferState(archive);
}

} // namespace
} // namespace nvme

std::unique_ptr<Ssd>
Ssd::make(const Wiring &wiring, const Config &config, const std::string &image)
{
    return std::make_unique<nvme::Controller>(wiring, config, image);
}

} // namespace vbasim
