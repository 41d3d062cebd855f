// SPDX-License-Identifier: BSD-3-Clause

#include "tests/model/walker_rig.hh"

namespace vbasim::test::walker_timing_test
{

constexpr Time Lookup = 14 * ns;
constexpr Time Read = 91'500;
constexpr Vba File = WalkerRig::File;
constexpr VirtAddr Pages = WalkerRig::Pages;
constexpr std::uint64_t LeafSpan = 2 << 20;

TEST(WalkerTiming, EachCachedLevelSavesARead)
{
    WalkerRig rig;
    for (const std::uint64_t offset : {0UL, LeafSpan, 1UL << 30, 1UL << 39})
        rig.process.mapBlocks(File + offset, 7, 2);
    EXPECT_EQ(rig.translate(rig.request(File)).when, Lookup + 5 * Read);
    EXPECT_EQ(rig.translate(rig.request(File + (1UL << 39))).when,
              Lookup + 4 * Read);
    EXPECT_EQ(rig.translate(rig.request(File + (1UL << 30))).when,
              Lookup + 3 * Read);
    EXPECT_EQ(rig.translate(rig.request(File + LeafSpan)).when,
              Lookup + 2 * Read);
    EXPECT_EQ(rig.translate(rig.request(File + PageSize)).when, Lookup + Read);
    EXPECT_EQ(rig.count("iommu.walk_reads"), 15U);
}

TEST(WalkerTiming, ALineHoldsEightEntriesAndAdjacentBlocksCoalesce)
{
    WalkerRig rig({{"iommu.parallel_leaf_reads", 1}});
    rig.process.mapBlocks(File, 100, 5);
    rig.process.mapBlocks(File + 5 * PageSize, 900, 60);
    rig.translate(rig.request(File));

    const auto eight = rig.translate(rig.request(File, 8 * PageSize));
    EXPECT_EQ(eight.when, Lookup + Read);
    const Extents<DriveAddr> extents{
        {DriveAddr(100 * PageSize), 5 * PageSize},
        {DriveAddr(900 * PageSize), 3 * PageSize}};
    EXPECT_TRUE(eight.translation.blocks == extents);
    EXPECT_EQ(rig.translate(rig.request(File, 9 * PageSize)).when,
              Lookup + 2 * Read);
    EXPECT_EQ(
        rig.translate(rig.request(File + 7 * PageSize, 2 * PageSize)).when,
        Lookup + 2 * Read);
}

TEST(WalkerTiming, LeafLinesAreReadFourAtATime)
{
    WalkerRig rig;
    rig.process.mapBlocks(File, 100, 64);
    rig.translate(rig.request(File));
    EXPECT_EQ(rig.translate(rig.request(File, 32 * PageSize)).when,
              Lookup + Read);
    EXPECT_EQ(rig.translate(rig.request(File, 33 * PageSize)).when,
              Lookup + 2 * Read);
}

TEST(WalkerTiming, FtesAreCachedOnlyOnRequest)
{
    for (const bool cached : {false, true}) {
        WalkerRig rig({{"iommu.cache_ftes", cached}});
        rig.process.mapBlocks(File, 100, 1);
        rig.translate(rig.request(File));
        EXPECT_EQ(rig.translate(rig.request(File)).when,
                  cached ? Lookup : Lookup + Read);
    }
}

TEST(WalkerTiming, TheIotlbEvictsTheLeastRecentlyUsed)
{
    WalkerRig rig({{"iommu.iotlb_entries", 2}});
    rig.process.mapMemory(Pages, 3 * PageSize);
    const auto touch = [&](std::uint64_t page) {
        return rig.translate(rig.request(Pages + page * PageSize, 8)).when;
    };
    for (const std::uint64_t page : {0, 1, 0, 2})
        touch(page);
    EXPECT_EQ(touch(0), Lookup);
    EXPECT_EQ(touch(2), Lookup);
    EXPECT_EQ(touch(1), Lookup + Read);
}

TEST(WalkerTiming, AHugePageTakesOneIotlbEntry)
{
    WalkerRig rig({{"iommu.iotlb_entries", 1}});
    rig.machine.ram.store(rig.process.entryAddress(Pages, 1),
                          8 * LeafSpan | bench::pte::Everything |
                              bench::pte::Huge);
    EXPECT_EQ(rig.translate(rig.request(Pages, 8)).when, Lookup + 4 * Read);
    const auto far =
        rig.translate(rig.request(Pages + LeafSpan / 2, 9 * PageSize));
    EXPECT_EQ(far.when, Lookup);
    EXPECT_TRUE(far.translation.memory ==
                Extents<PhysAddr>(
                    1, {PhysAddr(8 * LeafSpan + LeafSpan / 2), 9 * PageSize}));
}

TEST(WalkerTiming, RequestsQueueForWalkers)
{
    WalkerRig rig({{"iommu.walkers", 2}});
    rig.process.mapBlocks(File, 100, 1);
    rig.translate(rig.request(File));
    const Time start = rig.machine.clock.now();
    std::array<WalkerRig::Answer, 5> answers;
    for (WalkerRig::Answer &answer : answers)
        rig.start(rig.request(File), answer);
    rig.machine.clock.runUntilIdle();
    for (std::size_t i = 0; i < answers.size(); ++i)
        EXPECT_EQ(answers[i].when - start, Lookup + (i / 2 + 1) * Read);
    EXPECT_EQ(rig.count("iommu.walker_wait_ps"), 4 * Read);
}

TEST(WalkerTiming, AnUntimedWalkLeavesNoTrace)
{
    WalkerRig rig({{"iommu.cache_ftes", 1}});
    rig.process.mapBlocks(File, 100, 1);
    EXPECT_EQ(rig.translate(rig.request(File), Timing::Untimed).when, 0U);
    EXPECT_EQ(rig.count("iommu.walk_reads"), 0U);
    EXPECT_EQ(rig.translate(rig.request(File)).when, Lookup + 5 * Read);
}

} // namespace vbasim::test::walker_timing_test
