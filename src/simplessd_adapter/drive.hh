// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <deque>
#include <memory>
#include <sstream>

#include "simplessd_adapter/counts.hh"
#include "simplessd_adapter/events.hh"
#include "simplessd_adapter/mapping.hh"

namespace vbasim::simplessd
{

/// SimpleSSD from its HIL down, with the calls of vbasim_media.h. There can be
/// only one. Failures throw.
class Drive
{
  public:
    explicit Drive(const std::string &configPath);
    ~Drive();
    Drive(const Drive &) = delete;
    Drive &operator=(const Drive &) = delete;

    vbasim_media_shape shape() const;
    void occupy(std::uint64_t offset, std::uint64_t length);
    void submit(std::uint64_t now, const vbasim_media_request &request);
    vbasim_media_progress poll(std::uint64_t now);

    void count(std::uint64_t *values) const { counts->read(values); }

  private:
    void takeNotes();
    SimpleSSD::LPNRange pagesOf(const vbasim_media_request &request) const;

    Events events;
    SimpleSSD::ConfigReader settings;
    std::stringstream warnings;
    std::string notes;
    std::unique_ptr<SimpleSSD::HIL::HIL> hil;
    Mapping *mapping = nullptr;
    std::unique_ptr<Counts> counts;
    std::uint64_t pageCount = 0;
    std::uint32_t pageSize = 0;
    std::uint64_t superpageSize = 0;
    std::deque<std::uint64_t> finished;
};

} // namespace vbasim::simplessd
