// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "model/msix.hh"
#include "ssd_channels/ssd.hh"
#include "ssd_channels/transfers.hh"

namespace vbasim
{

/// The I/O commands that either processes or the kernel issue.
struct CommandClass
{
    CommandClass(Statistics &stats, const std::string &prefix);

    /// Counts the bytes and the stages of a command that has ended.
    void add(const Work &work);

    Counter &commands;
    Counter &bytes;
    Counter &busyTime;
    StageTotals stages;
};

/// All that the drive's two front ends share.
struct BackEnd
{
    /// `config` ends up with what the media decide.
    BackEnd(const Ssd::Wiring &wiring, Config &config,
            const std::string &image, std::uint32_t msixRegion,
            Statistics &stats);

    /// The vector after those of the NVMe queues.
    unsigned channelVector() const { return msix.vectors() - 1; }

    Engine &engine;
    const std::unique_ptr<Media> media;
    const SsdConfig config;
    BlockStore store;
    PcieLink link;
    AtsPort ats;
    Dma dma;
    Msix msix;
    Transfers transfers;
    Server decoder;

    Counter &commands;
    Counter &completions;
    Counter &errors;
    Counter &interrupts;
    CommandClass user;
    CommandClass kernel;
};

} // namespace vbasim
