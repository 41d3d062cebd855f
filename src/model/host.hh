// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "model/address.hh"

// All that the models need from a simulator. A host calls the library from
// one thread at a time.

namespace vbasim
{

enum class Topic
{
    Walk,
    Ats,
    Command,
    Permission,
};

class Host
{
  public:
    virtual ~Host() = default;

    virtual Time now() const = 0;

    /// Call Engine::expire() at or just after `when`, in place of any earlier
    /// request. Never cancels the timer.
    virtual void setTimer(Time when) = 0;

    /// No work is left but background work: see Engine::idle().
    virtual void becameIdle() {}

    /// Reports that the run cannot go on, and ends the process.
    virtual void fail(const char *cause) const
    {
        std::fprintf(stderr, "vbasim: %s\n", cause);
        std::_Exit(EXIT_FAILURE);
    }

    virtual bool tracing(Topic) const { return false; }

    virtual void trace(Topic, const std::string &) {}
};

/// One device's way to guest memory, coherent with the CPUs' caches.
class MemoryPort
{
  public:
    class Completion
    {
      public:
        /// To be called once, but not from within read() or write().
        virtual void finish() = 0;

      protected:
        ~Completion() = default;
    };

    virtual ~MemoryPort() = default;

    /// The other methods are called only on ranges that pass this test.
    virtual bool isRam(PhysAddr address, std::size_t size) const = 0;

    virtual void read(PhysAddr address, void *data, std::size_t size,
                      Completion &done) = 0;
    virtual void write(PhysAddr address, const void *data, std::size_t size,
                       Completion &done) = 0;

    /// A read that takes no time and disturbs no cache.
    virtual void peek(PhysAddr address, void *data, std::size_t size) = 0;
};

class InterruptPort
{
  public:
    virtual ~InterruptPort() = default;

    /// Deliver a message-signalled interrupt. The guest chose both values.
    virtual void deliver(std::uint64_t address, std::uint32_t data) = 0;
};

} // namespace vbasim
