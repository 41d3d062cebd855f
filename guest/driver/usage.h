/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_USAGE_H
#define VBASIM_USAGE_H

#include <linux/device.h>

enum vba_usage {
	VBA_PASIDS,
	VBA_QUEUES,
	VBA_ATTACHMENTS,
	VBA_SHARED_PAGES,
	VBA_TABLE_PAGES,
	VBA_COLD_FMAPS,
	VBA_REVOCATIONS,
	VBA_ASYNC_REQUESTS,
	VBA_MEMORY_MAPS,
	VBA_METADATA_BYTES,
	VBA_CHANNELS,
	VBA_RECORDS,
	VBA_EVICTIONS,
	VBA_MERGES,
	VBA_UPDATE_TICKS,
	VBA_MEDIATED_SUBMITS,
	VBA_MEDIATED_POLLS,
	VBA_USAGE_COUNT,
};

extern struct device_attribute dev_attr_usage;
void vba_count(enum vba_usage what, long change);

#endif
