// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <stdbool.h>

struct hook
{
    const char *name; // of a function of the C library
    void *replacement;
};

// Each list ends with a null name.
extern const struct hook descriptor_hooks[];
extern const struct hook transfer_hooks[];
extern const struct hook signal_hooks[];

// The address of a function of the C library, or NULL.
void *hooks_find(const char *name);

// What another library has put in such a function's place, or NULL.
void *hooks_replacement(const char *name);

// Makes every call of the listed functions go to their replacements.
bool hooks_install(const struct hook *const lists[]);
