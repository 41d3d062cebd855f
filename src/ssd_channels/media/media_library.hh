// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <string>

#include "model/config.hh"
#include "model/part_library.hh"
#include "ssd_channels/media/vbasim_media.h"

namespace vbasim
{

/// A library of media that has been opened with its config.
class MediaLibrary
{
  public:
    /// Throws std::runtime_error if the library or its config is unusable.
    MediaLibrary(const std::string &path, const std::string &config);
    ~MediaLibrary() { calls->close(); }
    MediaLibrary(const MediaLibrary &) = delete;
    MediaLibrary &operator=(const MediaLibrary &) = delete;

    const vbasim_media *operator->() const { return calls; }

    const vbasim_media_shape &shape() const { return described; }

    std::size_t digest() const { return library.digest(); }

    /// Sets the parameters that follow from the media.
    void applyTo(Config &config) const;

  private:
    const PartLibrary library;
    const vbasim_media *const calls;
    vbasim_media_shape described{};
};

} // namespace vbasim
