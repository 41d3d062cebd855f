// SPDX-License-Identifier: BSD-3-Clause

#include "model/task.hh"

namespace vbasim
{

TaskGroup::~TaskGroup()
{
    using Handle = std::coroutine_handle<Keeper::promise_type>;
    while (!running.empty()) {
        Handle::from_promise(running.front()).destroy();
        engine.tasks -= weight;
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
    group.engine.tasks += group.weight;
    co_await task;
    group.engine.tasks -= group.weight;
}

} // namespace vbasim
