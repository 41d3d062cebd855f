// SPDX-License-Identifier: BSD-3-Clause

// On the XRP-style path, WiredTiger gets a page that a chain has already read
// only while the file still holds that page. A chain is one plain read here,
// so this program runs on any Linux.

#include <sys/syscall.h>

#include "tests/guest/check.h"
#include "workloads/applications/sought.h"
#include "workloads/xrp/chain.h"
#include "workloads/xrp/lookups.h"

_Thread_local const char *sought_key = "a key that is sought";
static struct wiredtiger_lookup lookup;
static int chains;

struct chain
chain_open(void)
{
    return (struct chain){-1, &lookup};
}

int
chain_read(const struct chain *chain, int fd, uint64_t offset, size_t bytes)
{
    struct vba_xrp_context *context = chain->context;
    context->offset = offset;
    CHECK(syscall(SYS_pread64, fd, context->data, bytes, offset) ==
          (long)bytes);
    ++chains;
    return 1;
}

static void
store(int fd, int number, char letter)
{
    const char page[PAGE_BYTES] = {letter};
    CHECK(pwrite(fd, page, sizeof page, (off_t)number * PAGE_BYTES) ==
          PAGE_BYTES);
}

static char
first_letter(int fd)
{
    char page[PAGE_BYTES];
    CHECK(pread(fd, page, sizeof page, 0) == PAGE_BYTES);
    return page[0];
}

int
main(void)
{
    const int one = open("one", O_RDWR | O_CREAT, 0600);
    const int other = open("other", O_RDWR | O_CREAT, 0600);
    store(one, 0, 'a');
    store(other, 0, 'z');
    CHECK(first_letter(one) == 'a' && chains == 1);
    store(one, 1, 'b');
    CHECK(first_letter(one) == 'a' && chains == 1);

    store(one, 0, 'c');
    CHECK(first_letter(one) == 'c');
    CHECK(first_letter(other) == 'z');

    CHECK(close(other) == 0 && open("one", O_RDONLY) == other);
    CHECK(first_letter(other) == 'c');
    return 0;
}
