// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/abi/pattern.h"

#define CHECK(condition)                                                      \
    do {                                                                      \
        if (!(condition))                                                     \
            err(1, "line %d: %s", __LINE__, #condition);                      \
    } while (0)

static __thread struct pattern generator;

static inline uint64_t
below(uint64_t limit)
{
    CHECK(limit > 0);
    return pattern_random(&generator) % limit;
}

static inline void
fill_randomly(char *data, size_t length)
{
    for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
        const uint64_t word = pattern_random(&generator);
        memcpy(data + done, &word,
               length - done < sizeof word ? length - done : sizeof word);
    }
}

static inline void *
shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

// As fork(), with nothing left in stdout's buffer.
static inline pid_t
start_child(void)
{
    fflush(stdout);
    const pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

// Returns the status as a shell would.
static inline int
status_of(pid_t child)
{
    int status = 0;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// Sets a file of /proc or /sys.
static inline void
write_digit(const char *file, const char *digit)
{
    const int control = open(file, O_WRONLY);
    CHECK(write(control, digit, 1) == 1 && close(control) == 0);
}

// The number that follows `name` in a file of /proc or /sys.
static inline long
number_in(const char *path, const char *name)
{
    char text[4096] = "";
    FILE *file = fopen(path, "r");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 &&
          fclose(file) == 0);
    const char *found = strstr(text, name);
    CHECK(found);
    return strtol(found + strlen(name), NULL, 10);
}

static inline long
driver_count(const char *name)
{
    return number_in("/run/usage", name);
}
