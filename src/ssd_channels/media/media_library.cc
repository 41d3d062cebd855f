// SPDX-License-Identifier: BSD-3-Clause

#include "ssd_channels/media/media_library.hh"

#include <stdexcept>

#include "model/units.hh"

namespace vbasim
{

MediaLibrary::MediaLibrary(const std::string &path, const std::string &config)
    : library("media", path), calls(&library.calls<vbasim_media>(
                                  "vbasim_media_entry", VBASIM_MEDIA_VERSION))
{
    if (const char *error = calls->open(config.c_str(), &described))
        throw std::runtime_error(error);
    if ((described.save == nullptr) != (described.restore == nullptr))
        throw library.error("it must give both save and restore, or neither");
}

void
MediaLibrary::applyTo(Config &config) const
{
    config.set("ssd.capacity", described.capacity / PageSize * PageSize);
    config.set("ssd.block_size", described.block_size);
    config.set("ssd.write_cache", described.write_cache ? 1 : 0);
}

} // namespace vbasim
