// SPDX-License-Identifier: BSD-3-Clause
// The division of requests' time among the layers of software.

#include "tests/model/rig.hh"

#include <random>

#include "hosts/common/software_meter.hh"

namespace vbasim::test::software_meter_test
{

struct Meter : testing::Test
{
    Counter of(const std::string &layer) const
    {
        return stats.value("software." + layer + "_ps");
    }

    void readClock(unsigned core, Time when)
    {
        meter.ran(core, Code::Program, when);
        meter.readClock(core);
    }

    bench::Machine machine{Config{}};
    Statistics stats{machine.clock.engine.accounts};
    SoftwareMeter meter{machine.clock.engine, stats};
};

TEST_F(Meter, LeavesOutTheDrivesTimeAndTheTimeBetweenRequests)
{
    readClock(0, 100);
    readClock(0, 200);
    meter.ran(0, Code::Program, 210);
    meter.ran(0, Code::FileSystem, 300);
    meter.ran(0, Code::Driver, 350);
    meter.commandEnded(0, 340, 900, Account::Nobody);
    meter.ran(0, Code::Interrupt, 960);
    readClock(0, 965);
    readClock(0, 2000);
    EXPECT_EQ(of("program"), 15);
    EXPECT_EQ(of("file_system"), 90);
    EXPECT_EQ(of("driver"), 40);
    EXPECT_EQ(of("interrupt"), 60);
}

TEST_F(Meter, GivesAHelpersTimeToItsCaller)
{
    meter.ran(0, Code::Shim, 10);
    meter.ran(0, Code::UserHelper, 30);
    // The shim's own readings of the clock end no request.
    meter.readClock(0);
    meter.ran(0, Code::BlockLayer, 31);
    meter.ran(0, Code::KernelHelper, 40);
    meter.ran(0, Code::UserHelper, 45);
    meter.commandEnded(0, 45, 50, Account::Nobody);
    readClock(0, 50);
    EXPECT_EQ(of("shim"), 35);
    EXPECT_EQ(of("block_layer"), 10);
    EXPECT_EQ(of("program"), 0);
}

TEST_F(Meter, AgreesWithCountingEachPicosecondOfSeveralCores)
{
    constexpr Time Length = 200;
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::array<Counter, 2> expected{};
    for (Time start = 0; start < 300 * Length; start += Length) {
        for (unsigned core = 0; core < 3; ++core) {
            std::vector<bool> inDrive(Length);
            const unsigned commands = random() % 4;
            for (unsigned i = 0; i < commands; ++i) {
                const Time begin = random() % Length;
                const Time end = begin + random() % (Length - begin);
                meter.commandEnded(core, start + begin, start + end,
                                   Account::Nobody);
                for (Time each = begin; each < end; ++each)
                    inDrive[each] = true;
            }
            bool isDriver = false;
            for (Time each = 0; each < Length; ++each) {
                isDriver = isDriver != (random() % 10 == 0);
                meter.ran(core, isDriver ? Code::Driver : Code::Shim,
                          start + each + 1);
                if (commands > 0 && !inDrive[each])
                    ++expected.at(isDriver ? 1 : 0);
            }
            readClock(core, start + Length);
        }
    }
    EXPECT_EQ(of("shim"), expected[0]);
    EXPECT_EQ(of("driver"), expected[1]);
}

} // namespace vbasim::test::software_meter_test
