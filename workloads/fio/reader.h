// SPDX-License-Identifier: GPL-2.0-only
#pragma once

// With the variable VBASIM_FIO_READER set, prints what fio has read of its job
// file, and exits.
void reader_finish(void);
