// SPDX-License-Identifier: BSD-3-Clause

#include "model/memory.hh"

namespace vbasim
{

Memory::Access::Access(Memory &memory, PhysAddr address, Bytes into)
    : engine(memory.engine), done(into.empty())
{
    if (!done)
        memory.port.read(address, into.data(), into.size(), *this);
}

Memory::Access::Access(Memory &memory, PhysAddr address, ConstBytes from)
    : engine(memory.engine), done(from.empty())
{
    if (!done)
        memory.port.write(address, from.data(), from.size(), *this);
}

void
Memory::Access::finish()
{
    const Engine::Entry entry(engine);
    engine.schedule(*this, engine.now());
}

void
Memory::Access::fire()
{
    done = true;
    if (waiter)
        waiter.resume();
}

} // namespace vbasim
