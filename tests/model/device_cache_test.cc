// SPDX-License-Identifier: BSD-3-Clause

#include "tests/model/rig.hh"

namespace vbasim::test::device_cache_test
{

constexpr Vba File = Rig::File;
constexpr VirtAddr Buffer = Rig::BufferVa + PageSize; // after the PRP list

TEST(DeviceCache, AHitAsksNothingOfTheIommu)
{
    for (const std::uint8_t opcode : {VBA_NVME_READ, VBA_NVME_WRITE}) {
        Rig rig({{"ssd.atc_entries", 1}});
        for (int i = 0; i < 3; ++i)
            rig.latency(rig.user, rig.onVbas(opcode, File));
        EXPECT_EQ(rig.count("ssd.atc_misses"), 1U);
        EXPECT_EQ(rig.count("ssd.atc_hits"), 2U);
        EXPECT_EQ(rig.count("iommu.buffer_translations"), 1U);
        EXPECT_EQ(rig.count("iommu.vba_translations"), 3U);
    }
}

TEST(DeviceCache, AWriteSavesTheLookUpOnAHitAndPaysARoundTripOnAMiss)
{
    // Each write uses the next of some pages, all of them in the IOTLB.
    const auto latency = [](std::uint64_t entries, std::uint64_t pages) {
        Rig rig(
            {{"ssd.atc_entries", entries}, {"iommu.translation_latency", 0}});
        Time last = 0;
        for (std::uint64_t i = 0; i < 3 * pages; ++i) {
            vba_nvme_command write = rig.onVbas(VBA_NVME_WRITE, File);
            write.prp1 += i % pages * PageSize;
            last = rig.latency(rig.user, write);
        }
        return static_cast<double>(last);
    };
    const Config config;
    const double without = latency(0, 2);
    EXPECT_EQ(latency(2, 2), without - config.iommu.lookupLatency);
    // The two messages also spend a few nanoseconds on the wire.
    EXPECT_NEAR(latency(1, 2), without + config.pcie.roundTrip + 10 * ns,
                10 * ns);
}

TEST(DeviceCache, ServesScatteredPagesAtAnyOffset)
{
    Rig rig({{"ssd.atc_entries", 8}});
    const Data data = randomData(PageSize, 1);
    rig.writeDrive(Rig::FirstBlock * PageSize, data);
    const PhysAddr second = rig.process.mapMemory(Buffer + PageSize, PageSize);
    vba_nvme_command read = rig.onVbas(VBA_NVME_READ, File);
    read.prp2 = (Buffer + PageSize).raw();
    for (const std::ptrdiff_t skip : {512, 3000}) {
        read.prp1 = (Buffer + skip).raw();
        EXPECT_EQ(rig.user.execute(read), VBA_NVME_OK);
        EXPECT_EQ(rig.contents(rig.userBuffer.data + skip, PageSize - skip),
                  Data(data.begin(), data.end() - skip));
        EXPECT_EQ(rig.contents(second, skip),
                  Data(data.end() - skip, data.end()));
    }
    EXPECT_EQ(rig.count("ssd.atc_hits"), 1U);
}

TEST(DeviceCache, GivesNoRightThatWasNotGranted)
{
    Rig rig({{"ssd.atc_entries", 8}});
    rig.process.mapMemory(Buffer, PageSize,
                          bench::pte::Everything & ~bench::pte::Writable);
    EXPECT_EQ(rig.user.execute(rig.onVbas(VBA_NVME_WRITE, File)), VBA_NVME_OK);
    EXPECT_EQ(rig.user.execute(rig.onVbas(VBA_NVME_READ, File)),
              VBA_NVME_TRANSFER_ERROR);

    // Another process, by the same address or by one with more bits than any
    // has.
    bench::Process other(rig.machine, 0);
    other.mapBlocks(File, 1, 1);
    bench::QueuePair queue = rig.driver.createQueue(other.pasid);
    for (unsigned bit = 47; bit <= 64; ++bit) {
        vba_nvme_command write = rig.onVbas(VBA_NVME_WRITE, File);
        write.prp1 |= bit < 64 ? std::uint64_t{1} << bit : 0;
        EXPECT_EQ(queue.execute(write), VBA_NVME_TRANSFER_ERROR) << bit;
    }
}

TEST(DeviceCache, AnInvalidationDropsItsRangeOnly)
{
    Rig rig({{"ssd.atc_entries", 8}});
    const vba_nvme_command read = rig.onVbas(VBA_NVME_READ, File);
    EXPECT_EQ(rig.user.execute(read), VBA_NVME_OK);
    rig.machine.ram.store(rig.process.entryAddress(Buffer), std::uint64_t{0});
    rig.process.invalidate(Buffer + PageSize, Buffer + 2 * PageSize - 1);
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.user.execute(read), VBA_NVME_OK);
    rig.process.invalidate(Buffer, Buffer);
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.user.execute(read), VBA_NVME_TRANSFER_ERROR);
}

TEST(DeviceCache, KeepsNoAnswerThatAnInvalidationOvertakes)
{
    for (Time when = 0; when < 2500 * ns; when += 50 * ns) {
        Rig rig({{"ssd.atc_entries", 8}, {"iommu.lookup_latency", 300 * ns}});
        const vba_nvme_command read =
            rig.onVbas(VBA_NVME_READ, File, 2 * PageSize);
        // The first page's entry is read long before the answer leaves.
        vba_nvme_command across = read;
        const VirtAddr first = Rig::BufferVa + (2 << 20) - PageSize;
        across.prp1 = first.raw();
        across.prp2 = across.prp1 + PageSize;
        rig.process.mapMemory(first, 2 * PageSize);
        rig.user.submit(across);
        rig.machine.clock.runUntil(rig.machine.clock.now() + when);
        rig.machine.ram.store(rig.process.entryAddress(first),
                              std::uint64_t{0});
        rig.process.invalidate();
        rig.machine.clock.runUntilIdle();
        rig.user.wait();
        EXPECT_EQ(rig.user.execute(across), VBA_NVME_TRANSFER_ERROR) << when;
    }
}

} // namespace vbasim::test::device_cache_test
