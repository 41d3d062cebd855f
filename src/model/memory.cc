// SPDX-License-Identifier: BSD-3-Clause

#include "model/memory.hh"

#include "model/waiting.hh"

namespace vbasim
{
namespace
{

class Access final : public MemoryPort::Completion
{
  public:
    explicit Access(Engine &engine) : finished(engine), engine(engine) {}

    void finish() override
    {
        const Engine::Entry entry(engine);
        finished.wakeOne();
    }

    Signal finished;

  private:
    Engine &engine;
};

} // namespace

Task<>
Memory::read(PhysAddr address, Bytes data)
{
    if (data.empty())
        co_return;
    Access access(engine);
    port.read(address, data.data(), data.size(), access);
    co_await access.finished.wait();
}

Task<>
Memory::write(PhysAddr address, ConstBytes data)
{
    if (data.empty())
        co_return;
    Access access(engine);
    port.write(address, data.data(), data.size(), access);
    co_await access.finished.wait();
}

} // namespace vbasim
