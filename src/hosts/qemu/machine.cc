// SPDX-License-Identifier: BSD-3-Clause

#include "hosts/qemu/machine.h"

#include <cstdlib>
#include <iostream>

#include "guest/abi/pci.h"
#include "hosts/common/control_port.hh"
#include "hosts/common/flat_memory.hh"
#include "ssd_channels/ssd.hh"

using namespace vbasim;

namespace
{

class QemuHost final : public Host, public InterruptPort
{
  public:
    QemuHost(const vbasim_host &calls, std::uint64_t rate)
        : calls(calls), rate(rate)
    {}

    Time now() const override
    {
        return static_cast<__uint128_t>(calls.now()) * Second / rate;
    }

    void setTimer(Time when) override
    {
        calls.set_timer(calls.context, when == Never
                                           ? -1
                                           : static_cast<std::int64_t>(
                                                 scaleUp(when, rate, Second)));
    }

    void stall(Time duration) const
    {
        if (duration > 0)
            calls.stall(
                static_cast<std::int64_t>(scaleUp(duration, rate, Second)));
    }

    void deliver(std::uint64_t address, std::uint32_t data) override
    {
        calls.interrupt(address, data);
    }

    const vbasim_host calls;

  private:
    std::uint64_t rate;
};

class QemuMemory final : public FlatMemory
{
  public:
    QemuMemory(Engine &engine, const MemoryConfig &config,
               const vbasim_host &calls)
        : FlatMemory(engine, config), calls(calls)
    {}

    bool isRam(PhysAddr address, std::size_t size) const override
    {
        return calls.is_ram(address, size);
    }

    void peek(PhysAddr address, void *data, std::size_t size) override
    {
        calls.access(address, data, size, false);
    }

    void poke(PhysAddr address, const void *data, std::size_t size) override
    {
        calls.access(address, const_cast<void *>(data), size, true);
    }

  private:
    const vbasim_host &calls;
};

std::string
orEmpty(const char *text)
{
    return text != nullptr ? text : "";
}

/// No exception may unwind into QEMU.
template <class Action>
auto
guarded(Action action)
{
    try {
        return action();
    } catch (const std::exception &error) {
        std::cerr << "vbasim: " << error.what() << '\n';
        std::_Exit(EXIT_FAILURE);
    }
}

} // namespace

struct vbasim_machine
{
    vbasim_machine(const vbasim_host &calls, const vbasim_options &options,
                   const Config &config)
        : host(calls, options.instruction_rate), engine(host),
          memory(engine, config.memory, host.calls),
          iommu(engine, memory, config.iommu),
          ssd(Ssd::make({engine, memory, host, iommu, options.requester_id},
                        config, orEmpty(options.image))),
          saveImage(orEmpty(options.save_image)),
          recorder(engine, options.out),
          control(engine, recorder, orEmpty(options.job),
                  [this](vba_mark mark, std::uint64_t) { marked(mark); })
    {
        recorder.watch(iommu);
        recorder.watch(*ssd);
    }

    void marked(vba_mark mark) const
    {
        if (mark == VBA_MARK_EXIT && !saveImage.empty())
            ssd->saveImage(saveImage);
        if (mark == VBA_MARK_EXIT || mark == VBA_MARK_FAILED)
            host.calls.finished();
    }

    PciFunction &operator[](vbasim_function function)
    {
        if (function == VBASIM_SSD)
            return *ssd;
        if (function == VBASIM_IOMMU)
            return iommu;
        return control;
    }

    QemuHost host;
    Engine engine;
    QemuMemory memory;
    Iommu iommu;
    std::unique_ptr<Ssd> ssd;
    std::string saveImage;
    Recorder recorder;
    ControlPort control;
};

vbasim_machine *
vbasim_create(const vbasim_host *host, const vbasim_options *options)
{
    return guarded([&] {
        Config config;
        for (std::size_t i = 0; i < options->setting_count; ++i)
            config.set(options->settings[i].key, options->settings[i].value);
        config.mediaFiles = {orEmpty(options->media_library),
                             orEmpty(options->media_config),
                             orEmpty(options->occupied)};
        return new vbasim_machine(*host, *options, config);
    });
}

void
vbasim_expire(vbasim_machine *machine)
{
    machine->engine.expire();
}

vbasim_identity
vbasim_identify(vbasim_machine *machine, vbasim_function function)
{
    const PciIdentity &identity = (*machine)[function].identity();
    return {VBA_PCI_VENDOR, identity.device, identity.classCode,
            identity.barSize,
            static_cast<std::uint8_t>(
                identity.hasCapabilities ? PciFunction::FirstCapability : 0)};
}

std::uint64_t
vbasim_read(vbasim_machine *machine, vbasim_function function,
            std::uint64_t offset, unsigned size)
{
    PciFunction &device = (*machine)[function];
    const std::uint64_t value =
        guarded([&] { return device.read(offset, size); });
    machine->host.stall(device.readLatency());
    return value;
}

void
vbasim_write(vbasim_machine *machine, vbasim_function function,
             std::uint64_t offset, unsigned size, std::uint64_t value)
{
    guarded([&] { (*machine)[function].write(offset, size, value); });
}

std::uint32_t
vbasim_read_capability(vbasim_machine *machine, vbasim_function function,
                       unsigned offset, unsigned size)
{
    return (*machine)[function].readCapability(offset, size);
}

void
vbasim_write_capability(vbasim_machine *machine, vbasim_function function,
                        unsigned offset, unsigned size, std::uint32_t value)
{
    (*machine)[function].writeCapability(offset, size, value);
}
