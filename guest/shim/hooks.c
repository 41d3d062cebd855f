// SPDX-License-Identifier: BSD-3-Clause

// LD_PRELOAD alone would miss the calls that the C library makes to itself,
// such as those of stdio. So the first instruction of each function becomes a
// jump to its replacement. Every alias and fortified variant ends up there.

#include "guest/shim/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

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

static struct jump
jump_to(void *target)
{
    return (struct jump){{0x49, 0xBB}, target, {0x41, 0xFF, 0xE3}};
}

static const void *
dynamic_table(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        ++entry;
    return (const void *)entry->d_un.d_ptr;
}

// dlsym() might find another library's function of the same name, and dlopen()
// would start the C library too early. So this reads its GNU hash table: four
// words of sizes, a Bloom filter, the buckets, and the chains.
void *
hooks_find(const char *name)
{
    errno = ENOSYS;
    struct dl_find_object found;
    if (_dl_find_object(gnu_get_libc_version, &found) != 0)
        return NULL;
    const struct link_map *library = found.dlfo_link_map;
    const uint32_t *sizes = dynamic_table(library, DT_GNU_HASH);
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    if (!sizes)
        return NULL;
    const uint32_t *buckets = sizes + 4 + 2 * (size_t)sizes[2];
    const uint32_t *chains = buckets + sizes[0] - sizes[1];

    uint32_t hash = 5381;
    for (const char *letter = name; *letter; ++letter)
        hash = hash * 33 + (uint8_t)*letter;
    for (uint32_t i = buckets[hash % sizes[0]]; i != 0;
         i = chains[i] & 1 ? 0 : i + 1) {
        if (strcmp(names + symbols[i].st_name, name) == 0)
            return (void *)(library->l_addr + symbols[i].st_value);
    }
    return NULL;
}

void *
hooks_replacement(const char *name)
{
    const struct jump *site = hooks_find(name);
    const struct jump hooked = jump_to(site ? site->target : NULL);
    return site && memcmp(site, &hooked, sizeof hooked) == 0 ? hooked.target
                                                             : NULL;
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
            jumps[count++] = jump_to(hook->replacement);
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
