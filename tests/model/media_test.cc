// SPDX-License-Identifier: BSD-3-Clause
// What a medium is told, what it can answer, and what a checkpoint keeps of
// it.

#include "tests/model/moneta_rig.hh"

#include <fstream>

#include "ssd_channels/media/media.hh"

namespace vbasim::test::media_test
{

constexpr std::uint32_t Fua = 1 << 30;
constexpr Time Microsecond = 1000 * ns;

/// A medium that this file adds to the registry. Its status is the number of
/// the page that is asked for, modulo 4. For ever, it sweeps once a
/// microsecond.
class Probe final : public Media
{
  public:
    explicit Probe(const Context &context)
        : engine(context.engine),
          shown(context.stats.add("probe.sweeps", Unit::Count, "Sweeps")),
          tasks(engine, TaskGroup::Role::Background)
    {}

    std::uint64_t pieceSize() const override { return PageSize; }
    Task<MediaStatus> read(MediaRequest request) override
    {
        return serve(request);
    }
    Task<MediaStatus> write(MediaRequest request) override
    {
        return serve(request);
    }
    Task<MediaStatus> trim(MediaRequest request) override
    {
        return serve(request);
    }
    Task<MediaStatus> flush(MediaRequest request) override
    {
        return serve(request);
    }

    inline static std::vector<MediaRequest> seen;

  private:
    Task<MediaStatus> serve(MediaRequest request)
    {
        seen.push_back(request);
        if (!std::exchange(sweeping, true))
            tasks.spawn(sweep());
        co_return static_cast<MediaStatus>(request.range.start.raw() /
                                           PageSize % 4);
    }

    Task<> sweep()
    {
        for (;; shown = ++sweeps)
            co_await delay(engine, Microsecond);
    }

    void transferState(Archive &archive) override
    {
        archive(sweeping, sweeps);
        if (archive.restoring() && sweeping)
            tasks.spawn(sweep());
    }

    Engine &engine;
    bool sweeping = false;
    std::uint64_t sweeps = 0;
    Counter &shown;
    TaskGroup tasks;
};

const BuiltIn<Media, Probe> Registered("probe.cc");

vba_nvme_command
placed(vba_nvme_command write, std::uint16_t placement)
{
    constexpr std::uint32_t Streams = 1 << 20;
    write.dw12 |= Streams;
    write.dw13 = placement << 16;
    return write;
}

TEST(MediaRequest, CarriesItsNamespaceFuaAndPlacement)
{
    Config config =
        configWith({{"media.model", "probe"}, {"ssd.capacity", 8 << 20}});
    config.ssd.namespaces = 2;
    Rig rig(config, "");
    Probe::seen.clear();
    vba_nvme_command write = rig.onLbas(VBA_NVME_WRITE, 4 * PageSize);
    write.dw13 = 7 << 16; // It means nothing without a type of directive.
    rig.kernel.execute(write);
    write.nsid = 2;
    write.dw12 |= Fua;
    rig.kernel.execute(placed(write, 0));
    rig.kernel.execute(placed(write, 9));
    vba_nvme_command flush = rig.onLbas(VBA_NVME_FLUSH, 0);
    for (const std::uint32_t nsid : {2U, UINT32_MAX}) {
        flush.nsid = nsid;
        EXPECT_EQ(rig.kernel.execute(flush), VBA_NVME_OK);
    }

    using Seen =
        std::tuple<NamespaceId, std::uint64_t, std::uint64_t, bool, int>;
    std::vector<Seen> seen;
    seen.reserve(Probe::seen.size());
    for (const MediaRequest &each : Probe::seen)
        seen.emplace_back(each.nsid, each.range.start.raw() / PageSize,
                          each.range.length / PageSize, each.fua,
                          each.placement ? *each.placement : -1);
    const std::vector<Seen> expected{
        {1, 4, 1, false, -1},    {2, 1028, 1, true, 0},
        {2, 1028, 1, true, 9},   {2, 1024, 1024, false, -1},
        {1, 0, 1024, false, -1}, {2, 1024, 1024, false, -1}};
    EXPECT_EQ(seen, expected);
}

TEST(MediaStatus, ReachesTheCompletionAndAFailedWriteStoresNothing)
{
    MonetaRig rig({{"media.model", "probe"}});
    const auto status = [&](std::uint8_t opcode, std::uint64_t page,
                            std::uint64_t pages = 1) {
        return rig.kernel.execute(
            rig.onLbas(opcode, page * PageSize, pages * PageSize));
    };
    const Data data = randomData(PageSize, 1);
    rig.writeDrive(0, data);
    // The numbers are those of NVMe 1.4, 4.6.1.2.
    EXPECT_EQ(status(VBA_NVME_READ, 1), 0x281);
    EXPECT_EQ(rig.contents(rig.kernelBuffer.data, PageSize), data);
    EXPECT_EQ(status(VBA_NVME_WRITE, 1), 0x280);
    EXPECT_EQ(status(VBA_NVME_WRITE, 2), 0x081);
    EXPECT_EQ(status(VBA_NVME_WRITE, 3), 0x002);
    EXPECT_EQ(status(VBA_NVME_WRITE_ZEROES, 1), 0x280);
    rig.fill(rig.kernelBuffer.data, Data(2 * PageSize, 1));
    EXPECT_EQ(status(VBA_NVME_WRITE, 0, 2), 0x280);
    EXPECT_EQ(rig.readDrive(0), data);
    EXPECT_EQ(rig.count("ssd.errors"), 6U);
    EXPECT_EQ(rig.count("ssd.bytes_read"), PageSize);
    EXPECT_EQ(rig.count("ssd.bytes_written"), PageSize);

    rig.grant(rig.writer, 0, 1);
    EXPECT_EQ(rig.execute(rig.mine, reads(0, 8)), VBA_MONETA_OK);
    EXPECT_EQ(rig.execute(rig.mine, reads(PageSize, 8)), VBA_MONETA_INVALID);
}

TEST(MediaState, IsSavedDuringBackgroundWorkWhichThenGoesOn)
{
    const Settings probe{{"media.model", "probe"}};
    Rig rig(probe);
    rig.readDrive(0);
    bench::Clock &clock = rig.machine.clock;
    clock.runUntil(clock.now() + 50 * Microsecond);
    ASSERT_TRUE(clock.engine.idle());
    const Counter sweeps = rig.count("probe.sweeps");
    EXPECT_GE(sweeps, 50U);
    std::ostringstream saved;
    transfer(rig.drive, saved);

    bench::Machine machine(Config{});
    bench::Drive &drive = machine.addDrive(configWith(probe));
    std::istringstream restored(saved.str());
    transfer(drive, restored);
    machine.clock.runUntil(7 * Microsecond);
    EXPECT_EQ(drive.ssd->statistics().value("probe.sweeps"), sweeps + 7);

    // Other media would lose that state.
    std::istringstream again(saved.str());
    EXPECT_THROW(transfer(machine.addDrive(Config{}), again),
                 std::runtime_error);
}

/// With the media of examples/dies.c, their write cache and two namespaces.
class Dies : public testing::Test
{
  protected:
    static constexpr Time Cache = 2 * Microsecond;
    static constexpr Time Program = 20 * Microsecond;

