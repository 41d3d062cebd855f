// SPDX-License-Identifier: BSD-3-Clause

#include "tests/model/walker_rig.hh"

namespace vbasim::test::invalidation_test
{

constexpr Vba File = Rig::File;
constexpr VirtAddr Pages = WalkerRig::Pages;

std::uint64_t
firstBlock(WalkerRig &rig, Vba address)
{
    return rig.translate(WalkerRig::request(address))
               .translation.blocks.at(0)
               .start.raw() /
           PageSize;
}

TEST(Invalidation, DropsItsOwnRangeAndPasidOnly)
{
    WalkerRig rig({{"iommu.cache_ftes", 1}});
    bench::Process other(rig.machine, 2);
    rig.process.mapBlocks(File, 100, 3);
    rig.translate(rig.request(File, 3 * PageSize));
    rig.process.mapBlocks(File, 200, 3);

    other.invalidate();
    rig.process.invalidate(Pages + PageSize, Pages + 2 * PageSize - 1);
    EXPECT_EQ(firstBlock(rig, File), 100U);
    EXPECT_EQ(firstBlock(rig, File + PageSize), 201U);
    EXPECT_EQ(firstBlock(rig, File + 2 * PageSize), 102U);
}

TEST(Invalidation, AWalkThatItOvertakesCachesNothing)
{
    for (Time when = 0; when < 600 * ns; when += 20 * ns) {
        WalkerRig rig({{"iommu.cache_ftes", 1}});
        rig.process.mapBlocks(File, 100, 1);
        WalkerRig::Answer answer;
        rig.start(rig.request(File), answer);
        rig.machine.clock.runUntil(when);
        rig.machine.ram.store(rig.process.entryAddress(Pages, 3),
                              std::uint64_t{0});
        rig.process.mapBlocks(File, 200, 1);
        rig.process.invalidate();
        rig.machine.clock.runUntilIdle();
        EXPECT_EQ(firstBlock(rig, File), 200U) << "invalidated at " << when;
    }
}

TEST(Invalidation, OfAnotherPasidDiscardsNoFill)
{
    for (Time when = 0; when < 600 * ns; when += 20 * ns) {
        WalkerRig rig({{"iommu.cache_ftes", 1}});
        bench::Process other(rig.machine, 2);
        rig.process.mapBlocks(File, 100, 1);
        WalkerRig::Answer answer;
        rig.start(rig.request(File), answer);
        rig.machine.clock.runUntil(when);
        other.invalidate();
        rig.machine.clock.runUntilIdle();
        rig.process.mapBlocks(File, 200, 1);
        EXPECT_EQ(firstBlock(rig, File), 100U) << "invalidated at " << when;
    }
}

TEST(Invalidation, IsNotNeededToGrantARight)
{
    WalkerRig rig({{"iommu.cache_ftes", 1}});
    rig.process.mapBlocks(File, 100, 1);
    const PhysAddr upper = rig.process.entryAddress(Pages, 1);
    const auto entry = rig.machine.ram.load<std::uint64_t>(upper);
    rig.machine.ram.store(upper, entry & ~bench::pte::Writable);
    const TranslationRequest write = rig.request(File, PageSize, true);
    EXPECT_TRUE(rig.translate(rig.request(File)).translation.ok());
    EXPECT_EQ(rig.translate(write).translation.fault, VBA_FAULT_READ_ONLY);
    rig.machine.ram.store(upper, entry);
    EXPECT_TRUE(rig.translate(write).translation.ok());
}

TEST(Invalidation, CompletesAfterThePasidsCommandsInFlight)
{
    for (const Time pinned : {Modelled, 550 * ns}) {
        Rig rig({{"media.write_latency", 50'000 * ns},
                 {"iommu.translation_latency", pinned}});
        bench::Process bystander(rig.machine, 2, 1);
        rig.user.submit(rig.onVbas(VBA_NVME_WRITE, File));
        rig.machine.clock.runUntil(rig.machine.clock.now() + 3000 * ns);

        bystander.invalidate();
        rig.process.invalidate();
        EXPECT_EQ(bystander.unfinishedInvalidations(), 1U);
        rig.machine.clock.runUntil(rig.machine.clock.now() + 400 * ns);
        EXPECT_EQ(bystander.unfinishedInvalidations(), 0U);
        EXPECT_EQ(rig.process.unfinishedInvalidations(), 1U);
        while (rig.process.unfinishedInvalidations() > 0)
            ASSERT_TRUE(rig.machine.clock.step());
        EXPECT_EQ(rig.count("ssd.bytes_written"), PageSize);
    }
}

} // namespace vbasim::test::invalidation_test
