// SPDX-License-Identifier: GPL-2.0-only
/* Counts what the driver holds and has done, for the `usage` file in sysfs. */

#include <linux/device.h>

#include "driver.h"

static atomic_long_t counts[VBA_USAGE_COUNT];

void vba_count(enum vba_usage what, long change)
{
	atomic_long_add(change, &counts[what]);
}

static ssize_t usage_show(struct device *dev, struct device_attribute *attr, char *page)
{
	static const char *const names[VBA_USAGE_COUNT] = {
		[VBA_PASIDS] = "pasids",	   [VBA_QUEUES] = "queues",
		[VBA_ATTACHMENTS] = "attachments", [VBA_SHARED_PAGES] = "shared_pages",
		[VBA_TABLE_PAGES] = "table_pages", [VBA_COLD_FMAPS] = "cold_fmaps",
		[VBA_REVOCATIONS] = "revocations", [VBA_ASYNC_REQUESTS] = "async_requests",
	};
	int length = 0;

	for (int i = 0; i < VBA_USAGE_COUNT; i++)
		length += sysfs_emit_at(page, length, "driver.%s %ld\n", names[i],
					atomic_long_read(&counts[i]));
	return length;
}
DEVICE_ATTR_RO(usage);
