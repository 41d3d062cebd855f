// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// All the C++ that differs between gem5's releases. The Python is in
// vbasim_parameters/gem5_release.py.

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "dev/pci/device.hh"
#include "sim/probe/probe.hh"

namespace gem5::vba_release
{

/// A PCI device with a header of type 0, which v25.0 made a class of its own.
#if __has_include("params/PciEndpoint.hh")
class Function : public PciEndpoint
{
  protected:
    using PciEndpoint::PciEndpoint;
    auto &header() { return config(); }
};
#else
class Function : public PciDevice
{
  protected:
    using PciDevice::PciDevice;
    auto &header() { return config; }
};
#endif

/// Gives accesses to a BAR to readDevice() and writeDevice(), as gem5 itself
/// does from v25.1.
class Endpoint : public Function
{
  protected:
    using Function::Function;

#if !__has_include("dev/pci/upstream.hh")
    virtual Tick readDevice(PacketPtr packet) = 0;
    virtual Tick writeDevice(PacketPtr packet) = 0;

    Tick read(PacketPtr packet) final
    {
        return readDevice(packet);
    }
    Tick write(PacketPtr packet) final
    {
        return writeDevice(packet);
    }
#endif
};

template <class Argument>
struct Listener final : ProbeListenerArgBase<Argument>
{
    using ProbeListenerArgBase<Argument>::ProbeListenerArgBase;
    void notify(const Argument &argument) override { action(argument); }

    std::function<void(const Argument &)> action;
};

/// Calls `action` at each notice of a probe point, while the result lives.
/// From v25.0 the manager makes the listener.
template <class Argument, class Manager>
std::shared_ptr<ProbeListener>
listen(Manager &manager, const std::string &point,
       std::function<void(const Argument &)> action)
{
    std::shared_ptr<Listener<Argument>> listener;
    if constexpr (std::is_constructible_v<Listener<Argument>, std::string>)
        listener = manager.template connect<Listener<Argument>>(point);
    else
        listener = std::make_shared<Listener<Argument>>(&manager, point);
    listener->action = std::move(action);
    return listener;
}

} // namespace gem5::vba_release
