// SPDX-License-Identifier: BSD-3-Clause

#include "model/task.hh"

namespace vbasim
{

TaskGroup::~TaskGroup()
{
    using Handle = std::coroutine_handle<Keeper::promise_type>;
    while (!running.empty()) {
        Handle::from_promise(running.front()).destroy();
        --engine.tasks;
    }
}

void
TaskGroup::spawn(Task<> task)
{
    keep(*this, std::move(task));
}

TaskGroup::Keeper
TaskGroup::keep(TaskGroup &group, Task<> task)
{
    ++group.engine.tasks;
    co_await task;
    --group.engine.tasks;
}

} // namespace vbasim
