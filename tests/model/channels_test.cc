// SPDX-License-Identifier: BSD-3-Clause

// What a channel can and cannot do, and how it hears of it.

#include "tests/model/moneta_rig.hh"

#include <sstream>

namespace vbasim::test::channels_test
{

constexpr std::uint64_t Block = MonetaRig::Block;

TEST(Channel, MovesAnyBytesAndSharesThemWithTheQueues)
{
    for (const std::uint64_t ring : {0, 1}) {
        MonetaRig rig({{"media.ring", ring}, {"ssd.capacity", 1ULL << 36}});
        rig.grant(rig.writer, 0, 31);
        Data model = randomData(32 * Block, 1);
        rig.writeDrive(0, model);
        std::mt19937 random(2);
        for (unsigned step = 0; step < 100; ++step) {
            const std::uint32_t length =
                1 + random() % (step % 2 == 0 ? 40 : 16 * Block);
            const std::uint32_t tag = random() % 60;
            const std::uint64_t address = random() % (16 * Block);
            const PhysAddr slice = rig.slice(rig.mine, tag);
            const Data data = randomData(length + 1, step);
            rig.fill(slice, data);
            const bool write = random() % 2 == 0;
            ASSERT_EQ(rig.execute(rig.mine, {address, length, tag, write,
                                             step % 3 == 0}),
                      VBA_MONETA_OK);
            if (write)
                std::copy_n(data.begin(), length, &model[address]);
            Data expected(&model[address], &model[address + length]);
            expected.push_back(data.back());
            ASSERT_EQ(rig.contents(slice, length + 1), expected);
        }
        EXPECT_EQ(rig.readDrive(0, model.size()), model);
    }
}

TEST(Channel, IsRefusedWhatNoOneRecordAllowsAndOnlyThatTagHears)
{
    for (const bool interrupt : {false, true}) {
        MonetaRig rig;
        const Data stored = randomData(32 * Block, 1);
        rig.writeDrive(0, stored);
        rig.grant(rig.writer, 4, 7);
        rig.grant(rig.writer, 8, 9);
        rig.grant(rig.reader, 12, 13);
        rig.grant(rig.neighbour, 20, 21);
        const std::uint64_t end = rig.drive.config.ssd.capacity;
        const std::vector<std::pair<vba_moneta_command, vba_moneta_status>>
            cases{
                {reads(4 * Block - 1, 1), VBA_MONETA_DENIED},
                {reads(4 * Block, 1), VBA_MONETA_OK},
                {reads(4 * Block - 1, 2), VBA_MONETA_DENIED},
                {reads(10 * Block - 1, 1), VBA_MONETA_OK},
                {reads(10 * Block - 1, 2), VBA_MONETA_DENIED},
                {writes(10 * Block - 1, 2), VBA_MONETA_DENIED},
                // Two records side by side are not one.
                {writes(8 * Block - 1, 2), VBA_MONETA_DENIED},
                {reads(12 * Block, 2 * Block), VBA_MONETA_OK},
                {writes(12 * Block, 1), VBA_MONETA_DENIED},
                {reads(20 * Block, 1), VBA_MONETA_DENIED},
                {writes(20 * Block, 1), VBA_MONETA_DENIED},
                {reads(end - 1, 2), VBA_MONETA_INVALID},
            };
        const Counter interrupts = rig.count("ssd.interrupts");
        const Data untouched(2 * Block, 0xEE);
        for (std::uint32_t tag = 0; tag < cases.size(); ++tag) {
            vba_moneta_command command = cases[tag].first;
            command.tag = tag;
            command.interrupt = interrupt;
            rig.fill(rig.slice(rig.mine, tag), untouched);
            rig.channels.issue(rig.mine, command);
            rig.channels.issue(rig.theirs,
                               reads(20 * Block, 9, tag, interrupt));
        }
        rig.channels.issue(rig.mine, reads(0, 16385, 63, interrupt));
        rig.machine.clock.runUntilIdle();

        for (std::uint32_t tag = 0; tag < cases.size(); ++tag) {
            EXPECT_EQ(rig.channels.status(rig.mine, tag), cases[tag].second);
            EXPECT_EQ(rig.channels.status(rig.theirs, tag), VBA_MONETA_OK);
            EXPECT_EQ(rig.contents(rig.slice(rig.mine, tag), 2 * Block) ==
                          untouched,
                      cases[tag].second != VBA_MONETA_OK);
        }
        EXPECT_EQ(rig.channels.status(rig.mine, 63), VBA_MONETA_INVALID);
        EXPECT_EQ(rig.readDrive(0, stored.size()), stored);
        EXPECT_EQ(rig.count("ssd.interrupts") > interrupts, interrupt);
    }
}

TEST(Channel, StatusRegistersAreReadAndCleared)
{
    MonetaRig rig({{"moneta.checking", 0}, {"moneta.buffer_size", 4096}});
    std::vector<MonetaRig::Channel> all{rig.mine, rig.theirs};
    while (all.size() < 1024)
        all.push_back(rig.channels.open());
    EXPECT_THROW(rig.channels.open(), std::runtime_error);
    rig.drive.interruptHandler = nullptr;

    rig.channels.issue(all[1], reads(0, 1, 63, true));
    rig.channels.issue(all[1], reads(0, 1, 2, true));
    rig.channels.issue(all[1023], reads(0, 1, 5, true));
    rig.channels.issue(all[700], reads(0, 4096, 9, true));
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.drive.interrupts.size(), 1U);
    // The tag is in use until its error has been read.
    rig.channels.issue(all[700], reads(0, 1, 9, true));
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.count("moneta.ignored_commands"), 1U);

    const auto status = [&] {
        return rig.channels.readControl(VBA_MONETA_CHANNEL_STATUS);
    };
    EXPECT_EQ(status(), VBA_MONETA_HAS_ERRORS | VBA_MONETA_MORE_GROUPS | 2);
    EXPECT_EQ(status(), 31ULL << 32 | 1U << 31);
    EXPECT_EQ(status(), 0U);
    EXPECT_EQ(rig.channels.readControl(VBA_MONETA_ERROR_QUEUE),
              700U << 16 | 9 << 8 | VBA_MONETA_INVALID);
    EXPECT_EQ(rig.channels.readControl(VBA_MONETA_ERROR_QUEUE), 0U);
    const std::uint64_t tags =
        VBA_MONETA_CHANNEL_PAGES + VBA_MONETA_PAGE + VBA_MONETA_TAG_STATUS;
    EXPECT_EQ(rig.drive.ssd->read(tags, 8), 1ULL << 63 | 4);
    EXPECT_EQ(rig.drive.ssd->read(tags, 8), 0U);
}

