// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <array>
#include <string>

#include "model/engine.hh"
#include "model/statistics.hh"

namespace vbasim
{

enum class Stage
{
    Submit,
    Translate,
    Media,
    Transfer,
    Complete,
};

inline constexpr std::size_t StageCount = 5;

/// Divides a command's life among the stages. Each instant goes to the stage
/// that the command is waiting for, so work that another hides costs nothing.
class StageClock
{
  public:
    StageClock(Engine &engine, Time start)
        : engine(engine), id(engine.spans.newActivity()), start(start),
          last(start)
    {}

    /// Charges the time since the last charge.
    void charge(Stage stage)
    {
        static constexpr std::array<const char *, StageCount> Names{
            "submit", "translate", "media", "transfer", "complete"};
        const auto index = static_cast<std::size_t>(stage);
        engine.spans.add(id, last, engine.now(), Names[index]);
        spent[index] += engine.now() - last;
        last = engine.now();
    }

    /// Says in the trace what the command was, after its last charge.
    void describe(const char *name, Spans::Details details)
    {
        engine.spans.add(id, start, last, name, details);
    }

    /// Tells the engine's watcher of the command, after its last charge.
    void report(unsigned core, Account account) const
    {
        if (engine.watcher != nullptr)
            engine.watcher->commandEnded(core, start, last, account);
    }

    std::array<Time, StageCount> spent{};

  private:
    Engine &engine;
    Spans::Id id;
    Time start;
    Time last;
};

/// The stages' sums over commands.
class StageTotals
{
  public:
    StageTotals(Statistics &stats, const std::string &prefix)
    {
        const std::array<std::pair<const char *, const char *>, StageCount>
            stages{{
                {"submit_ps", "Time from the doorbell to the decoded command"},
                {"translate_ps",
                 "Time waiting for translations or permission checks"},
                {"media_ps", "Time waiting for the media"},
                {"transfer_ps", "Time waiting for data to cross the link"},
                {"complete_ps",
                 "Time until the completion entry is in memory"},
            }};
        for (std::size_t i = 0; i < StageCount; ++i)
            totals[i] = &stats.addLabelled(
                prefix + stages[i].first, Unit::Picoseconds, stages[i].second);
    }

    void add(const StageClock &clock, Account account)
    {
        for (std::size_t i = 0; i < StageCount; ++i)
            (*totals[i])[account] += clock.spent[i];
    }

  private:
    std::array<LabelledCounter *, StageCount> totals{};
};

} // namespace vbasim
