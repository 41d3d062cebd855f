// SPDX-License-Identifier: BSD-3-Clause

#include "model/engine.hh"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>

namespace vbasim
{

Engine::Entry::Entry(Engine &engine) : engine(engine)
{
    if (engine.depth++ == 0)
        engine.runUntil(engine.host.now());
}

Engine::Entry::~Entry()
{
    if (engine.depth == 1)
        engine.runUntil(engine.current);
    if (--engine.depth != 0)
        return;

    const Time next =
        engine.events.empty() ? Never : engine.events.begin()->when;
    if (next != engine.timer) {
        engine.timer = next;
        engine.host.setTimer(next);
    }
    if (engine.idle())
        engine.host.becameIdle();
}

void
Engine::schedule(Event &event, Time when)
{
    event.when = std::max(when, current);
    events.insert(event);
}

void
Engine::expire()
{
    timer = Never;
    const Entry entry(*this);
}

void
Engine::runUntil(Time limit)
{
    while (!events.empty() && events.begin()->when <= limit) {
        Event &event = *events.begin();
        event.unlink();
        current = event.when;
        event.fire();
    }
    current = std::max(current, limit);
}

void
Engine::trace(Topic topic, const char *format, ...)
{
    if (!host.tracing(topic))
        return;
    std::array<char, 256> text{};
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    host.trace(topic, text.data());
}

} // namespace vbasim
