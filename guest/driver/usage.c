// SPDX-License-Identifier: GPL-2.0-only
/* Counts what the driver holds and has done, for the `usage` file in sysfs. */

#include <linux/device.h>
#include <linux/tick.h>

#include "usage.h"

static atomic_long_t counts[VBA_USAGE_COUNT];

void vba_count(enum vba_usage what, long change)
{
	atomic_long_add(change, &counts[what]);
}

/* Interrupts count as busy time, even on a core that is otherwise idle. */
static int show_cores(char *page, int length)
{
	u64 now = 0, busy = 0;
	int cpu;

	for_each_online_cpu(cpu) {
		u64 idle = get_cpu_idle_time_us(cpu, NULL) + get_cpu_iowait_time_us(cpu, NULL);

		now = ktime_to_us(ktime_get());
		busy += now - idle;
	}
	return sysfs_emit_at(page, length, "cpu.elapsed_us %llu\ncpu.busy_us %llu\n", now, busy);
}

static ssize_t usage_show(struct device *dev, struct device_attribute *attr, char *page)
{
	static const char *const names[VBA_USAGE_COUNT] = {
		[VBA_PASIDS] = "pasids",
		[VBA_QUEUES] = "queues",
		[VBA_ATTACHMENTS] = "attachments",
		[VBA_SHARED_PAGES] = "shared_pages",
		[VBA_TABLE_PAGES] = "table_pages",
		[VBA_COLD_FMAPS] = "cold_fmaps",
		[VBA_REVOCATIONS] = "revocations",
		[VBA_ASYNC_REQUESTS] = "async_requests",
		[VBA_MEMORY_MAPS] = "memory_maps",
		[VBA_METADATA_BYTES] = "metadata_bytes",
		[VBA_CHANNELS] = "channels",
		[VBA_RECORDS] = "records",
		[VBA_EVICTIONS] = "evictions",
		[VBA_MERGES] = "merges",
		[VBA_UPDATE_TICKS] = "update_ticks",
		[VBA_MEDIATED_SUBMITS] = "mediated_submits",
		[VBA_MEDIATED_POLLS] = "mediated_polls",
	};
	int length = 0;

	for (int i = 0; i < VBA_USAGE_COUNT; i++)
		length += sysfs_emit_at(page, length, "driver.%s %ld\n", names[i],
					atomic_long_read(&counts[i]));
	return length + show_cores(page, length);
}
DEVICE_ATTR_RO(usage);
