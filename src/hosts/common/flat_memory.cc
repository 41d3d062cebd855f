// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/common/flat_memory.hh"

#include <algorithm>

namespace vbasim
{

/// Frees itself as it ends.
class FlatMemory::Access final : public Event, public Link, public Recycled
{
  public:
    Access(FlatMemory &memory, PhysAddr address, void *into, const void *from,
           std::size_t size, Completion &done)
        : memory(memory), address(address), into(into), from(from), size(size),
          done(done)
    {
        memory.underWay.push_back(*this);
        memory.engine.schedule(*this, memory.engine.now() + memory.latency);
    }

    void fire() override
    {
        if (into != nullptr)
            memory.peek(address, into, size);
        else
            memory.poke(address, from, size);
        done.finish();
        delete this;
    }

  private:
    FlatMemory &memory;
    PhysAddr address;
    void *into;
    const void *from;
    std::size_t size;
    Completion &done;
};

// An access may not finish within the call that starts it.
FlatMemory::FlatMemory(Engine &engine, const MemoryConfig &config)
    : engine(engine), latency(std::max<Time>(config.latency, 1))
{}

FlatMemory::~FlatMemory()
{
    while (!underWay.empty())
        delete static_cast<Access *>(&underWay.front());
}

void
FlatMemory::read(PhysAddr address, void *data, std::size_t size,
                 Completion &done)
{
    new Access(*this, address, data, nullptr, size, done);
}

void
FlatMemory::write(PhysAddr address, const void *data, std::size_t size,
                  Completion &done)
{
    new Access(*this, address, nullptr, data, size, done);
}

} // namespace vbasim
