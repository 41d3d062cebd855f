// SPDX-License-Identifier: BSD-3-Clause

// A B+-tree on the drive, with no cache, after BypassD 6.5: a look-up reads a
// node of 512 bytes at each level, and then the block that holds its value.
// With few records the nodes are part full, so that the depth stays.

#include <stdio.h>
#include <sys/param.h>

#include "workloads/applications/application.h"
#include "workloads/engines/engine.h"

#define FILE_NAME "btree.db"

enum
{
    NODE_BYTES = 512,
    MOST_CHILDREN = 31,
};

struct node
{
    uint64_t count;
    uint64_t is_leaf;
    uint64_t keys[MOST_CHILDREN];     // the least under each child
    uint64_t children[MOST_CHILDREN]; // offsets in the file
};
_Static_assert(sizeof(struct node) == NODE_BYTES, "a node is one read");

struct value
{
    uint64_t key;
    char filling[56];
};

struct client
{
    struct engine *engine;
    struct pattern pattern;
    uint64_t records;
};

static int file;

static uint64_t
power(uint64_t base, uint64_t exponent)
{
    uint64_t product = 1;
    while (exponent-- > 0)
        product *= base;
    return product;
}

// The file has the levels from the root down, and then the values.
void
application_create(void)
{
    const uint64_t records = setting_number("app.records");
    const uint64_t levels = setting_number("app.levels");
    uint64_t fanout = 2;
    while (power(fanout, levels) < records)
        ++fanout;
    if (fanout > MOST_CHILDREN)
        errx(1, "%lu levels cannot hold %lu records", levels, records);
    FILE *out = fopen(FILE_NAME, "w");
    if (!out)
        err(1, FILE_NAME);

    uint64_t next_level = 0;
    for (uint64_t span = power(fanout, levels); span > 1; span /= fanout) {
        const uint64_t step = span / fanout;
        const uint64_t size = step == 1 ? sizeof(struct value) : NODE_BYTES;
        next_level += howmany(records, span) * NODE_BYTES;
        for (uint64_t first = 0; first < records; first += span) {
            struct node node = {.is_leaf = step == 1};
            for (uint64_t key = first; key < MIN(first + span, records);
                 key += step) {
                node.keys[node.count] = key;
                node.children[node.count++] = next_level + key / step * size;
            }
            fwrite(&node, sizeof node, 1, out);
        }
    }
    struct value value;
    memset(&value, 'v', sizeof value);
    for (value.key = 0;
         value.key < roundup(records, NODE_BYTES / sizeof value); ++value.key)
        fwrite(&value, sizeof value, 1, out);
    if (ferror(out) || fclose(out) != 0)
        err(1, FILE_NAME);
}

void
application_open(const struct workload *workload)
{
    (void)workload;
    file = open_direct(FILE_NAME, false);
}

struct client *
application_connect(const struct workload *workload, uint64_t job)
{
    const struct engine_setup setup =
        engine_set_up(workload, file, job, 1, NODE_BYTES);
    struct client *client = allocate(sizeof *client);
    *client =
        (struct client){engine_start(&setup), pattern_start(workload, job),
                        setting_number("app.records")};
    return client;
}

static const void *
fetch(struct engine *engine, uint64_t offset)
{
    struct io *io = engine->setup.ios;
    io->access = (struct access){offset - offset % NODE_BYTES, false};
    engine->queue(engine, io);
    engine->exchange(engine, 1, &io);
    return io->buffer + offset % NODE_BYTES;
}

void
application_operate(struct client *client)
{
    const uint64_t key = pattern_random(&client->pattern) % client->records;
    uint64_t offset = 0;
    for (bool at_leaf = false; !at_leaf;) {
        const struct node *node = fetch(client->engine, offset);
        if (node->count - 1 >= MOST_CHILDREN)
            errx(1, "there is no node at offset %lu", offset);
        uint64_t child = 0;
        while (child + 1 < node->count && node->keys[child + 1] <= key)
            ++child;
        offset = node->children[child];
        at_leaf = node->is_leaf;
    }
    const struct value *value = fetch(client->engine, offset);
    if (value->key != key)
        errx(1, "the key %lu has the value of %lu", key, value->key);
}
