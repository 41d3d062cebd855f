// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstddef>
#include <span>

#include "model/task.hh"

namespace vbasim
{

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

template <class T>
Bytes
bytesOf(T &object)
{
    return std::as_writable_bytes(std::span(&object, 1));
}

/// A host's memory port, as tasks. Ranges must pass isRam().
class Memory
{
  public:
    Memory(Engine &engine, MemoryPort &port) : engine(engine), port(port) {}

    bool isRam(PhysAddr address, std::size_t size) const
    {
        return address + size >= address && port.isRam(address, size);
    }

    Task<> read(PhysAddr address, Bytes data);
    Task<> write(PhysAddr address, ConstBytes data);

    void peek(PhysAddr address, Bytes data)
    {
        port.peek(address, data.data(), data.size());
    }

  private:
    Engine &engine;
    MemoryPort &port;
};

} // namespace vbasim
