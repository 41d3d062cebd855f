/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fixed-width integers for headers that the kernel, programs and models share.
 */
#ifndef VBASIM_ABI_TYPES_H
#define VBASIM_ABI_TYPES_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stdint.h>
#endif

#endif
