// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/common/flat_memory.hh"

#include <algorithm>

#include "model/waiting.hh"

namespace vbasim
{

void
FlatMemory::read(PhysAddr address, void *data, std::size_t size,
                 Completion &done)
{
    tasks.spawn(access([=, this] { peek(address, data, size); }, done));
}

void
FlatMemory::write(PhysAddr address, const void *data, std::size_t size,
                  Completion &done)
{
    tasks.spawn(access([=, this] { poke(address, data, size); }, done));
}

Task<>
FlatMemory::access(std::function<void()> move, Completion &done)
{
    // An access may not finish within the call that starts it.
    co_await delay(engine, std::max<Time>(latency, 1));
    move();
    done.finish();
}

} // namespace vbasim
