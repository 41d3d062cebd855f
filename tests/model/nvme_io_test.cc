// SPDX-License-Identifier: BSD-3-Clause

#include <cstring>

#include "tests/model/rig.hh"

namespace vbasim::test::nvme_io_test
{

constexpr Vba File = Rig::File;

TEST(NvmeIo, RandomCommandsMatchAnArrayOverAScatteredFile)
{
    constexpr std::uint64_t Blocks = 96;
    for (const std::uint64_t blockSize : {512, 4096}) {
        Rig rig({{"ssd.block_size", blockSize},
                 {"media.stripe", blockSize == 512 ? 16384 : 1024}});
        std::mt19937 random(blockSize);
        std::vector<std::uint32_t> where(Blocks);
        for (std::uint32_t i = 0; i < Blocks; ++i) {
            where[i] = (i / 3 * 7 % (Blocks / 3)) * 3 + i % 3;
            rig.process.mapBlocks(File + i * PageSize, where[i], 1);
        }

        Data file(Blocks * PageSize);
        for (int step = 0; step < 150; ++step) {
            const std::uint64_t length =
                (1 + random() % (Rig::BufferBytes / blockSize)) * blockSize;
            const std::uint64_t offset =
                random() % ((file.size() - length) / blockSize + 1) *
                blockSize;
            const std::uint8_t opcode = std::array{
                VBA_NVME_READ, VBA_NVME_WRITE, VBA_NVME_READ, VBA_NVME_WRITE,
                VBA_NVME_WRITE_ZEROES}[random() % 5];
            const Data data = opcode == VBA_NVME_WRITE
                                  ? randomData(length, step)
                                  : Data(length);
            rig.fill(rig.userBuffer.data, data);
            ASSERT_EQ(
                rig.user.execute(rig.onVbas(opcode, File + offset, length)),
                VBA_NVME_OK);
            if (opcode == VBA_NVME_READ)
                ASSERT_EQ(std::memcmp(
                              rig.contents(rig.userBuffer.data, length).data(),
                              &file[offset], length),
                          0);
            else
                std::memcpy(&file[offset], data.data(), length);
        }
        for (std::uint64_t i = 0; i < Blocks; ++i)
            ASSERT_EQ(std::memcmp(rig.readDrive(where[i] * PageSize).data(),
                                  &file[i * PageSize], PageSize),
                      0);
    }
}

TEST(NvmeIo, FollowsAnOffsetAndAChainOfPrpLists)
{
    Rig rig;
    bench::Ram &ram = rig.machine.ram;
    const Data data = randomData(4 * PageSize, 1);
    rig.writeDrive(0, data);

    // Five pages in falling order. The first list has room for one entry and a
    // link.
    const PhysAddr pages = ram.allocate(5 * PageSize);
    const PhysAddr first = ram.allocate(PageSize) + PageSize - 16;
    const PhysAddr second = ram.allocate(PageSize);
    ram.store(first, std::array{pages + 3 * PageSize, second});
    ram.store(second,
              std::array{pages + 2 * PageSize, pages + PageSize, pages});
    vba_nvme_command read = rig.onLbas(VBA_NVME_READ, 0, data.size());
    const PhysAddr start = pages + 4 * PageSize + 1000;
    read.prp1 = start.raw();
    read.prp2 = first.raw();
    ASSERT_EQ(rig.kernel.execute(read), VBA_NVME_OK);

    Data got = rig.contents(start, PageSize - 1000);
    for (int page = 3; page >= 0; --page) {
        const Data part =
            rig.contents(pages + page * PageSize, page > 0 ? PageSize : 1000);
        got.insert(got.end(), part.begin(), part.end());
    }
    EXPECT_EQ(got, data);
    EXPECT_EQ(rig.contents(pages + 1000, 8), Data(8));

    vba_nvme_command write = read;
    write.opcode = VBA_NVME_WRITE;
    write.dw10 = 800;
    ASSERT_EQ(rig.kernel.execute(write), VBA_NVME_OK);
    EXPECT_EQ(rig.readDrive(800UL * 512, data.size()), data);

    ram.store(first + 8, first + 8);
    EXPECT_EQ(rig.kernel.execute(read), VBA_NVME_INVALID_PRP_OFFSET);
}

TEST(NvmeIo, DeallocateZeroesItsRangesAndNoMore)
{
    Rig rig;
    Data data = randomData(4 * PageSize, 1);
    rig.writeDrive(0, data);
    const auto deallocate = [&](std::uint64_t lastBlocks,
                                std::uint32_t attributes) {
        rig.machine.ram.store(
            rig.kernelBuffer.data,
            std::array<std::uint64_t, 4>{17UL << 32, 1, lastBlocks << 32, 31});
        vba_nvme_command command = rig.onLbas(VBA_NVME_DATASET, 0);
        command.dw10 = 1;
        command.dw11 = attributes;
        return rig.kernel.execute(command);
    };
    const std::uint64_t toTheEnd = rig.drive.config.ssd.capacity / 512 - 31;
    EXPECT_EQ(deallocate(toTheEnd, 0), VBA_NVME_OK);
    EXPECT_EQ(deallocate(toTheEnd + 1, 4), VBA_NVME_LBA_RANGE);
    EXPECT_EQ(rig.readDrive(0, data.size()), data);

    EXPECT_EQ(deallocate(toTheEnd, 4), VBA_NVME_OK);
    std::fill_n(&data[512], 17 * 512, 0);
    std::fill_n(&data[31UL * 512], 512, 0);
    EXPECT_EQ(rig.readDrive(0, data.size()), data);
}

TEST(NvmeIo, RefusesMalformedCommands)
{
    Rig rig({{"ssd.capacity", 8 << 20}, {"ssd.max_transfer", 16384}});
    const auto status = [&](auto spoil) {
        vba_nvme_command command = rig.onLbas(VBA_NVME_READ, 0, 2 * PageSize);
        spoil(command);
        return rig.kernel.execute(command);
    };
    EXPECT_EQ(status([](auto &c) { c.opcode = VBA_NVME_FLUSH; }), VBA_NVME_OK);
    EXPECT_EQ(status([](auto &c) { c.dw10 = 16384 - 16; }), VBA_NVME_OK);
    EXPECT_EQ(status([](auto &c) { c.dw10 = 16384 - 15; }),
              VBA_NVME_LBA_RANGE);
    EXPECT_EQ(status([](auto &c) { c.dw10 = c.dw11 = 0xFFFFFFFF; }),
              VBA_NVME_LBA_RANGE);
    EXPECT_EQ(status([](auto &c) { c.dw12 = 32; }), VBA_NVME_INVALID_FIELD);
    EXPECT_EQ(status([](auto &c) { c.flags = 0x40; }), VBA_NVME_INVALID_FIELD);
    EXPECT_EQ(status([](auto &c) { c.nsid = 2; }), VBA_NVME_INVALID_NAMESPACE);
    EXPECT_EQ(status([](auto &c) { c.opcode = 0x7F; }),
              VBA_NVME_INVALID_OPCODE);
    EXPECT_EQ(status([](auto &c) { c.prp1 += 2; }),
              VBA_NVME_INVALID_PRP_OFFSET);
    EXPECT_EQ(status([](auto &c) { c.prp2 += 8; }),
              VBA_NVME_INVALID_PRP_OFFSET);
    EXPECT_EQ(status([](auto &c) { c.prp2 = -PageSize; }),
              VBA_NVME_TRANSFER_ERROR);
}

} // namespace vbasim::test::nvme_io_test
