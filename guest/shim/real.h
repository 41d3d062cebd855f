// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <dlfcn.h>

// The C library's own version of a function that the shim replaces.
#define REAL(name)                                                            \
    ({                                                                        \
        static __typeof__(&(name)) next;                                      \
        if (!next)                                                            \
            next = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name);              \
        next;                                                                 \
    })

// Marks a replacement. Nothing else leaves the library.
#define EXPORT __attribute__((visibility("default")))
#define ALIAS(name, target)                                                   \
    EXPORT __typeof__(name)(name) __attribute__((alias(#target)))
