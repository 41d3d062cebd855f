// SPDX-License-Identifier: BSD-3-Clause
// Shared results, background work and the recycler.

#include "tests/model/rig.hh"

#include <thread>

namespace vbasim::test::tasks_test
{

using Log = std::vector<std::string>;

Task<>
listen(Engine &engine, SharedResult<std::string> &result, Log &log,
       std::string name)
{
    const std::string value = co_await result.wait();
    log.push_back(name + value + std::to_string(engine.now()));
}

TEST(SharedResult, ReachesEveryWaiterInOrderAndOutlivesItsOwner)
{
    bench::Clock clock;
    Log log;
    TaskGroup tasks(clock.engine);
    auto result = std::make_unique<SharedResult<std::string>>(clock.engine);
    for (const char *name : {"a", "b", "c"})
        tasks.spawn(listen(clock.engine, *result, log, name));
    clock.runUntil(70);
    EXPECT_TRUE(log.empty());
    {
        const Engine::Entry entry(clock.engine);
        result->set(" heard it at ");
        tasks.spawn(listen(clock.engine, *result, log, "late"));
        result.reset();
    }
    EXPECT_EQ(log, (Log{"late heard it at 70", "a heard it at 70",
                        "b heard it at 70", "c heard it at 70"}));
    EXPECT_TRUE(clock.engine.idle());
}

Task<>
tick(Engine &engine, unsigned &ticks, unsigned last)
{
    for (; ticks < last; ++ticks)
        co_await delay(engine, 10);
}

TEST(BackgroundWork, GoesOnWhileTheEngineIsIdle)
{
    bench::Clock clock;
    unsigned endless = 0;
    unsigned finite = 0;
    TaskGroup background(clock.engine, TaskGroup::Role::Background);
    TaskGroup foreground(clock.engine);
    {
        const Engine::Entry entry(clock.engine);
        background.spawn(tick(clock.engine, endless, UINT32_MAX));
        EXPECT_TRUE(clock.engine.idle());
        foreground.spawn(tick(clock.engine, finite, 3));
    }
    clock.runUntil(29);
    EXPECT_FALSE(clock.engine.idle());
    clock.runUntil(100);
    EXPECT_TRUE(clock.engine.idle());
    EXPECT_EQ(endless, 10U);
}

Task<>
after(Engine &engine, Time duration, Log &log, std::string name,
      Signal *toWake)
{
    co_await delay(engine, duration);
    log.push_back(name);
    if (toWake != nullptr)
        toWake->wakeAll();
}

Task<>
once(Signal &signal, Log &log)
{
    co_await signal.wait();
    log.emplace_back("woken");
}

TEST(Engine, RunsAWakeUpAfterTheEarlierEventsOfItsInstant)
{
    bench::Clock clock;
    Log log;
    Signal signal(clock.engine);
    TaskGroup tasks(clock.engine);
    {
        const Engine::Entry entry(clock.engine);
        tasks.spawn(once(signal, log));
        tasks.spawn(after(clock.engine, 6, log, "later", nullptr));
        tasks.spawn(after(clock.engine, 5, log, "waker", &signal));
        tasks.spawn(after(clock.engine, 5, log, "earlier", nullptr));
    }
    clock.runUntilIdle();
    EXPECT_EQ(log, (Log{"waker", "earlier", "woken", "later"}));
}

#ifndef __SANITIZE_ADDRESS__
TEST(Recycler, ReturnsABlockOnlyToTheEngineThatFreedIt)
{
    const auto borrow = [](bench::Clock &clock) {
        const Engine::Entry entry(clock.engine);
        void *const block = Recycler::take(100);
        const auto address = reinterpret_cast<std::uintptr_t>(block);
        Recycler::give(block, 100);
        return address;
    };
    bench::Clock first;
    bench::Clock second;
    const std::uintptr_t kept = borrow(first);
    EXPECT_NE(borrow(second), kept);
    EXPECT_EQ(borrow(first), kept);
}
#endif

TEST(Recycler, LetsMachinesRunOnSeveralThreads)
{
    const auto run = [](Time &end) {
        Rig rig;
        for (unsigned i = 0; i < 1000; ++i)
            rig.user.execute(
                rig.onVbas(VBA_NVME_READ, Rig::File + i * PageSize));
        end = rig.machine.clock.now();
    };
    std::array<Time, 3> ends{};
    run(ends[0]);
    std::thread other(run, std::ref(ends[1]));
    run(ends[2]);
    other.join();
    EXPECT_EQ(ends[1], ends[0]);
    EXPECT_EQ(ends[2], ends[0]);
}

} // namespace vbasim::test::tasks_test
