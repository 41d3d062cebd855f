// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "dev/dma_device.hh"
#include "model/host.hh"
#include "sim/system.hh"

namespace gem5
{

/// The library's memory port, over a device's DMA port.
class VbaDmaMemory final : public vbasim::MemoryPort
{
  public:
    explicit VbaDmaMemory(DmaPort &port) : port(port) {}

    bool isRam(vbasim::PhysAddr address, std::size_t size) const override
    {
        return port.sys->isMemAddr(address.raw()) &&
               port.sys->isMemAddr(address.raw() + size - 1);
    }

    void read(vbasim::PhysAddr address, void *data, std::size_t size,
              Completion &done) override
    {
        start(MemCmd::ReadReq, address, data, size, done);
    }

    void write(vbasim::PhysAddr address, const void *data, std::size_t size,
               Completion &done) override
    {
        start(MemCmd::WriteReq, address, const_cast<void *>(data), size, done);
    }

    void peek(vbasim::PhysAddr address, void *data, std::size_t size) override
    {
        PortProxy(port, port.sys->cacheLineSize())
            .readBlob(address.raw(), data, size);
    }

  private:
    void start(MemCmd::Command command, vbasim::PhysAddr address, void *data,
               std::size_t size, Completion &done)
    {
        auto *const event = new EventFunctionWrapper(
            [&done] { done.finish(); }, "vbasim.dma", true);
        port.dmaAction(command, address.raw(), static_cast<int>(size), event,
                       static_cast<std::uint8_t *>(data), 0);
    }

    DmaPort &port;
};

} // namespace gem5
