// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <algorithm>
#include <coroutine>
#include <optional>

#include "model/task.hh"

// What a task can wait for: a time, a signal, a result, a permit or a busy
// resource.

namespace vbasim
{

/// An event that resumes a task.
class Wakeup : public Event, public ListHook
{
  public:
    virtual ~Wakeup() = default;

    void fire() override { task.resume(); }

    void await_resume() const {}

  protected:
    std::coroutine_handle<> task;
};

/// Await it to wait until a time. One that has passed does not suspend.
class [[nodiscard]] Until : public Wakeup
{
  public:
    Until(Engine &engine, Time time) : engine(engine), time(time) {}

    bool await_ready() const { return time <= engine.now(); }

    void await_suspend(std::coroutine_handle<> waiter)
    {
        task = waiter;
        engine.schedule(*this, time);
    }

  private:
    Engine &engine;
    Time time;
};

inline Until
delay(Engine &engine, Time duration)
{
    return {engine, engine.now() + duration};
}

/// Tasks wait here, in order, until they are woken.
class Signal
{
  public:
    class [[nodiscard]] Wait final : public Wakeup
    {
      public:
        explicit Wait(Signal &signal, bool needless = false)
            : signal(signal), needless(needless)
        {}

        bool await_ready() const { return needless; }

        void await_suspend(std::coroutine_handle<> waiter)
        {
            task = waiter;
            signal.waiting.push_back(*this);
        }

      private:
        Signal &signal;
        bool needless;
    };

    explicit Signal(Engine &engine) : engine(engine) {}

    Wait wait() { return Wait(*this); }

    /// Returns whether a task was waiting.
    bool wakeOne()
    {
        if (waiting.empty())
            return false;
        engine.schedule(waiting.front(), engine.now());
        waiting.pop_front();
        return true;
    }

    void wakeAll()
    {
        while (wakeOne()) {
        }
    }

  private:
    Engine &engine;
    List<Wakeup> waiting;
};

/// A value that is set once, and that any number of tasks can await. They go
/// on in the order in which they began to wait. Each gets its own copy, so
/// this object may be destroyed as soon as it has been set.
template <class T>
class SharedResult
{
  public:
    class [[nodiscard]] Wait final : public Wakeup
    {
      public:
        explicit Wait(SharedResult &result)
            : result(result), copy(result.value)
        {}

        bool await_ready() const { return copy.has_value(); }
        void await_suspend(std::coroutine_handle<> waiter)
        {
            task = waiter;
            result.waiting.push_back(*this);
        }
        T await_resume() { return std::move(*copy); }

      private:
        friend SharedResult;

        SharedResult &result;
        std::optional<T> copy;
    };

    explicit SharedResult(Engine &engine) : engine(engine) {}

    Wait wait() { return Wait(*this); }

    void set(T result)
    {
        value = std::move(result);
        for (; !waiting.empty(); waiting.pop_front()) {
            static_cast<Wait &>(waiting.front()).copy = value;
            engine.schedule(waiting.front(), engine.now());
        }
    }

  private:
    Engine &engine;
    std::optional<T> value;
    List<Wakeup> waiting;
};

/// Permits, granted first come, first served.
class Semaphore
{
  public:
    Semaphore(Engine &engine, std::uint64_t permits)
        : available(permits), freed(engine)
    {}

    Signal::Wait acquire()
    {
        const bool granted = available > 0;
        available -= granted ? 1 : 0;
        return Signal::Wait(freed, granted);
    }

    void release()
    {
        if (!freed.wakeOne())
            ++available;
    }

  private:
    std::uint64_t available;
    Signal freed;
};

/// A resource that serves one user at a time, in order of arrival.
class Server
{
  public:
    /// Awaiting it gives the time for which it queued.
    class [[nodiscard]] Turn final : public Until
    {
      public:
        Turn(Engine &engine, Time end, Time queued)
            : Until(engine, end), queued(queued)
        {}

        Time await_resume() const { return queued; }

      private:
        Time queued;
    };

    Turn occupy(Engine &engine, Time duration)
    {
        const Time start = std::max(freeAt, engine.now());
        freeAt = start + duration;
        return {engine, freeAt, start - engine.now()};
    }

  private:
    Time freeAt = 0;
};

} // namespace vbasim
