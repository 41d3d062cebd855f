// SPDX-License-Identifier: BSD-3-Clause

#include "tests/model/rig.hh"

#include <functional>

#include "guest/abi/fte.h"

namespace vbasim::test::protection_test
{

constexpr Vba File = Rig::File;
constexpr VirtAddr Entries = inPageTables(File);
constexpr std::uint64_t Elsewhere = 0x6000'0000'0000;
constexpr std::uint64_t Length = 4 * PageSize;
constexpr std::uint64_t OnDrive = Rig::FirstBlock * PageSize;

/// Runs a command that `spoil` has made wrong, in each way of translating.
void
expectRefused(std::uint8_t opcode,
              const std::function<void(Rig &, vba_nvme_command &)> &spoil,
              std::uint16_t status, vba_fault fault)
{
    for (const auto &[pinned, cached] :
         {std::pair{Modelled, 0}, {Modelled, 1}, {Time{0}, 0}}) {
        Rig rig({{"iommu.translation_latency", pinned},
                 {"iommu.cache_ftes", cached}});
        const Data secret = randomData(Length, 1);
        const Data own = randomData(Length, 2);
        rig.writeDrive(OnDrive, secret);
        EXPECT_EQ(rig.user.execute(rig.onVbas(VBA_NVME_READ, File, Length)),
                  VBA_NVME_OK);
        rig.fill(rig.userBuffer.data, own);

        vba_nvme_command command = rig.onVbas(opcode, File, Length);
        spoil(rig, command);
        rig.process.invalidate();
        EXPECT_EQ(rig.user.execute(command), status);
        EXPECT_EQ(rig.machine.iommu.read(VBA_IOMMU_FAULT_INFO, 8) & 0xFF,
                  fault);
        EXPECT_EQ(rig.contents(rig.userBuffer.data, Length), own);
        EXPECT_EQ(rig.readDrive(OnDrive, Length), secret);
        EXPECT_EQ(rig.count("ssd.errors"), 1U);
    }
}

void
expectRefusedBothWays(
    const std::function<void(Rig &, vba_nvme_command &)> &spoil,
    std::uint16_t status, vba_fault fault)
{
    expectRefused(VBA_NVME_READ, spoil, status, fault);
    expectRefused(VBA_NVME_WRITE, spoil, status, fault);
}

auto
aimAt(std::uint64_t address)
{
    return [address](Rig &, vba_nvme_command &command) {
        command.dw10 = address;
        command.dw11 = address >> 32;
    };
}

/// Replaces the entry for the last page of the transfer.
auto
lastEntry(VirtAddr first, std::uint64_t entry)
{
    return [=](Rig &rig, vba_nvme_command &) {
        rig.machine.ram.store(
            rig.process.entryAddress(first + Length - PageSize), entry);
    };
}

TEST(Protection, RawLba)
{
    expectRefusedBothWays(aimAt(OnDrive / 512), VBA_NVME_ACCESS_DENIED,
                          VBA_FAULT_UNMAPPED);
    expectRefusedBothWays(aimAt(OnDrive / 512 + 1), VBA_NVME_INVALID_FIELD,
                          VBA_FAULT_NONE);
}

TEST(Protection, UnmappedVba)
{
    for (const std::uint64_t vba : {Elsewhere, File.raw() | 1UL << 48,
                                    File.raw() | 0xFFFFUL << 48, -PageSize})
        expectRefusedBothWays(aimAt(vba), VBA_NVME_ACCESS_DENIED,
                              VBA_FAULT_UNMAPPED);
    expectRefusedBothWays(lastEntry(Entries, 0), VBA_NVME_ACCESS_DENIED,
                          VBA_FAULT_UNMAPPED);
    expectRefused(VBA_NVME_WRITE_ZEROES, lastEntry(Entries, 0),
                  VBA_NVME_ACCESS_DENIED, VBA_FAULT_UNMAPPED);
}

TEST(Protection, AnotherDevicesFte)
{
    const std::uint64_t entry = vba_fte_make(
        bench::Machine::FirstRequesterId + 8, Rig::FirstBlock + 3, true);
    expectRefusedBothWays(lastEntry(Entries, entry), VBA_NVME_ACCESS_DENIED,
                          VBA_FAULT_WRONG_DEVICE);
}

TEST(Protection, FteBeyondTheDrive)
{
    const std::uint64_t entry =
        vba_fte_make(bench::Machine::FirstRequesterId, 0xFFFFFFFF, true);
    expectRefusedBothWays(lastEntry(Entries, entry), VBA_NVME_LBA_RANGE,
                          VBA_FAULT_NONE);
}

TEST(Protection, WriteToAMappingThatIsReadOnlyAtAnyLevel)
{
    for (unsigned level = 0; level < 4; ++level) {
        const auto forbid = [level](Rig &rig, vba_nvme_command &) {
            const PhysAddr slot = rig.process.entryAddress(Entries, level);
            rig.machine.ram.store(slot,
                                  rig.machine.ram.load<std::uint64_t>(slot) &
                                      ~bench::pte::Writable);
        };
        expectRefused(VBA_NVME_WRITE, forbid, VBA_NVME_ACCESS_DENIED,
                      VBA_FAULT_READ_ONLY);
        expectRefused(VBA_NVME_WRITE_ZEROES, forbid, VBA_NVME_ACCESS_DENIED,
                      VBA_FAULT_READ_ONLY);
    }
}

TEST(Protection, BufferOutsideTheProcess)
{
    const VirtAddr buffer = Rig::BufferVa + PageSize;
    const auto physical = [](Rig &rig, vba_nvme_command &command) {
        command.prp1 = rig.userBuffer.data.raw();
    };
    const auto strayList = [](Rig &, vba_nvme_command &command) {
        command.prp2 = Elsewhere;
    };
    const std::uint64_t kernelPage =
        PageSize | (bench::pte::Everything & ~bench::pte::User);
    expectRefusedBothWays(physical, VBA_NVME_TRANSFER_ERROR,
                          VBA_FAULT_UNMAPPED);
    expectRefusedBothWays(strayList, VBA_NVME_TRANSFER_ERROR,
                          VBA_FAULT_UNMAPPED);
    expectRefusedBothWays(lastEntry(buffer, 0), VBA_NVME_TRANSFER_ERROR,
                          VBA_FAULT_UNMAPPED);
    expectRefusedBothWays(lastEntry(buffer, kernelPage),
                          VBA_NVME_TRANSFER_ERROR, VBA_FAULT_UNMAPPED);
    expectRefusedBothWays(
        lastEntry(buffer, bench::Ram::Size | bench::pte::Everything),
        VBA_NVME_TRANSFER_ERROR, VBA_FAULT_NOT_MEMORY);
}

TEST(Protection, ReadIntoAReadOnlyOrCleanPage)
{
    for (const std::uint64_t missing :
         {bench::pte::Writable, bench::pte::Dirty}) {
        expectRefused(
            VBA_NVME_READ,
            lastEntry(Rig::BufferVa + PageSize,
                      PageSize | (bench::pte::Everything & ~missing)),
            VBA_NVME_TRANSFER_ERROR, VBA_FAULT_READ_ONLY);
    }
}

TEST(Protection, MemoryIsNeverABlockNorABlockMemory)
{
    expectRefusedBothWays(aimAt(Rig::BufferVa.raw()), VBA_NVME_ACCESS_DENIED,
                          VBA_FAULT_WRONG_KIND);
    expectRefusedBothWays(
        [](Rig &, vba_nvme_command &command) { command.prp1 = File.raw(); },
        VBA_NVME_TRANSFER_ERROR, VBA_FAULT_WRONG_KIND);
}

TEST(Protection, NoDeallocateOnABoundQueue)
{
    expectRefused(
        VBA_NVME_DATASET, [](Rig &, vba_nvme_command &) {},
        VBA_NVME_INVALID_OPCODE, VBA_FAULT_NONE);
}

TEST(Protection, AQueueReachesOnlyItsOwnPasid)
{
    Rig rig;
    const bench::Process other(rig.machine, 2);
    for (const Pasid pasid : {2U, 3U, 0xFFFFFFFFU})
        EXPECT_EQ(rig.driver.createQueue(pasid).execute(
                      rig.onVbas(VBA_NVME_READ, File)),
                  VBA_NVME_ACCESS_DENIED);
}

TEST(FaultLog, KeepsTheOldestAndCountsTheRest)
{
    Rig rig({{"iommu.fault_records", 2}});
    Iommu &iommu = rig.machine.iommu;
    const Vba end = File + Rig::FileBlocks * PageSize;
    rig.user.execute(rig.onVbas(VBA_NVME_WRITE, end - PageSize, 2 * PageSize));
    for (int i = 0; i < 3; ++i)
        rig.user.execute(rig.onVbas(VBA_NVME_READ, Vba(Elsewhere)));

    EXPECT_EQ(iommu.read(VBA_IOMMU_FAULTS, 8), 2U);
    EXPECT_EQ(iommu.read(VBA_IOMMU_FAULTS_LOST, 8), 2U);
    EXPECT_EQ(iommu.read(VBA_IOMMU_FAULT_ADDRESS, 8), end.raw());
    EXPECT_EQ(iommu.read(VBA_IOMMU_FAULT_INFO, 8), 0x1'0030'0302U);
    iommu.write(VBA_IOMMU_FAULTS, 8, 0);
    EXPECT_EQ(iommu.read(VBA_IOMMU_FAULT_ADDRESS, 8), Elsewhere);
    EXPECT_EQ(rig.count("iommu.faults"), 4U);
}

} // namespace vbasim::test::protection_test
