// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <vector>

#include "hosts/common/code_map.hh"
#include "model/engine.hh"
#include "model/statistics.hh"

namespace vbasim
{

/// Divides requests' time in software among the layers. It only watches, so it
/// moves no simulated time.
///
/// A program times a request by reading the clock before and after it. So the
/// time between two such readings is a request's if the core issued a command
/// in it. The part of that in which none of those commands was in the drive is
/// software, and goes to the layer that the core was running.
///
/// That holds only for one request at a time on a core. Whoever reads the
/// counts must hold their sum against the latency that the guest measured.
class SoftwareMeter final : public CommandWatcher
{
  public:
    SoftwareMeter(Engine &engine, Statistics &stats);
    ~SoftwareMeter() { engine.watcher = nullptr; }
    SoftwareMeter(const SoftwareMeter &) = delete;
    SoftwareMeter &operator=(const SoftwareMeter &) = delete;

    /// The core has been in this code since the last call.
    void ran(unsigned core, Code code, Time until);
    /// The code of the last ran() ended by reading the time stamp counter.
    void readClock(unsigned core);

    void commandEnded(unsigned core, Time begin, Time end,
                      Account account) override;

  private:
    struct Stretch
    {
        Code layer;
        Time end;
    };

    /// What a core has done since its program last read the clock.
    struct Core
    {
        Time since = 0;
        std::vector<Stretch> stretches;
        std::vector<std::pair<Time, Time>> commands;
        Account account = Account::Nobody;
        Code layer = Code::Program;
        Code userLayer = Code::Program;

        void restart();
    };

    Core &coreOf(unsigned number);
    void charge(const Core &core, Time begin, Time end);

    Engine &engine;
    std::array<LabelledCounter *, LayerCount> totals{};
    std::vector<Core> cores;
};

} // namespace vbasim
