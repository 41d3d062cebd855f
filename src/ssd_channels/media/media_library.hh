// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <memory>
#include <string>

#include "model/config.hh"
#include "ssd_channels/media/vbasim_media.h"

namespace vbasim
{

/// A private, opened copy of a library of media.
class MediaLibrary
{
  public:
    /// Throws std::runtime_error if the library or its config is unusable.
    explicit MediaLibrary(const MediaFiles &files);
    ~MediaLibrary() { calls->close(); }
    MediaLibrary(const MediaLibrary &) = delete;
    MediaLibrary &operator=(const MediaLibrary &) = delete;

    const vbasim_media *operator->() const { return calls; }

    const vbasim_media_shape &shape() const { return described; }

    /// Sets the parameters that follow from the media.
    void applyTo(Config &config) const;

  private:
    void load(const std::string &path);

    std::unique_ptr<FILE, int (*)(FILE *)> copy;
    std::unique_ptr<void, int (*)(void *)> handle;
    const vbasim_media *calls = nullptr;
    vbasim_media_shape described{};
};

} // namespace vbasim
