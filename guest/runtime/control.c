// SPDX-License-Identifier: BSD-3-Clause

#include "guest/runtime/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "guest/abi/counters.h"

enum
{
    PAGE = 4096,
    WORD = 8,
};

static volatile uint64_t *registers;
static const uint64_t *counters;

static void *
map_page(const char *path)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return page == MAP_FAILED ? NULL : page;
}

bool
control_open(void)
{
    registers = map_page(CONTROL_PATH);
    counters = map_page(VBA_COUNTERS_PATH);
    return registers && counters;
}

uint64_t
control_next_job_word(void)
{
    return registers[VBA_CONTROL_JOB / WORD];
}

void
control_send(enum vba_stream stream, const void *data, size_t length)
{
    for (size_t sent = 0; sent <= length; sent += WORD - 1) {
        const uint64_t part = MIN(length - sent, WORD - 1);
        uint64_t word = part << 56;
        memcpy(&word, (const char *)data + sent, part);
        registers[VBA_CONTROL_STREAMS / WORD + stream] = word;
    }
}

void
control_mark(enum vba_mark mark, uint64_t argument)
{
    if (registers)
        registers[VBA_CONTROL_MARK / WORD] = mark | argument << 8;
}

void
control_count(const char *name, uint64_t value)
{
    char line[128];
    const int length = snprintf(line, sizeof line, "%s %lu\n", name, value);
    control_send(VBA_STREAM_COUNTERS, line, length);
}

#define COUNTER_NAME(id, name) name,
static void
send_shim_counters(void)
{
    static const char *const names[] = {VBA_COUNTERS(COUNTER_NAME)};
    for (int i = 0; i < VBA_COUNTER_COUNT; ++i)
        control_count(names[i], counters[i]);
}

static void
send_usage(void)
{
    char usage[1024];
    const int fd = open(USAGE_PATH, O_RDONLY | O_CLOEXEC);
    const ssize_t length = read(fd, usage, sizeof usage);
    control_send(VBA_STREAM_COUNTERS, usage, MAX(length, 0));
    close(fd);
}

// The usage has the cores' busy time, so it is read next to the marks.
void
control_begin(void)
{
    send_shim_counters();
    send_usage();
    control_mark(VBA_MARK_BEGIN, 0);
}

void
control_end(void)
{
    control_mark(VBA_MARK_END, 0);
    send_usage();
    send_shim_counters();
}

void
control_unmounted(void)
{
    control_count("unmounted", 0);
    send_usage();
}
