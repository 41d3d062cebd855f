// SPDX-License-Identifier: BSD-3-Clause
#pragma once

// With the variable VBASIM_FIO_READER set, prints what fio has read of its job
// file, and exits.
void reader_finish(void);
