// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/zeros.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum
{
    SECTOR = 512,
    CHUNK = 1 << 20,
};

struct directory
{
    ext2_filsys fs;
    int fd; // of its source
};

struct range
{
    off_t start;
    off_t end;
};

// Moves on to the next range between holes, in whole blocks. A file that has
// all its blocks has no holes, even if they were never written.
static bool
next_data(int fd, const struct stat *status, off_t block, struct range *range)
{
    if (range->end >= status->st_size)
        return false;
    if (status->st_blocks * SECTOR >= status->st_size) {
        range->end = status->st_size;
        return true;
    }
    const off_t start = lseek(fd, range->end, SEEK_DATA);
    const off_t end = start < 0 ? start : lseek(fd, start, SEEK_HOLE);
    if (end < 0 && errno != ENXIO)
        err(1, "looking for holes");
    *range = (struct range){start / block * block,
                            MIN(roundup(end, block), status->st_size)};
    return end >= 0;
}

static bool
lacks_blocks(ext2_filsys fs, ext2_ino_t number, int fd,
             const struct stat *status)
{
    struct ext2_inode inode;
    check(ext2fs_read_inode(fs, number, &inode), "reading an inode");
    for (struct range data = {0}; next_data(fd, status, fs->blocksize, &data);)
        for (off_t at = data.start; at < data.end; at += fs->blocksize) {
            blk64_t block = 0;
            check(ext2fs_bmap2(fs, number, &inode, NULL, 0, at / fs->blocksize,
                               NULL, &block),
                  "finding a block");
            if (!block)
                return true;
        }
    return false;
}

// Filling only the holes would scatter the file over many extents.
static void
write_again(ext2_filsys fs, ext2_ino_t number, int fd,
            const struct stat *status, const char *name)
{
    static char chunk[CHUNK];
    ext2_file_t file = NULL;
    check(ext2fs_punch(fs, number, NULL, NULL, 0, ~0ULL), name);
    check(ext2fs_file_open(fs, number, EXT2_FILE_WRITE, &file), name);
    for (struct range data = {0}; next_data(fd, status, fs->blocksize, &data);)
        for (off_t at = data.start; at < data.end; at += CHUNK) {
            const ssize_t length = MIN(CHUNK, data.end - at);
            if (pread(fd, chunk, length, at) != length)
                errx(1, "%s: it changed while it was read", name);
            check(ext2fs_file_llseek(file, at, EXT2_SEEK_SET, NULL), name);
            check(ext2fs_file_write(file, chunk, length, NULL), name);
        }
    check(ext2fs_file_close(file), name);
}

static void walk(ext2_filsys fs, ext2_ino_t number, int fd);

static int
visit(ext2_ino_t parent, int kind, struct ext2_dir_entry *entry, int offset,
      int size, char *block, void *argument)
{
    (void)parent, (void)offset, (void)size, (void)block;
    const struct directory *directory = argument;
    char name[EXT2_NAME_LEN + 1];
    snprintf(name, sizeof name, "%.*s", ext2fs_dirent_name_len(entry),
             entry->name);
    // The source has neither lost+found nor the workload's file.
    struct stat status;
    if (kind != DIRENT_OTHER_FILE ||
        fstatat(directory->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
        return 0;
    const int fd = openat(directory->fd, name, O_RDONLY);
    if (fd < 0)
        err(1, "%s", name);
    if (S_ISDIR(status.st_mode))
        walk(directory->fs, entry->inode, fd);
    else if (lacks_blocks(directory->fs, entry->inode, fd, &status))
        write_again(directory->fs, entry->inode, fd, &status, name);
    close(fd);
    return 0;
}

static void
walk(ext2_filsys fs, ext2_ino_t number, int fd)
{
    check(ext2fs_dir_iterate2(fs, number, 0, NULL, visit,
                              &(struct directory){fs, fd}),
          "listing a directory");
}

void
zeros_store(ext2_filsys fs, const char *source)
{
    const int fd = open(source, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        err(1, "%s", source);
    walk(fs, EXT2_ROOT_INO, fd);
    close(fd);
}
