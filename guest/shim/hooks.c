// SPDX-License-Identifier: BSD-3-Clause

// LD_PRELOAD alone would miss the calls that the C library makes to itself,
// such as those of stdio. So the first instruction of each function becomes a
// jump to its replacement. Every alias and fortified variant ends up there.

#include "guest/shim/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum
{
    PAGE = 4096,
    MOST_HOOKS = 64,
};

// movabs $target, %r11; jmp *%r11. Functions start 16 bytes apart at least.
struct __attribute__((packed)) jump
{
    uint8_t load[2];
    void *target;
    uint8_t go[3];
};

// dlopen() would start the C library too early, without the environment. So
// this fails if a library that is searched before it defines the function too.
void *
hooks_find(const char *name)
{
    struct dl_find_object library;
    void *function = dlsym(RTLD_NEXT, name);
    if (_dl_find_object(gnu_get_libc_version, &library) == 0 &&
        function >= library.dlfo_map_start && function < library.dlfo_map_end)
        return function;
    dprintf(STDERR_FILENO, "vbasim: %s() is not the C library's\n", name);
    errno = ENOTSUP;
    return NULL;
}

bool
hooks_install(const struct hook *const lists[])
{
    void *sites[MOST_HOOKS];
    struct jump jumps[MOST_HOOKS];
    size_t count = 0;
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    for (; *lists; ++lists) {
        for (const struct hook *hook = *lists; hook->name; ++hook) {
            void *site = hooks_find(hook->name);
            if (!site || count == MOST_HOOKS)
                return false;
            sites[count] = site;
            jumps[count++] = (struct jump){
                {0x49, 0xBB}, hook->replacement, {0x41, 0xFF, 0xE3}};
            low = MIN(low, (uintptr_t)site / PAGE * PAGE);
            high = MAX(high, (uintptr_t)site + sizeof(struct jump));
        }
    }

    const int code = PROT_READ | PROT_EXEC;
    if (mprotect((void *)low, high - low, code | PROT_WRITE) != 0)
        return false;
    for (size_t i = 0; i < count; ++i)
        memcpy(sites[i], &jumps[i], sizeof *jumps);
    return mprotect((void *)low, high - low, code) == 0;
}
