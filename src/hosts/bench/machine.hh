// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <functional>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "hosts/common/flat_memory.hh"
#include "model/waiting.hh"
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
        {
            const Engine::Entry setsTheTimer(engine);
        }
        while (!awaiter.await_ready()) {
            if (!step())
                throw std::runtime_error("the drive lost a request");
        }
        return awaiter.task.promise().take();
    }

    Engine engine;

  private:
    Time time = 0;
    Time timer = Never;
};

/// Sparse RAM that starts as zeros.
class Ram final : public FlatMemory
{
  public:
    static constexpr PhysAddr Size = PhysAddr{1} << 40;

    Ram(Engine &engine, const MemoryConfig &config)
        : FlatMemory(engine, config), engine(engine)
    {}

    bool isRam(PhysAddr address, std::size_t size) const override
    {
        return address + size <= Size;
    }

    void peek(PhysAddr address, void *data, std::size_t size) override;
    void poke(PhysAddr address, const void *data, std::size_t size) override;

    /// Await it to wait until the page under an address is next written.
    Signal::Wait written(PhysAddr address)
    {
        return watched.try_emplace(address / PageSize, engine)
            .first->second.wait();
    }

    /// Returns whole, adjacent pages.
    PhysAddr allocate(std::uint64_t bytes);

    template <class T>
    T load(PhysAddr address)
    {
        T value;
        peek(address, &value, sizeof value);
        return value;
    }

    template <class T>
    void store(PhysAddr address, const T &value)
    {
        poke(address, &value, sizeof value);
    }

  private:
    std::unordered_map<std::uint64_t, std::array<std::byte, PageSize>> pages;
    Engine &engine;
    std::unordered_map<std::uint64_t, Signal> watched;
    PhysAddr nextFree = PageSize;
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
