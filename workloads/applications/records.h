// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include "workloads/support.h"

// The records of the two databases. Keys sort as their numbers do, and a value
// starts with its key's digits.

enum
{
    KEY_BYTES = 16,
    MOST_VALUE_BYTES = 4096,
};

struct record
{
    char key[KEY_BYTES];
    char value[MOST_VALUE_BYTES];
    size_t value_bytes;
};

static inline void
record_start(struct record *record)
{
    record->value_bytes = setting_number("app.value_size");
    memset(record->value, 'v', sizeof record->value);
}

static inline void
record_choose(struct record *record, uint64_t number)
{
    for (int i = KEY_BYTES - 1; i >= 0; --i, number >>= 4)
        record->key[i] = "0123456789abcdef"[number & 15];
    memcpy(record->value, record->key + KEY_BYTES / 2, KEY_BYTES / 2);
}

// Makes the value differ from those written before.
static inline void
record_renew(struct record *record, uint64_t draw)
{
    memcpy(record->value + KEY_BYTES / 2, &draw, sizeof draw);
}

static inline void
record_check(const struct record *record, const char *key, const void *value,
             size_t size)
{
    if (size != record->value_bytes ||
        memcmp(value, key + KEY_BYTES / 2, KEY_BYTES / 2) != 0)
        errx(1, "the record %.*s has another's value", KEY_BYTES, key);
}
