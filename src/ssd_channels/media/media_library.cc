// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/media_library.hh"

#include <dlfcn.h>
#include <sys/mman.h>

#include <fstream>
#include <stdexcept>

#include "model/units.hh"

namespace vbasim
{

MediaLibrary::MediaLibrary(const MediaFiles &files)
    : copy(fdopen(memfd_create("vbasim-media", MFD_CLOEXEC), "r"), fclose),
      handle(nullptr, dlclose)
{
    load(files.library);
    if (const char *error = calls->open(files.config.c_str(), &described))
        throw std::runtime_error(error);
}

// The loader would give two drives the same globals if they named one file.
void
MediaLibrary::load(const std::string &path)
{
    const auto refusal = [&](const std::string &cause) {
        return std::runtime_error("media library " + path + ": " + cause);
    };
    if (!copy)
        throw refusal("there is no memory for a copy");
    const std::string name =
        "/proc/self/fd/" + std::to_string(fileno(copy.get()));
    const std::ifstream original(path, std::ios::binary);
    if (!(std::ofstream(name, std::ios::binary) << original.rdbuf()).flush())
        throw refusal("it cannot be read, or is empty");

    // One that cannot be unloaded must not be taken for a later copy.
    if (void *const earlier = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
        dlclose(earlier);
        throw refusal("an earlier library could not be unloaded");
    }
    handle.reset(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!handle) {
        const std::string cause = dlerror();
        throw refusal(cause.starts_with(name) ? cause.substr(name.size() + 2)
                                              : cause);
    }
    const auto entry = reinterpret_cast<decltype(&vbasim_media_entry)>(
        dlsym(handle.get(), "vbasim_media_entry"));
    if (entry == nullptr)
        throw refusal("it does not export vbasim_media_entry");
    calls = entry();
    if (calls->version != VBASIM_MEDIA_VERSION) {
        throw refusal("it has version " + std::to_string(calls->version) +
                      " of the interface, not " +
                      std::to_string(VBASIM_MEDIA_VERSION));
    }
}

void
MediaLibrary::applyTo(Config &config) const
{
    config.set("ssd.capacity", described.capacity / PageSize * PageSize);
    config.set("ssd.block_size", described.block_size);
    config.set("ssd.write_cache", described.write_cache ? 1 : 0);
}

} // namespace vbasim
