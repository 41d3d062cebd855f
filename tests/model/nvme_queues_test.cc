// SPDX-License-Identifier: BSD-3-Clause

#include "tests/model/rig.hh"

namespace vbasim::test::nvme_queues_test
{

constexpr std::uint64_t MsixTable = 0x3F0000;
constexpr unsigned MsixControl = PciFunction::FirstCapability + 2;

vba_nvme_command
adminCommand(std::uint8_t opcode, std::uint32_t dw10, std::uint32_t dw11 = 0,
             PhysAddr prp = {})
{
    vba_nvme_command command{};
    command.opcode = opcode;
    command.prp1 = prp.raw();
    command.dw10 = dw10;
    command.dw11 = dw11;
    return command;
}

TEST(NvmeAdmin, IdentifiesItsGeometry)
{
    Rig rig({{"ssd.block_size", 4096},
             {"ssd.capacity", 1 << 30},
             {"ssd.queues", 9}});
    const PhysAddr page = rig.kernelBuffer.data;
    vba_nvme_command identify = adminCommand(VBA_NVME_IDENTIFY, 1, 0, page);
    ASSERT_EQ(rig.driver.admin.execute(identify), VBA_NVME_OK);
    EXPECT_EQ(rig.machine.ram.load<std::uint8_t>(page + 77), 5);
    identify.dw10 = 0;
    identify.nsid = 1;
    ASSERT_EQ(rig.driver.admin.execute(identify), VBA_NVME_OK);
    EXPECT_EQ(rig.machine.ram.load<std::uint64_t>(page), 1U << 18);
    EXPECT_EQ(rig.machine.ram.load<std::uint8_t>(page + 130), 12);
    ASSERT_EQ(rig.driver.admin.execute(
                  adminCommand(VBA_NVME_GET_LOG, 127 << 16 | 2, 0, page)),
              VBA_NVME_OK);
    EXPECT_EQ(rig.machine.ram.load<std::uint8_t>(page + 3), 100);
    rig.driver.admin.submit(adminCommand(VBA_NVME_SET_FEATURES, 7));
    EXPECT_EQ(rig.driver.admin.wait().result, 0x00080008U);
}

TEST(NvmeAdmin, RefusesBadQueuesAndSettings)
{
    Rig rig({{"ssd.queues", 3}});
    const auto status = [&](std::uint8_t opcode, std::uint32_t dw10,
                            std::uint32_t dw11 = 1,
                            PhysAddr prp = PhysAddr(PageSize)) {
        return rig.driver.admin.execute(adminCommand(opcode, dw10, dw11, prp));
    };
    for (const std::uint32_t id : {0, 1, 4})
        EXPECT_EQ(status(VBA_NVME_CREATE_CQ, 7 << 16 | id),
                  VBA_NVME_INVALID_QUEUE_ID);
    EXPECT_EQ(status(VBA_NVME_CREATE_CQ, 3), VBA_NVME_INVALID_QUEUE_SIZE);
    EXPECT_EQ(status(VBA_NVME_CREATE_CQ, 7 << 16 | 3, 4 << 16 | 3),
              VBA_NVME_INVALID_VECTOR);
    EXPECT_EQ(
        status(VBA_NVME_CREATE_CQ, 7 << 16 | 3, 1, PhysAddr(bench::Ram::Size)),
        VBA_NVME_INVALID_FIELD);
    EXPECT_EQ(status(VBA_NVME_CREATE_SQ, 7 << 16 | 3, 3 << 16 | 1),
              VBA_NVME_INVALID_CQ);
    EXPECT_EQ(status(VBA_NVME_DELETE_CQ, 1), VBA_NVME_INVALID_QUEUE_DELETION);
    EXPECT_EQ(status(VBA_NVME_DELETE_SQ, 0), VBA_NVME_INVALID_QUEUE_ID);
    EXPECT_EQ(status(VBA_NVME_SET_FEATURES, 8, 0x0101),
              VBA_NVME_INVALID_FIELD);
    EXPECT_EQ(status(VBA_NVME_GET_LOG, 0x55), VBA_NVME_INVALID_LOG);
}

TEST(NvmeAdmin, DeletingAQueueWaitsForItsCommands)
{
    Rig rig({{"media.read_latency", 50'000 * ns}});
    rig.user.submit(rig.onVbas(VBA_NVME_READ, Rig::File));
    EXPECT_EQ(rig.driver.admin.execute(
                  adminCommand(VBA_NVME_DELETE_SQ, rig.user.id)),
              VBA_NVME_OK);
    EXPECT_TRUE(rig.user.poll());
    rig.user.submit(rig.onVbas(VBA_NVME_READ, Rig::File));
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.count("ssd.commands"), 1U);
    EXPECT_EQ(rig.count("ssd.bad_doorbells"), 1U);
}

TEST(NvmeAdmin, AResetWaitsForCommandsAndKeepsTheData)
{
    Rig rig;
    const Data data = randomData(PageSize, 1);
    rig.fill(rig.kernelBuffer.data, data);
    rig.driver.admin.submit(adminCommand(VBA_NVME_ASYNC_EVENT, 0));
    rig.kernel.submit(rig.onLbas(VBA_NVME_WRITE, 0));
    rig.machine.clock.runUntil(rig.machine.clock.now() + 1000 * ns);
    rig.drive.ssd->write(VBA_NVME_CC, 4, 0);
    EXPECT_EQ(rig.drive.ssd->read(VBA_NVME_CSTS, 4), 1U);
    rig.machine.clock.runUntilIdle();
    EXPECT_EQ(rig.drive.ssd->read(VBA_NVME_CSTS, 4), 0U);

    bench::NvmeDriver again(rig.drive);
    rig.fill(rig.kernelBuffer.data, Data(PageSize));
    EXPECT_EQ(
        again.createQueue(std::nullopt).execute(rig.onLbas(VBA_NVME_READ, 0)),
        VBA_NVME_OK);
    EXPECT_EQ(rig.contents(rig.kernelBuffer.data, PageSize), data);
}

TEST(NvmeQueues, AreServedRoundRobin)
{
    Rig rig({{"ssd.command_slots", 1}});
    std::array queues{rig.driver.createQueue(std::nullopt),
                      rig.driver.createQueue(std::nullopt),
                      rig.driver.createQueue(std::nullopt)};
    for (std::size_t i = 0; i < queues.size(); ++i) {
        for (std::size_t n = 0; n < 4 - i; ++n)
            queues[i].submit(rig.onLbas(VBA_NVME_READ, 0));
    }
    std::string order;
    while (rig.machine.clock.step()) {
        for (std::size_t i = 0; i < queues.size(); ++i)
            order += queues[i].poll() ? std::to_string(i) : "";
    }
    EXPECT_EQ(order, "012012010");
}

TEST(NvmeQueues, AFullCompletionQueueStallsOnlyItsOwnCommands)
{
    Rig rig({{"ssd.command_slots", 1}});
    bench::QueuePair small = rig.driver.createQueue(std::nullopt, 3);
    for (std::uint16_t id = 0; id < 4; ++id) {
        vba_nvme_command command = rig.onLbas(VBA_NVME_READ, 0);
        command.id = id;
        small.submit(command);
        rig.machine.clock.runUntilIdle();
    }
    EXPECT_EQ(rig.count("ssd.commands"), 2U);
    EXPECT_TRUE(rig.machine.clock.engine.idle());
    EXPECT_EQ(rig.kernel.execute(rig.onLbas(VBA_NVME_READ, 0)), VBA_NVME_OK);
    for (std::uint16_t id = 0; id < 4; ++id) {
        const vba_nvme_completion entry = small.wait();
        EXPECT_EQ(entry.id, id);
        EXPECT_EQ(entry.sq_head, (id + 1) % 3);
    }
}

TEST(Msix, FollowsTheEntryAndWaitsWhileMasked)
{
    Rig rig;
    Ssd &ssd = *rig.drive.ssd;
    const auto &seen = rig.drive.interrupts;
    EXPECT_EQ(ssd.readCapability(PciFunction::FirstCapability, 4),
              0x00810011U);
    EXPECT_EQ(ssd.readCapability(PciFunction::FirstCapability + 4, 4),
              MsixTable);
    bench::QueuePair queue = rig.driver.createQueue(std::nullopt, 8, 2);
    ssd.write(MsixTable + 32, 8, 0xFEE01000);
    ssd.write(MsixTable + 40, 4, 0x41);
    ssd.writeCapability(MsixControl, 2, 0x8000);

    queue.execute(rig.onLbas(VBA_NVME_READ, 0));
    rig.machine.clock.runUntilIdle();
    EXPECT_TRUE(seen.empty());
    EXPECT_EQ(ssd.read(MsixTable + 0x8000, 4), 4U);
    ssd.write(MsixTable + 44, 4, 0);
    ASSERT_EQ(seen.size(), 1U);
    EXPECT_EQ(seen[0].address, 0xFEE01000);
    EXPECT_EQ(seen[0].data, 0x41U);

    queue.execute(rig.onLbas(VBA_NVME_READ, 0));
    const Time entryVisible = rig.machine.clock.now();
    rig.kernel.execute(rig.onLbas(VBA_NVME_READ, 0));
    ASSERT_EQ(seen.size(), 2U);
    EXPECT_EQ(seen[1].when, entryVisible);

    ssd.writeCapability(MsixControl, 2, 0xC000);
    queue.execute(rig.onLbas(VBA_NVME_READ, 0));
    EXPECT_EQ(seen.size(), 2U);
    ssd.writeCapability(MsixControl, 2, 0x8000);
    EXPECT_EQ(seen.size(), 3U);
}

} // namespace vbasim::test::nvme_queues_test
