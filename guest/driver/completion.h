/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_COMPLETION_H
#define VBASIM_COMPLETION_H

#include "front_end.h"

/* These take and free the drive's interrupt vector for channels. */
int vba_completions_start(struct vba_moneta *moneta);
void vba_completions_stop(struct vba_moneta *moneta);

#endif