TEST(Channel, LosesRightsOnlyOnceItsCommandsHaveEnded)
{
    MonetaRig rig(
        {{"media.write_latency", 50'000 * ns}, {"moneta.physical_tags", 2}});
    rig.grant(rig.writer, 0, 9);
    for (std::uint32_t tag = 0; tag < 5; ++tag)
        rig.channels.issue(rig.mine, writes(tag * Block, 8, tag));
    const Task<> disowning = rig.channels.disown(rig.writer);
    rig.channels.issue(rig.mine, writes(0, 8, 5));
    rig.finish(disowning);
    for (std::uint32_t tag = 0; tag < 5; ++tag)
        EXPECT_EQ(rig.channels.status(rig.mine, tag), VBA_MONETA_OK);
    EXPECT_EQ(rig.finish(rig.channels.wait(rig.mine, 5)), VBA_MONETA_DENIED);
}

TEST(Channel, LeavesItsMemoryAloneOnceClosed)
{
    MonetaRig rig;
    rig.grant(rig.writer, 0, 9);
    rig.drive.interruptHandler = nullptr;
    rig.channels.issue(rig.mine, reads(0, 8, 1, true));
    rig.channels.issue(rig.mine, reads(10 * Block, 8, 2, true));
    rig.finish(rig.channels.close(rig.mine.id));
    EXPECT_EQ(rig.count("ssd.completions"), 2U);
    EXPECT_EQ(rig.channels.readControl(VBA_MONETA_ERROR_QUEUE), 0U);

    rig.channels.issue(rig.mine, reads(0, 8, 2));
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.channels.status(rig.mine, 2), VBA_MONETA_PENDING);
    EXPECT_EQ(rig.count("moneta.ignored_commands"), 1U);
}

TEST(CommandWord, GivesTheAddressWhatItNeedsAndTheLengthTheRest)
{
    for (const auto &[capacity, bits] : {std::pair{1ULL << 30, 20U},
                                         {1ULL << 36, 20U},
                                         {(1ULL << 36) + Block, 19U},
                                         {1ULL << 42, 14U}}) {
        MonetaRig rig({{"ssd.capacity", capacity}});
        ASSERT_EQ(rig.channels.widths.length, bits);
        rig.grant(rig.writer, 0, capacity / Block - 1);
        const std::uint32_t length = 1 << bits;
        const Data data = randomData(length, bits);
        rig.fill(rig.slice(rig.mine, 0), data);
        EXPECT_EQ(rig.execute(rig.mine, writes(capacity - length, length)),
                  VBA_MONETA_OK);
        EXPECT_EQ(rig.readDrive(capacity - Block),
                  Data(data.end() - Block, data.end()));
    }
    EXPECT_EQ(
        vba_moneta_encode({6, 20}, writes(0x123456789, 0x10000, 5, true)),
        0x123456789ULL << 28 | 0xFFFF << 8 | 5 << 2 | 3);
    EXPECT_THROW(MonetaRig({{"ssd.capacity", (1ULL << 42) + Block}}),
                 std::runtime_error);
}

TEST(Garbage, OnAChannelHarmsNothingOutsideItsRecords)
{
    MonetaRig rig(
        {{"ssd.capacity", 1 << 20}, {"moneta.buffer_size", 1 << 16}});
    const Data stored = randomData(32 * Block, 1);
    rig.writeDrive(0, stored);
    rig.grant(rig.writer, 32, 200);
    rig.grant(rig.reader, 0, 15);
    rig.grant(rig.neighbour, 16, 31);
    const Data secret = randomData(1 << 16, 2);
    rig.fill(rig.slice(rig.theirs, 0), secret);
    std::mt19937_64 random(1);
    for (int i = 0; i < 3000; ++i) {
        rig.drive.ssd->write(VBA_MONETA_CHANNEL_PAGES + random() % 6 * 4,
                             4 << random() % 2, random() >> (i % 3) * 10);
        rig.drive.ssd->write(VBA_MONETA_CHANNEL_PAGES, 8, random() >> 20);
        rig.machine.clock.runUntil(rig.machine.clock.now() + 500 * ns);
    }
    rig.machine.clock.runUntilIdle();
    for (const char *name :
         {"moneta.denials", "moneta.ignored_commands", "ssd.bytes_read"})
        EXPECT_GT(rig.count(name), 0U) << name;
    EXPECT_GT(rig.count("ssd.bytes_written"), stored.size());
    EXPECT_EQ(rig.count("ssd.commands"), rig.count("ssd.completions"));
    EXPECT_EQ(rig.readDrive(0, stored.size()), stored);
    EXPECT_EQ(rig.contents(rig.slice(rig.theirs, 0), secret.size()), secret);
}

TEST(Garbage, InTheTableNeitherHangsNorCrashesTheDrive)
{
    MonetaRig rig({{"moneta.table_entries", 8}, {"moneta.channels", 2}});
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::vector<vba_moneta_change> changes(1 + random() % 4);
        for (vba_moneta_change &change : changes) {
            const auto small = [&]() -> std::uint32_t {
                return random() % (random() % 9 == 0 ? UINT32_MAX : 10);
            };
            change.kind = random() % 2 == 0 ? 0 : small();
            change.index = small();
            change.entry = {small(), small(), small(), small(), small()};
        }
        rig.update(changes);
        rig.channels.issue(rig.theirs, reads(random() % 10 * Block, 1));
        rig.machine.clock.runUntilIdle();
        ASSERT_TRUE(rig.machine.clock.engine.idle());
    }
    EXPECT_GT(rig.count("moneta.bad_changes"), 0U);

    // A node that is its own child.
    MonetaRig looped;
    looped.update({{VBA_MONETA_SET_ENTRY, 1, {{5, 5, 1, 1, 0}}},
                   {VBA_MONETA_SET_ROOT, looped.mine.id, {{1, 0, 0, 0, 0}}}});
    EXPECT_EQ(looped.execute(looped.mine, reads(0, 1)), VBA_MONETA_DENIED);
    EXPECT_EQ(looped.count("moneta.nodes_read"), 64U);
}

TEST(Checkpoint, KeepsChannelsAndTheirShapeOnlyOnceTheyAreInUse)
{
    const auto transfer = [](bench::Drive &from, bench::Drive &to) {
        std::stringstream saved;
        Archive out(static_cast<std::ostream &>(saved));
        from.ssd->checkpoint(out);
        Archive in(static_cast<std::istream &>(saved));
        to.ssd->checkpoint(in);
    };
    bench::Machine machine(Config{});
    bench::Drive &unused = machine.addDrive(Config{});
    bench::Drive &small =
        machine.addDrive(configWith({{"moneta.table_entries", 4}}));
    transfer(unused, small);

    MonetaRig before;
    before.grant(before.reader, 3, 4);
    EXPECT_THROW(transfer(before.drive, small), std::runtime_error);
    MonetaRig after({{"moneta.node_time", 1000 * ns}});
    transfer(before.drive, after.drive);
    EXPECT_EQ(after.execute(after.mine, reads(3 * Block, 1)), VBA_MONETA_OK);
    EXPECT_EQ(after.execute(after.mine, writes(3 * Block, 1)),
              VBA_MONETA_DENIED);
}

} // namespace vbasim::test::channels_test
