// SPDX-License-Identifier: BSD-3-Clause

// Berkeley DB as in Moneta-D Table 2: each operation is a durable transaction
// that updates one record at random, in a B-tree or a hash table.

#include <db.h>

#include "workloads/applications/application.h"
#include "workloads/applications/berkeleydb_file.h"
#include "workloads/applications/records.h"

#define FILE_NAME "records.db"

enum
{
    LOG_FILE_BYTES = 1 << 20,
    LOADING_CACHE_BYTES = 256 << 20,
};

struct client
{
    struct pattern pattern;
    struct record record;
    char found[MOST_VALUE_BYTES];
};

static DB_ENV *environment;
static DB *table;
static uint64_t records;

static void
check(int result, const char *step)
{
    if (result != 0)
        errx(1, "Berkeley DB: %s: %s", step, db_strerror(result));
}

static int
store(DB_TXN *transaction, struct record *record)
{
    return table->put(
        table, transaction, &(DBT){.data = record->key, .size = KEY_BYTES},
        &(DBT){.data = record->value, .size = record->value_bytes}, 0);
}

void
application_create(void)
{
    const DBTYPE type = setting_is("app.index", "hash") ? DB_HASH : DB_BTREE;
    check(db_create(&table, NULL, 0) ?: table->set_cachesize(table, 0, LOADING_CACHE_BYTES, 1)
              ?: table->set_pagesize(table, setting_number("app.page_size") ?: 4096)
              ?: table->open(table, NULL, FILE_NAME, NULL, type, DB_CREATE, 0644),
          "creating the database");
    struct record record;
    record_start(&record);
    for (uint64_t i = 0, count = setting_number("app.records"); i < count;
         ++i) {
        record_choose(&record, i);
        check(store(NULL, &record), "loading");
    }
    check(table->close(table, 0), "closing the database");

    berkeleydb_file_normalise(FILE_NAME);
    // This fails if the library's pages are not laid out as that step expects.
    check(db_create(&table, NULL, 0)
              ?: table->verify(table, FILE_NAME, NULL, NULL, 0),
          "verifying the database");
}

// Debian's library is built without DB_DIRECT_DB. The log's writes are not
// aligned, so it stays buffered, and is synced at each commit.
static int
open_file(const char *path, int flags, ...)
{
    return open(path, flags | (strstr(path, FILE_NAME) ? O_DIRECT : 0), 0644);
}

// Logs are filled with zeros when they are made, so commits only overwrite.
void
application_open(const struct workload *workload)
{
    (void)workload;
    const uint64_t cache = setting_number("app.cache_size");
    const uint32_t parts = DB_CREATE | DB_PRIVATE | DB_THREAD | DB_INIT_MPOOL |
                           DB_INIT_LOCK | DB_INIT_LOG | DB_INIT_TXN;
    check(db_env_set_func_open(open_file) ?: db_env_create(&environment, 0),
          "starting");
    environment->set_errfile(environment, stderr);
    check(environment->set_cachesize(environment, cache >> 30,
                                     cache % (1 << 30), 1),
          "sizing the cache");
    check(environment->set_lg_max(environment, LOG_FILE_BYTES),
          "sizing the log");
    check(environment->log_set_config(environment, DB_LOG_ZERO, 1),
          "setting the log up");
    check(environment->set_lk_detect(environment, DB_LOCK_DEFAULT),
          "setting the locks up");
    check(environment->open(environment, ".", parts, 0),
          "opening the environment");
    check(db_create(&table, environment, 0)
              ?: table->open(table, NULL, FILE_NAME, NULL, DB_UNKNOWN,
                             DB_AUTO_COMMIT | DB_THREAD | DB_NOMMAP, 0),
          "opening the database");
    records = setting_number("app.records");
}

struct client *
application_connect(const struct workload *workload, uint64_t job)
{
    struct client *client = allocate(sizeof *client);
    client->pattern = pattern_start(workload, job);
    record_start(&client->record);
    return client;
}

static int
update(struct client *client, DB_TXN *transaction)
{
    struct record *record = &client->record;
    DBT old = {.data = client->found,
               .ulen = sizeof client->found,
               .flags = DB_DBT_USERMEM};
    const int result = table->get(
        table, transaction, &(DBT){.data = record->key, .size = KEY_BYTES},
        &old, DB_RMW);
    if (result != 0)
        return result;
    record_check(record, record->key, old.data, old.size);
    return store(transaction, record);
}

void
application_operate(struct client *client)
{
    record_choose(&client->record, pattern_random(&client->pattern) % records);
    record_renew(&client->record, pattern_random(&client->pattern));
    for (;;) {
        DB_TXN *transaction = NULL;
        check(environment->txn_begin(environment, NULL, &transaction, 0),
              "beginning");
        const int result = update(client, transaction);
        if (result != DB_LOCK_DEADLOCK) {
            check(result ?: transaction->commit(transaction, 0), "updating");
            return;
        }
        check(transaction->abort(transaction), "aborting");
    }
}
