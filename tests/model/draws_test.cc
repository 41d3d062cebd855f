// SPDX-License-Identifier: BSD-3-Clause

// The load generator's random draws, against their distributions.

#include <set>

#include "guest/abi/arrivals.h"
#include "tests/model/rig.hh"

namespace vbasim::test::draws_test
{

constexpr int Draws = 100'000;

/// Four standard deviations of a share of the draws.
double
slack(double share)
{
    return 4 * std::sqrt(share * (1 - share) / Draws);
}

TEST(Zipf, EachRankComesUpAsTheLawSays)
{
    constexpr std::uint64_t Count = 50;
    for (const double theta : {0.01, 0.5, 0.99, 1.0, 1.5, 10.0}) {
        const zipf law = zipf_start(theta, Count);
        std::uint64_t state = 1;
        std::array<int, Count + 1> seen{};
        for (int i = 0; i < Draws; ++i)
            ++seen.at(zipf_rank(&law, &state));
        double sum = 0;
        for (std::uint64_t rank = 1; rank <= Count; ++rank)
            sum += std::pow(rank, -theta);
        EXPECT_EQ(seen[0], 0);
        for (std::uint64_t rank = 1; rank <= Count; ++rank) {
            const double share = std::pow(rank, -theta) / sum;
            EXPECT_NEAR(1.0 * seen.at(rank) / Draws, share,
                        slack(share) + 2.0 / Draws)
                << "theta " << theta << ", rank " << rank;
        }
    }
}

TEST(Zipf, ReachesEveryItem)
{
    for (const std::uint64_t count : {1, 2, 6, 30, 64}) {
        const zipf law = zipf_start(0.5, count);
        std::uint64_t state = 1;
        std::set<std::uint64_t> items;
        for (int i = 0; i < 5000; ++i)
            items.insert(zipf_item(&law, &state));
        EXPECT_EQ(items.size(), count);
        EXPECT_EQ(*items.rbegin(), count - 1);
    }
}

TEST(Arrivals, PoissonGapsAreExponentialWithOrWithoutACount)
{
    workload spec = workloadOf("randread", 4096, 1);
    spec.rate = 1'000'000;
    spec.poisson = 1;
    for (const int count : {0, Draws}) {
        struct arrivals process = arrivals_of(&spec, 0);
        arrivals_begin(&process, &spec, 0, count);
        double time = 0;
        int longer = 0;
        for (int i = 0; i < Draws; ++i) {
            const double next = arrivals_next(&process);
            longer += next - std::exchange(time, next) > 2000 ? 1 : 0;
        }
        EXPECT_NEAR(1.0 * longer / Draws, std::exp(-2), slack(std::exp(-2)));
        EXPECT_NEAR(time / Draws, 1000, count != 0 ? 0.1 : 13);
    }
}

TEST(Arrivals, AtFixedGapsTheJobsTakeTurns)
{
    workload spec = workloadOf("randread", 4096, 4);
    spec.rate = 1'000'000;
    std::set<double> times;
    for (std::uint64_t job = 0; job < spec.jobs; ++job) {
        struct arrivals process = arrivals_of(&spec, job);
        arrivals_begin(&process, &spec, job, 3);
        for (int i = 0; i < 3; ++i)
            times.insert(arrivals_next(&process));
    }
    ASSERT_EQ(times.size(), 12U);
    EXPECT_GT(*times.begin(), 0);
    for (auto each = times.begin(); std::next(each) != times.end(); ++each)
        EXPECT_NEAR(*std::next(each) - *each, 250, 1e-6);
}

} // namespace vbasim::test::draws_test
