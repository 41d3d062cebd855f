// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/bench/load.hh"
#include "ssd_channels/arbitration/arbiter.hh"
#include "tests/model/rig.hh"

namespace vbasim::test::arbitration_test
{

using Contender = Arbiter::Contender;

/// The IDs that a policy chooses, while the same queues always have commands.
std::vector<std::uint32_t>
choices(const char *policy, const std::vector<Contender> &contenders,
        unsigned count)
{
    const auto arbiter = Parts<Arbiter>::make("key", policy, {3, 2, 1});
    std::vector<std::uint32_t> ids(count);
    for (std::uint32_t &id : ids)
        id = contenders.at(arbiter->choose(contenders)).id;
    return ids;
}

using Ids = std::vector<std::uint32_t>;
constexpr Contender Admin{0, VBASIM_CLASS_ADMIN, 9};
constexpr Contender Low{1, VBASIM_CLASS_LOW, 8};
constexpr Contender Medium{2, VBASIM_CLASS_MEDIUM, 5};
constexpr Contender High{3, VBASIM_CLASS_HIGH, 7};
constexpr Contender OtherHigh{4, VBASIM_CLASS_HIGH, 6};
constexpr Contender Urgent{5, VBASIM_CLASS_URGENT, 6};

TEST(Arbiters, RoundRobinTreatsEveryQueueAlike)
{
    EXPECT_EQ(choices("round_robin", {Admin, Low, High, Urgent}, 6),
              (Ids{1, 3, 5, 0, 1, 3}));
}

TEST(Arbiters, OldestFirstGoesByTheTimeOfIssue)
{
    EXPECT_EQ(choices("oldest_first", {Low, Medium, High}, 1), Ids{2});
}

// NVMe 1.4, 4.13.2.
TEST(Arbiters, WeightedRoundRobinHasTwoStrictClassesAndThreeThatShare)
{
    const char *const policy = "weighted_round_robin";
    EXPECT_EQ(choices(policy, {Admin, High, Urgent}, 3), (Ids{0, 0, 0}));
    EXPECT_EQ(choices(policy, {Low, High, Urgent}, 3), (Ids{5, 5, 5}));
    EXPECT_EQ(choices(policy, {Low, Medium, High, OtherHigh}, 12),
              (Ids{3, 4, 3, 2, 2, 1, 4, 3, 4, 2, 2, 1}));
    EXPECT_EQ(choices(policy, {Low}, 3), (Ids{1, 1, 1}));
}

/// The commands that a high tenant ends for each of a low one's, while both
/// have more in flight than the drive has room for.
double
highOverLow(bool channels, const PartChoice &policy)
{
    const Config config = configWith({{"ssd.namespaces", 2},
                                      {"ssd.command_slots", 4},
                                      {"moneta.physical_tags", 4},
                                      {"ssd.high_weight", 5},
                                      {"ssd.low_weight", 2},
                                      {"ssd.arbitration", policy},
                                      {"moneta.arbitration", policy}});
    bench::Machine machine(config);
    bench::Kernel kernel(machine.addDrive(config));
    workload spec = workloadOf("randread", 4096, 1);
    spec.iodepth = 32;
    bench::Load high(
        kernel, spec,
        {.channels = channels, .priority = VBA_PRIORITY_HIGH, .tenant = 0});
    bench::Load low(
        kernel, spec,
        {.channels = channels, .priority = VBA_PRIORITY_LOW, .tenant = 1});

    const Engine::Entry entry(machine.clock.engine);
    const Task<> first = high.start({500});
    const Task<> second = low.start({500});
    const Statistics &stats = kernel.drive.ssd->statistics();
    const Statistic &completions = stats.named("ssd.completions");
    const auto endedOfTheFirst = [&](Counter count) {
        while (completions.total() < count)
            machine.clock.engine.advance();
        return stats.split(completions, Label::Tenant);
    };
    // The first tenant has a head start.
    auto before = endedOfTheFirst(100);
    auto after = endedOfTheFirst(548);
    machine.clock.finish(first);
    machine.clock.finish(second);
    return static_cast<double>(after[0] - before[0]) /
           static_cast<double>(after[1] - before[1]);
}

TEST(Arbitration, GivesTenantsTheSharesOfTheirWeightsOnBothFrontEnds)
{
    for (const bool channels : {false, true}) {
        EXPECT_NEAR(highOverLow(channels, "weighted_round_robin"), 2.5, 0.05);
        EXPECT_NEAR(highOverLow(channels, "round_robin"), 1, 0.02);
        EXPECT_NEAR(highOverLow(channels, "oldest_first"), 1, 0.04);
    }
}

TEST(Arbitration, TheDriveOffersPrioritiesOnlyIfItHeedsThem)
{
    for (const bool weighted : {false, true}) {
        Rig rig({{"ssd.arbitration",
                  weighted ? "weighted_round_robin" : "round_robin"}});
        EXPECT_EQ((rig.drive.ssd->read(VBA_NVME_CAP, 4) &
                   VBA_NVME_CAP_WEIGHTED) != 0,
                  weighted);
        vba_nvme_command get{};
        get.opcode = VBA_NVME_GET_FEATURES;
        get.dw10 = 1;
        rig.driver.admin.submit(get);
        // Weights of 8, 4 and 1, each less one (NVMe 1.4, 5.21.1.1).
        EXPECT_EQ(rig.driver.admin.wait().result, weighted ? 0x07030000U : 0);
    }
}

} // namespace vbasim::test::arbitration_test
