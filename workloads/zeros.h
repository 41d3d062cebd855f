// SPDX-License-Identifier: BSD-3-Clause
#pragma once

#include <err.h>
#include <sys/types.h>

#include <et/com_err.h>
#include <ext2fs/ext2fs.h>

static inline void
check(errcode_t code, const char *what)
{
    if (code)
        errx(1, "%s: %s", what, error_message(code));
}

// `mke2fs -d` has copied the directory `source` into the file system, and made
// a hole of every block of zeros. This stores those blocks, so that only the
// source's own holes remain.
void zeros_store(ext2_filsys fs, const char *source);
