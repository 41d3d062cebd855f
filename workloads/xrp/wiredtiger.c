// SPDX-License-Identifier: BSD-3-Clause

// Puts an unchanged WiredTiger on the XRP-style path, by replacing the C
// library's pread() and pwrite(). When a search misses WiredTiger's cache,
// wiredtiger.bpf.c reads on from that page to the leaf. WiredTiger then asks
// for each of those pages, and gets it with no system call.

#include <sys/syscall.h>
#include <unistd.h>

#include "workloads/applications/sought.h"
#include "workloads/support.h"
#include "workloads/xrp/chain.h"
#include "workloads/xrp/lookups.h"

enum
{
    BUCKETS = 4096,
};

// Another thread may give a block to another page while we hold a copy of it.
static uint64_t writes;
static struct bucket
{
    uint64_t under_way;
    uint64_t latest; // the value of `writes` as its last one ended
} buckets[BUCKETS];
// It may also give a descriptor's number to another file.
static uint64_t closes;

static _Thread_local struct
{
    struct chain chain;
    int fd;
    bool has_pages;
    uint64_t writes, closes; // as the chain began
} own;

int
close(int fd)
{
    __atomic_add_fetch(&closes, 1, __ATOMIC_SEQ_CST);
    return (int)syscall(SYS_close, fd);
}

ssize_t
pwrite(int fd, const void *data, size_t size, off_t offset)
{
    const uint64_t first = offset / PAGE_BYTES;
    const uint64_t end = (offset + size + PAGE_BYTES - 1) / PAGE_BYTES;
    for (uint64_t page = first; page < end; ++page)
        __atomic_add_fetch(&buckets[page % BUCKETS].under_way, 1,
                           __ATOMIC_SEQ_CST);
    const ssize_t moved = syscall(SYS_pwrite64, fd, data, size, offset);
    for (uint64_t page = first; page < end; ++page) {
        struct bucket *bucket = &buckets[page % BUCKETS];
        const uint64_t count =
            __atomic_add_fetch(&writes, 1, __ATOMIC_SEQ_CST);
        uint64_t latest = __atomic_load_n(&bucket->latest, __ATOMIC_SEQ_CST);
        while (latest < count && !__atomic_compare_exchange_n(
                                     &bucket->latest, &latest, count, true,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        }
        __atomic_sub_fetch(&bucket->under_way, 1, __ATOMIC_SEQ_CST);
    }
    return moved;
}

static const void *
page_at(uint64_t offset)
{
    const struct wiredtiger_lookup *lookup = own.chain.context;
    for (uint64_t i = 0; i < lookup->kept; ++i) {
        if (lookup->offsets[i] == offset)
            return lookup->pages[i];
    }
    return lookup->xrp.offset == offset ? lookup->xrp.data : NULL;
}

static const void *
read_earlier(int fd, uint64_t offset)
{
    const struct bucket *bucket = &buckets[offset / PAGE_BYTES % BUCKETS];
    const bool is_current =
        own.has_pages && own.fd == fd &&
        own.closes == __atomic_load_n(&closes, __ATOMIC_SEQ_CST) &&
        !__atomic_load_n(&bucket->under_way, __ATOMIC_SEQ_CST) &&
        __atomic_load_n(&bucket->latest, __ATOMIC_SEQ_CST) <= own.writes;
    return is_current ? page_at(offset) : NULL;
}

static const void *
read_to_leaf(int fd, uint64_t offset)
{
    if (!own.chain.context)
        own.chain = chain_open();
    struct wiredtiger_lookup *lookup = own.chain.context;
    memcpy(lookup->key, sought_key, sizeof lookup->key);
    lookup->kept = 0;
    own.fd = fd;
    own.writes = __atomic_load_n(&writes, __ATOMIC_SEQ_CST);
    own.closes = __atomic_load_n(&closes, __ATOMIC_SEQ_CST);
    own.has_pages = chain_read(&own.chain, fd, offset, PAGE_BYTES) > 0;
    return own.has_pages ? page_at(offset) : NULL;
}

ssize_t
pread(int fd, void *data, size_t size, off_t offset)
{
    const void *page = NULL;
    if (sought_key && size == PAGE_BYTES)
        page = read_earlier(fd, offset) ?: read_to_leaf(fd, offset);
    if (!page)
        return syscall(SYS_pread64, fd, data, size, offset);
    memcpy(data, page, size);
    return (ssize_t)size;
}
