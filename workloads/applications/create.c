// SPDX-License-Identifier: BSD-3-Clause

// Makes an application's database in the working directory, on the host. The
// same app.* keys give the same bytes, on any machine and on any day.

#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workloads/applications/application.h"

// In seconds since 1970. It lies before the date at which the guest starts.
static const time_t FIXED_DATE = 1000000000;

// This replaces the C library's function for the application's library too,
// and stops the calendar. WiredTiger stores the date in every checkpoint. The
// checksums over it have a varying length on disk, so the date changes how
// long the guest takes to open the database, and every later timer tick then
// falls elsewhere. The other clocks still run, because threads sleep by them.
int
clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_REALTIME)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){.tv_sec = FIXED_DATE};
    return 0;
}

int
main(void)
{
    // The files' modes go into the drive's image.
    umask(022);
    application_create();
    return 0;
}