    Dies()
    {
        config.ssd.namespaces = 2;
        config.mediaFiles = {exampleLibrary("dies"),
                             testing::TempDir() + "dies-" +
                                 std::to_string(getpid()),
                             "/dev/null"};
        std::ofstream(config.mediaFiles.config) << "1 5000";
    }
    ~Dies() override { std::filesystem::remove(config.mediaFiles.config); }

    static Time mediaTime(Rig &rig, const vba_nvme_command &command)
    {
        const Counter before = rig.count("ssd.kernel.media_ps");
        EXPECT_EQ(rig.kernel.execute(command), VBA_NVME_OK);
        return rig.count("ssd.kernel.media_ps") - before;
    }

    Config config;
};

TEST_F(Dies, AForcedWriteWaitsOnlyForTheDieOfItsPlacementOrNamespace)
{
    Rig rig(config, "");
    const vba_nvme_command cached = rig.onLbas(VBA_NVME_WRITE, 0);
    vba_nvme_command forced = cached;
    forced.dw12 |= Fua;
    vba_nvme_command second = forced;
    second.nsid = 2;

    // These keep die 0 busy for five programs. Like commands reach the media
    // equally long after they are issued.
    const Time start = rig.machine.clock.now();
    for (int i = 0; i < 5; ++i)
        EXPECT_EQ(mediaTime(rig, cached), Cache);
    EXPECT_EQ(mediaTime(rig, second), Program);
    EXPECT_EQ(mediaTime(rig, placed(forced, 3)), Program);
    const Time elapsed = rig.machine.clock.now() - start;
    EXPECT_NEAR(mediaTime(rig, placed(second, 0)), 6 * Program - elapsed,
                20 * ns);

    EXPECT_EQ(rig.count("dies.forced_writes"), 3U);
    EXPECT_EQ(rig.kernel.execute(placed(cached, 4)), VBA_NVME_INVALID_FIELD);
    EXPECT_EQ(rig.kernel.execute(rig.onLbas(VBA_NVME_READ, 0)), VBA_NVME_OK);
    EXPECT_EQ(rig.kernel.execute(rig.onLbas(VBA_NVME_READ, PageSize)), 0x281);
}

TEST_F(Dies, KeepTheirBacklogInACheckpoint)
{
    std::array<Time, 2> flushes{};
    std::ostringstream saved;
    for (const bool restores : {false, true}) {
        Rig rig(config, "");
        // The second machine catches up with the first in time and in queue
        // entries, but its writes go to different dies.
        for (int i = 0; i < 4; ++i)
            rig.kernel.execute(
                placed(rig.onLbas(VBA_NVME_WRITE, 0), restores ? i : 0));
        rig.machine.clock.runUntilIdle();
        std::istringstream restored(saved.str());
        if (restores)
            transfer(rig.drive, restored);
        else
            transfer(rig.drive, saved);
        flushes[restores] = mediaTime(rig, rig.onLbas(VBA_NVME_FLUSH, 0));
    }
    EXPECT_GT(flushes[0], 3 * Program);
    EXPECT_EQ(flushes[1], flushes[0]);
}

} // namespace vbasim::test::media_test
