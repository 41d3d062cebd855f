// SPDX-License-Identifier: BSD-3-Clause

// Moneta-D's times against formulas, at the default parameters.

#include "tests/model/moneta_rig.hh"

#include "hosts/bench/load.hh"

namespace vbasim::test::channel_timing_test
{

constexpr std::uint64_t Block = MonetaRig::Block;
// In nanoseconds.
constexpr double RoundTrip = 345;
constexpr double Memory = 91.5;
constexpr double Decode = 200;
constexpr double Node = 8;
constexpr double Check = 52;

double
wire(std::uint64_t payload)
{
    const std::uint64_t packets =
        std::max<std::uint64_t>(1, divideUp(payload, 256));
    return static_cast<double>(payload + 24 * packets) / (8.0 * 128 / 130);
}

double
inNs(Time time)
{
    return static_cast<double>(time) / ns;
}

TEST(ChannelLatency, IsTheSumOfItsStages)
{
    MonetaRig rig;
    rig.grant(rig.writer, 0, 9);
    const double common = wire(8) + RoundTrip + Decode + Check + Node + 1644 +
                          4096 / 6.5536 + wire(4096) + Memory;
    // The status leaves behind the data, and is stored after it.
    EXPECT_NEAR(inNs(rig.timeOf(reads(0, Block))), common + Memory, 0.02);
    EXPECT_NEAR(inNs(rig.timeOf(writes(0, Block))),
                common + wire(0) + RoundTrip + Memory + wire(4), 0.02);
    // An interrupt's handler reads two registers.
    EXPECT_NEAR(inNs(rig.timeOf(reads(0, Block, 0, true))),
                common + 2 * RoundTrip, 0.02);
}

TEST(PermissionCheck, TakesANodesTimeForEachLevelWalked)
{
    MonetaRig rig;
    for (std::uint32_t block = 0; block < 500; ++block)
        rig.grant(rig.writer, block, block);
    const Time atRoot =
        rig.timeOf(reads(rig.entry(rig.root(rig.mine.id)).first * Block, 1));
    unsigned depth = 0;
    for (std::uint32_t node = rig.root(rig.mine.id); node != 0;
         node = rig.entry(node).right, ++depth) {
        EXPECT_EQ(rig.timeOf(reads(rig.entry(node).first * Block, 1)),
                  atRoot + depth * 8 * ns);
    }
    EXPECT_GT(depth, 9U);

    MonetaRig unchecked({{"moneta.checking", 0}});
    EXPECT_EQ(unchecked.timeOf(reads(0, 1)), atRoot - 60 * ns);
}

TEST(PermissionCheck, OfEveryChannelWaitsForAnUpdate)
{
    MonetaRig rig;
    rig.grant(rig.writer, 0, 9);
    const Time alone = rig.timeOf(reads(0, 1));
    rig.machine.clock.runUntilIdle();
    const Time start = rig.machine.clock.now();
    const Counter before = rig.count("moneta.suspended_ps");
    const Task<> granting = rig.channels.grant(rig.neighbour, 20, 20);
    EXPECT_EQ(rig.execute(rig.mine, reads(0, 1)), VBA_MONETA_OK);

    // Its two changes are the new entry and the root.
    const double suspended =
        wire(0) + RoundTrip + Memory + wire(64) + 2 * Node;
    EXPECT_NEAR(inNs(rig.count("moneta.suspended_ps") - before), suspended,
                0.02);
    EXPECT_NEAR(inNs(rig.machine.clock.now() - start - alone), suspended,
                0.02);
    rig.finish(granting);
}

/// Requests per nanosecond, with the pipeline's filling and draining left out.
double
peak(const char *rw, std::uint64_t bs, const Settings &settings)
{
    const Config config = configWith(settings);
    bench::Machine machine(config);
    const workload spec = workloadOf(rw, bs, 48);
    bench::Kernel kernel(machine.addDrive(config));
    bench::Load load(kernel, spec, {true, false, false});
    const auto duration = [&](std::uint64_t requests) {
        const Time start = machine.clock.now();
        return inNs(load.run(requests).lastEnd - start);
    };
    duration(5);
    return 48.0 * 50 / (duration(55) - duration(5));
}

TEST(ChannelThroughput, IsThatOfTheScarcestResource)
{
    EXPECT_NEAR(peak("randread", 512, {}) * Decode, 1, 0.01);
    EXPECT_NEAR(peak("randread", 512, {{"moneta.node_time", 500 * ns}}) *
                    (Check + 500),
                1, 0.01);
    // A physical tag is held from the check until the data has left.
    const double held = Check + Node + 1644 + 512 / 6.5536 + wire(512);
    EXPECT_NEAR(peak("randread", 512, {{"moneta.physical_tags", 2}}) * held, 2,
                0.03);
    // A virtual one is held until the status is in.
    EXPECT_NEAR(peak("randread", 512, {{"moneta.tags", 1}}) *
                    (held + wire(8) + Decode + RoundTrip + 2 * Memory),
                1, 0.01);
    // Reads share the ring's last segment, and writes its first.
    for (const char *rw : {"randread", "randwrite"}) {
        EXPECT_NEAR(peak(rw, 4096,
                         {{"media.ring", 1},
                          {"media.units", 8},
                          {"media.read_latency", 0},
                          {"media.write_latency", 0},
                          {"media.bandwidth", 1'000'000'000}}) *
                        4096,
                    1, 0.05);
    }
}

TEST(Ring, TakesOneLapWhicheverUnitServes)
{
    MonetaRig bus;
    MonetaRig ring({{"media.ring", 1}, {"media.units", 8}});
    bus.grant(bus.writer, 0, 9);
    ring.grant(ring.writer, 0, 9);
    for (std::uint64_t unit = 0; unit < 8; ++unit) {
        for (const auto &command :
             {reads(unit * Block, Block), writes(unit * Block, Block)})
            EXPECT_EQ(ring.timeOf(command) - bus.timeOf(command),
                      (9 * 8 + 625) * ns);
    }
}

} // namespace vbasim::test::channel_timing_test
