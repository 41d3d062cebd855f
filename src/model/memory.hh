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

/// A host's memory port. Ranges must pass isRam().
class Memory
{
  public:
    /// Like a task, it starts when it is made, and must be awaited.
    class [[nodiscard]] Access final : private MemoryPort::Completion,
                                       private Event
    {
      public:
        struct Awaiter
        {
            Access &access;

            bool await_ready() const { return access.done; }

            void await_suspend(std::coroutine_handle<> task) const
            {
                access.waiter = task;
            }

            void await_resume() const {}
        };

        Awaiter operator co_await() { return {*this}; }

      private:
        friend class Memory;

        Access(Memory &memory, PhysAddr address, Bytes into);
        Access(Memory &memory, PhysAddr address, ConstBytes from);

        void finish() override;
        void fire() override;

        Engine &engine;
        bool done;
        std::coroutine_handle<> waiter;
    };

    Memory(Engine &engine, MemoryPort &port) : engine(engine), port(port) {}

    bool isRam(PhysAddr address, std::size_t size) const
    {
        return address <= address + size && port.isRam(address, size);
    }

    Access read(PhysAddr address, Bytes data)
    {
        return {*this, address, data};
    }

    Access write(PhysAddr address, ConstBytes data)
    {
        return {*this, address, data};
    }

    void peek(PhysAddr address, Bytes data)
    {
        port.peek(address, data.data(), data.size());
    }

  private:
    Engine &engine;
    MemoryPort &port;
};

} // namespace vbasim
