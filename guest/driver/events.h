/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_EVENTS_H
#define VBASIM_EVENTS_H

/* Asks the kernel to report the events of its patch direct-events to the driver. */
void vba_events_init(void);

#endif
