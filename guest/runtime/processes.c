// SPDX-License-Identifier: BSD-3-Clause

#include "guest/runtime/processes.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest/abi/tenant.h"
#include "guest/runtime/require.h"

bool
processes_join(unsigned tenant)
{
    const rlim_t tag = vba_tag_of_tenant(tenant);
    return setrlimit(VBA_TENANT_LIMIT, &(struct rlimit){tag, tag}) == 0;
}

int
processes_watch(pid_t process)
{
    return (int)syscall(SYS_pidfd_open, process, 0);
}

static bool
belongs_to(pid_t process, unsigned tenant)
{
    struct rlimit limit;
    return prlimit(process, VBA_TENANT_LIMIT, NULL, &limit) == 0 &&
           vba_tenant_of_tag(limit.rlim_max) == (int)tenant;
}

// Kills the process and waits for it. Returns false if it had already exited.
static bool
end_process(pid_t process)
{
    struct pollfd exited = {processes_watch(process), POLLIN, 0};
    if (exited.fd < 0)
        return false;
    const bool was_alive = poll(&exited, 1, 0) == 0;
    if (was_alive && kill(process, SIGKILL) == 0)
        poll(&exited, 1, -1);
    close(exited.fd);
    return was_alive;
}

// A process may start another just before it is killed, so the search repeats
// until it finds none alive.
void
processes_end(unsigned tenant)
{
    DIR *all = opendir("/proc");
    require(all, "listing processes");
    for (bool found = true; found; rewinddir(all)) {
        found = false;
        for (const struct dirent *entry; (entry = readdir(all));) {
            const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
            if (process > 0 && belongs_to(process, tenant))
                found |= end_process(process);
        }
    }
    closedir(all);
}

void
processes_kill_all(void)
{
    kill(-1, SIGKILL);
}

void
processes_end_all(void)
{
    processes_kill_all();
    while (wait(NULL) > 0) {
    }
}
