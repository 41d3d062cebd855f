// SPDX-License-Identifier: BSD-3-Clause

// The adapter's face: the calls of vbasim_media.h, which no failure gets past.

#include <array>
#include <cstdarg>
#include <cstdio>
#include <stdexcept>

#include "simplessd_adapter/drive.hh"

using vbasim::simplessd::Drive;

namespace
{

std::unique_ptr<Drive> drive;
std::string configPath;
std::string failure;

struct Hint
{
    const char *symptom;
    const char *cause;
};

constexpr std::array<Hint, 4> Hints{{
    {"GC triggered while in init",
     "[ftl] FillRatio, InvalidPageRatio and the disk image together leave "
     "fewer free blocks than GCThreshold"},
    {"No free block left",
     "the drive has run out of blocks: raise [ftl] GCThreshold, "
     "OverProvisioningRatio or EraseThreshold, or [pal] Block"},
    {"page allocation", "[pal] PageAllocation must order C, W, D and P"},
    {"bad_alloc", "the drive is too large for this machine's memory"},
}};

template <class Action>
const char *
guarded(Action action)
{
    try {
        action();
        return nullptr;
    } catch (const std::exception &error) {
        std::string cause = error.what();
        for (const Hint &hint : Hints) {
            if (cause.find(hint.symptom) != std::string::npos)
                cause = hint.cause;
        }
        failure = "SimpleSSD with " + configPath + ": " + cause;
        return failure.c_str();
    }
}

const char *
openDrive(const char *config, vbasim_media_shape *shape)
{
    if (*config == '\0')
        return "SimpleSSD needs a .cfg file, and none was named";
    configPath = config;
    return guarded([&] {
        drive = std::make_unique<Drive>(configPath);
        *shape = drive->shape();
    });
}

constexpr vbasim_media Calls{
    VBASIM_MEDIA_VERSION,
    openDrive,
    [](std::uint64_t offset, std::uint64_t length) {
        return guarded([&] { drive->occupy(offset, length); });
    },
    [](std::uint64_t now, const vbasim_media_request *request) {
        return guarded([&] { drive->submit(now, *request); });
    },
    [](std::uint64_t now, vbasim_media_progress *progress) {
        return guarded([&] { *progress = drive->poll(now); });
    },
    [](std::uint64_t *values) { drive->count(values); },
    [] { drive.reset(); }};

} // namespace

const vbasim_media *
vbasim_media_entry()
{
    return &Calls;
}

/// The linker sends SimpleSSD's panic() here, which would abort the process.
[[noreturn, gnu::format(printf, 1, 2)]] void
throwPanic(const char *format, ...) asm("__wrap__ZN9SimpleSSD5panicEPKcz");

void
throwPanic(const char *format, ...)
{
    std::array<char, 512> text{};
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    throw std::runtime_error(text.data());
}
