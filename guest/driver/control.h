/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_CONTROL_H
#define VBASIM_CONTROL_H

#include <linux/io.h>

#include "guest/abi/control.h"

/* The control port's registers, or NULL on a machine that has no control port. */
extern void __iomem *vba_control;

int vba_control_init(void);

#endif
