// SPDX-License-Identifier: BSD-3-Clause

// The order of events, on which every figure's last digit rests.

#include <algorithm>
#include <memory>
#include <random>

#include <gtest/gtest.h>

#include "hosts/bench/machine.hh"

namespace vbasim::test::engine_test
{

struct Numbered final : Event
{
    Numbered(std::vector<int> &fired, int number)
        : fired(fired), number(number)
    {}

    void fire() override { fired.push_back(number); }

    std::vector<int> &fired;
    int number;
};

TEST(Engine, RunsEventsByTimeThenInOrderDespiteMovesAndCancels)
{
    constexpr int Count = 50;
    std::mt19937 random(1);
    bench::Clock clock;
    std::vector<int> fired;
    std::vector<std::unique_ptr<Numbered>> events(Count);
    std::vector<std::pair<Time, int>> pending;
    {
        const Engine::Entry entry(clock.engine);
        for (int step = 0; step < 10 * Count; ++step) {
            const int number = random() % Count;
            std::erase_if(pending,
                          [&](auto each) { return each.second == number; });
            if (!events[number] || random() % 3 == 0)
                events[number] = std::make_unique<Numbered>(fired, number);
            if (const Time when = random() % 5; when > 0) {
                clock.engine.schedule(*events[number], when);
                pending.emplace_back(when, number);
            } else {
                events[number].reset();
            }
        }
    }
    clock.runUntilIdle();

    std::stable_sort(pending.begin(), pending.end(),
                     [](auto a, auto b) { return a.first < b.first; });
    ASSERT_EQ(fired.size(), pending.size());
    ASSERT_GT(fired.size(), Count / 2);
    for (std::size_t i = 0; i < fired.size(); ++i)
        EXPECT_EQ(fired[i], pending[i].second);
}

} // namespace vbasim::test::engine_test
