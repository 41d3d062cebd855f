// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <boost/intrusive/set.hpp>

#include "model/host.hh"
#include "model/spans.hh"

namespace vbasim
{

/// Something that happens at a time. Destroying it cancels it.
class Event : public boost::intrusive::set_base_hook<
                  boost::intrusive::link_mode<boost::intrusive::auto_unlink>>
{
  public:
    virtual void fire() = 0;

    bool operator<(const Event &other) const { return when < other.when; }

  protected:
    ~Event() = default;

  private:
    friend class Engine;
    Time when = 0;
};

/// Runs all the events of one machine's models from the host's one timer.
/// Events see their exact time even if the host's clock is coarser, and those
/// of one instant run in the order in which they were scheduled.
class Engine
{
  public:
    /// Brackets every call from the host into the models: catches up with the
    /// host's clock first, and sets the timer afterwards. Entries may nest.
    class Entry
    {
      public:
        explicit Entry(Engine &engine);
        ~Entry();
        Entry(const Entry &) = delete;
        Entry &operator=(const Entry &) = delete;

      private:
        Engine &engine;
    };

    explicit Engine(Host &host) : host(host) {}

    Time now() const { return current; }

    void schedule(Event &event, Time when);

    /// The host's timer has fired.
    void expire();

    /// No work is under way, so the devices' state can be saved.
    bool idle() const { return tasks == 0; }

    /// Ends the run. An exception could not pass through the tasks.
    [[noreturn]] void fail(const char *cause) const
    {
        host.fail(cause);
        std::abort();
    }

    [[gnu::format(printf, 3, 4)]] void trace(Topic topic, const char *format,
                                             ...);

    Spans spans;

  private:
    friend class TaskGroup;

    void runUntil(Time limit);

    Host &host;
    boost::intrusive::multiset<Event,
                               boost::intrusive::constant_time_size<false>>
        events;
    Time current = 0;
    Time timer = Never;
    unsigned depth = 0;
    unsigned tasks = 0;
};

} // namespace vbasim
