// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <functional>
#include <stdexcept>
#include <vector>

#include "hosts/bench/ram.hh"
#include "ssd_channels/ssd.hh"

namespace vbasim::bench
{

/// Time that passes only when it is told to.
class Clock final : public Host
{
  public:
    Clock() : engine(*this) {}

    Time now() const override { return time; }

    void setTimer(Time when) override { timer = when; }

    /// Advances to the next event. Returns false if there is none.
    bool step();

    void runUntilIdle()
    {
        while (step()) {
        }
    }

    void runUntil(Time when);

    /// Runs until a task has ended. Throws if it never can.
    template <class T>
    T finish(const Task<T> &task)
    {
        const auto awaiter = task.operator co_await();
        const Engine::Entry entry(engine);
        while (!awaiter.await_ready()) {
            if (!engine.advance())
                throw std::runtime_error("the drive lost a request");
            time = engine.now();
        }
        return awaiter.task.promise().take();
    }

    Engine engine;

  private:
    Time time = 0;
    Time timer = Never;
};

struct Interrupt
{
    std::uint64_t address;
    std::uint32_t data;
    Time when;
};

/// An IOMMU and a drive, with no CPU.
class Machine final : private InterruptPort
{
  public:
    static constexpr std::uint16_t RequesterId = 0x30;

    explicit Machine(const Config &config, const std::string &image = "");

    const Config config;
    Clock clock;
    Ram ram;
    Iommu iommu;
    std::unique_ptr<Ssd> ssd;
    std::vector<Interrupt> interrupts;
    /// If set, it gets them in place of the list.
    std::function<void()> interruptHandler;

  private:
    void deliver(std::uint64_t address, std::uint32_t data) override
    {
        if (interruptHandler)
            interruptHandler();
        else
            interrupts.push_back({address, data, clock.engine.now()});
    }
};

} // namespace vbasim::bench
