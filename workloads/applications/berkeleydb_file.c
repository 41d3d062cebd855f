// SPDX-License-Identifier: BSD-3-Clause

// The layouts here are those of Berkeley DB 5.3's src/dbinc/db_page.h, which
// is not among its installed headers.

#include "workloads/applications/berkeleydb_file.h"

#include <db.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workloads/support.h"

// The start of a file's first page.
struct metadata
{
    uint8_t before_page_size[20];
    uint32_t page_size;
    uint8_t before_id[28];
    char id[DB_FILE_ID_LEN];
};

enum page_type
{
    FREE = 0,
    BTREE_INTERNAL = 3,
    BTREE_LEAF = 5,
    OVERFLOW = 7, // holds part of a value that is too long for a leaf
    HASH_BUCKET = 13,
};

// Items fill a page from its end, and `offsets` grows towards them.
struct page
{
    uint8_t position_and_neighbours[20];
    uint16_t entries;
    uint16_t first_item; // in an overflow page, the length of the data
    uint8_t level;
    uint8_t type;
    uint16_t offsets[];
};

enum
{
    HEADER_BYTES = offsetof(struct page, offsets),
    // In both kinds of file, this type of item points to overflow pages.
    ITEM_ELSEWHERE = 3,
};

// A leaf's item has its data in place of the last three fields.
struct btree_item
{
    uint16_t length;
    uint8_t type;
    uint8_t unused;
    uint32_t page;
    uint32_t count;
};

static void
zero(void *base, size_t start, size_t end)
{
    memset((char *)base + start, 0, end - start);
}

static void
clean_btree_item(struct btree_item *item, bool in_leaf)
{
    if (in_leaf && item->type == ITEM_ELSEWHERE) {
        item->length = 0;
        item->unused = 0;
        return;
    }
    if (!in_leaf) {
        item->unused = 0;
        item->count = 0; // only a tree with record numbers uses it
    }
    const size_t end =
        item->length +
        (in_leaf ? offsetof(struct btree_item, unused) : sizeof *item);
    zero(item, end, roundup(end, sizeof(uint32_t)));
}

static void
clean_page(struct page *page, size_t size)
{
    // This also fills the holes that a hash table has for its future buckets.
    // Whether those stay holes would depend on the host's file system.
    if (page->type == FREE)
        zero(page, HEADER_BYTES, size);
    if (page->type == OVERFLOW)
        zero(page, HEADER_BYTES + page->first_item, size);
    if (page->type != BTREE_INTERNAL && page->type != BTREE_LEAF &&
        page->type != HASH_BUCKET)
        return;
    zero(page, HEADER_BYTES + page->entries * sizeof *page->offsets,
         page->entries ? page->first_item : size);
    for (unsigned i = 0; i < page->entries; ++i) {
        uint8_t *item = (uint8_t *)page + page->offsets[i];
        if (page->type != HASH_BUCKET)
            clean_btree_item((struct btree_item *)item,
                             page->type == BTREE_LEAF);
        else if (*item == ITEM_ELSEWHERE)
            zero(item, 1, sizeof(uint32_t));
    }
}

void
berkeleydb_file_normalise(const char *path)
{
    struct stat status;
    const int fd = open(path, O_RDWR);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(1, "%s", path);
    const size_t size = status.st_size;
    char *file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (file == MAP_FAILED)
        err(1, "%s", path);

    struct metadata *metadata = (struct metadata *)file;
    strncpy(metadata->id, "vbasim", sizeof metadata->id);
    for (size_t at = metadata->page_size; at < size; at += metadata->page_size)
        clean_page((struct page *)(file + at), metadata->page_size);
    if (munmap(file, size) != 0 || close(fd) != 0)
        err(1, "%s", path);
}
