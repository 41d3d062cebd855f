// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <functional>

#include "model/config.hh"
#include "model/task.hh"

namespace vbasim
{

/// Memory for a host that times none: every access takes memory.latency, and
/// the bytes move at its end. The host supplies isRam(), peek() and poke().
class FlatMemory : public MemoryPort
{
  public:
    FlatMemory(Engine &engine, const MemoryConfig &config)
        : engine(engine), latency(config.latency), tasks(engine)
    {}

    void read(PhysAddr address, void *data, std::size_t size,
              Completion &done) final;
    void write(PhysAddr address, const void *data, std::size_t size,
               Completion &done) final;

    virtual void poke(PhysAddr address, const void *data,
                      std::size_t size) = 0;

  private:
    Task<> access(std::function<void()> move, Completion &done);

    Engine &engine;
    Time latency;
    TaskGroup tasks;
};

} // namespace vbasim
