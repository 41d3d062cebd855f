// SPDX-License-Identifier: BSD-3-Clause

// YCSB on WiredTiger, set up as in BypassD 6.4: small pages and direct I/O.

#include <stdio.h>
#include <wiredtiger.h>

#include "workloads/applications/application.h"
#include "workloads/applications/records.h"
#include "workloads/applications/sought.h"
#include "workloads/applications/ycsb.h"

#define TABLE "table:ycsb"

struct client
{
    WT_CURSOR *cursor;
    struct pattern pattern;
    struct record record;
};

_Thread_local const char *sought_key;

static WT_CONNECTION *connection;
static uint64_t records;

static void
check(int result, const char *step)
{
    if (result != 0)
        errx(1, "WiredTiger: %s: %s", step, wiredtiger_strerror(result));
}

static WT_SESSION *
new_session(void)
{
    WT_SESSION *session = NULL;
    check(connection->open_session(connection, NULL, NULL, &session),
          "opening a session");
    return session;
}

static WT_CURSOR *
new_cursor(WT_SESSION *session, const char *options)
{
    WT_CURSOR *cursor = NULL;
    check(session->open_cursor(session, TABLE, NULL, options, &cursor),
          "opening the table");
    return cursor;
}

static void
store(WT_CURSOR *cursor, const struct record *record, int (*how)(WT_CURSOR *))
{
    cursor->set_key(cursor,
                    &(WT_ITEM){.data = record->key, .size = KEY_BYTES});
    cursor->set_value(cursor, &(WT_ITEM){.data = record->value,
                                         .size = record->value_bytes});
    check(how(cursor), "writing");
}

void
application_create(void)
{
    check(wiredtiger_open(".", NULL, "create", &connection),
          "creating the database");
    WT_SESSION *session = new_session();
    const uint64_t page = setting_number("app.page_size") ?: 512;
    // Its least chunk suits a database that is scaled down.
    const char *type = setting_is("app.table", "lsm")
                           ? "type=lsm,lsm=(chunk_size=512K)"
                           : "type=file";
    char options[256];
    snprintf(options, sizeof options,
             "key_format=u,value_format=u,allocation_size=%lu,internal_page_"
             "max=%lu,leaf_page_max=%lu,%s",
             page, page, page, type);
    check(session->create(session, TABLE, options), "creating the table");
    WT_CURSOR *cursor = new_cursor(session, "bulk");
    struct record record;
    record_start(&record);
    for (uint64_t i = 0, count = setting_number("app.records"); i < count;
         ++i) {
        record_choose(&record, i);
        store(cursor, &record, cursor->insert);
    }
    check(connection->close(connection, NULL), "closing the database");
}

// It reads the chunks of a log-structured merge tree as checkpoints.
void
application_open(const struct workload *workload)
{
    char options[256];
    snprintf(options, sizeof options,
             "cache_size=%lu,direct_io=[data,checkpoint],buffer_alignment=%lu,"
             "mmap=false,session_max=%lu",
             setting_number("app.cache_size"),
             setting_number("ssd.block_size"), workload->jobs + 16);
    check(wiredtiger_open(".", NULL, options, &connection),
          "opening the database");
    records = setting_number("app.records");
    ycsb_start(*setting("app.ycsb"), records,
               setting_is("app.latest", "inserted"));
}

struct client *
application_connect(const struct workload *workload, uint64_t job)
{
    struct client *client = allocate(sizeof *client);
    client->cursor = new_cursor(new_session(), NULL);
    client->pattern = pattern_start(workload, job);
    record_start(&client->record);
    return client;
}

static void
read_records(struct client *client, uint64_t first, uint64_t count)
{
    WT_CURSOR *cursor = client->cursor;
    cursor->set_key(cursor,
                    &(WT_ITEM){.data = client->record.key, .size = KEY_BYTES});
    for (uint64_t i = 0; i < count; ++i) {
        const int result =
            i == 0 ? cursor->search(cursor) : cursor->next(cursor);
        sought_key = NULL;
        if (result == WT_NOTFOUND && first + i >= records)
            return;
        WT_ITEM key = {0};
        WT_ITEM value = {0};
        check(result ?: cursor->get_key(cursor, &key) ?: cursor->get_value(cursor, &value), "reading");
        record_check(&client->record, i == 0 ? client->record.key : key.data,
                     value.data, value.size);
    }
}

void
application_operate(struct client *client)
{
    const struct ycsb_operation operation = ycsb_next(&client->pattern);
    const enum ycsb_kind kind = operation.kind;
    WT_CURSOR *cursor = client->cursor;
    record_choose(&client->record, operation.record);
    sought_key = client->record.key;
    if (kind != YCSB_UPDATE && kind != YCSB_INSERT)
        read_records(client, operation.record,
                     kind == YCSB_SCAN ? operation.length : 1);
    if (kind != YCSB_READ && kind != YCSB_SCAN) {
        record_renew(&client->record, pattern_random(&client->pattern));
        store(cursor, &client->record,
              kind == YCSB_INSERT ? cursor->insert : cursor->update);
    }
    sought_key = NULL;
    // This lets the page be evicted.
    check(cursor->reset(cursor), "ending an operation");
}
