// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "model/config.hh"
#include "model/task.hh"

namespace vbasim
{

/// Memory for a host that times none: every access takes memory.latency, and
/// the bytes move at its end. The host supplies isRam(), peek() and poke().
class FlatMemory : public MemoryPort
{
  public:
    FlatMemory(Engine &engine, const MemoryConfig &config);
    ~FlatMemory() override;

    void read(PhysAddr address, void *data, std::size_t size,
              Completion &done) final;
    void write(PhysAddr address, const void *data, std::size_t size,
               Completion &done) final;

    virtual void poke(PhysAddr address, const void *data,
                      std::size_t size) = 0;

  private:
    struct Link : ListHook
    {
    };
    class Access;

    Engine &engine;
    Time latency;
    List<Link> underWay;
};

} // namespace vbasim
