// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <string>
#include <vector>

#include "mem/mem_delay.hh"
#include "params/VbaFootprint.hh"
#include "params/VbaFootprintTap.hh"
#include "sim/system.hh"

namespace gem5
{

/// The lines of memory that the cores have used, by their last use. A
/// checkpoint keeps no cache. Using those lines again, in the same order,
/// fills classic caches of any size as the run before the checkpoint would
/// have (Barr and others, "Accelerating Multiprocessor Simulation with a
/// Memory Timestamp Record", ISPASS 2005).
class VbaFootprint : public SimObject
{
  public:
    explicit VbaFootprint(const VbaFootprintParams &params)
        : SimObject(params), system(*params.system),
          requestor(system.getRequestorId(this))
    {}

    void note(PacketPtr packet);
    void save(const std::string &path) const;
    /// Takes no simulated time. The cores must be atomic ones.
    void replay(const std::string &path);

  private:
    enum Kind : std::uint64_t
    {
        Read,
        Written,
        Fetched,
    };

    struct Use
    {
        /// Its place in time, and in a file its line. 0 means never.
        std::uint64_t number : 48;
        std::uint64_t core : 14;
        Kind kind : 2;
    };

    void repeat(const Use &use);

    System &system;
    const RequestorID requestor;
    std::vector<Use> byLine;
    std::uint64_t uses = 0;
};

/// Goes between a core and its cache, and tells the footprint what passes.
class VbaFootprintTap : public MemDelay
{
  public:
    explicit VbaFootprintTap(const VbaFootprintTapParams &params)
        : MemDelay(params), footprint(*params.footprint)
    {}

  private:
    Tick delayReq(PacketPtr packet) override
    {
        footprint.note(packet);
        return 0;
    }

    VbaFootprint &footprint;
};

} // namespace gem5
