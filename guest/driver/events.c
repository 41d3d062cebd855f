// SPDX-License-Identifier: GPL-2.0-only
/* What the driver does on the events of the kernel's patch direct-events. */

#include <linux/direct_events.h>
#include <linux/pci.h>
#include <linux/sched/mm.h>

#include <asm/trapnr.h>

#include "file.h"
#include "moneta.h"
#include "queue.h"

static void detach_writers_in(struct vba_file *file, void *mm)
{
	vba_detach_writers(file, mm);
}

/* The next fmap() gives no right to write under a limit, and gives it back once that is lifted. */
static void on_size_limit(struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);

	if (!mm)
		return;
	/* An fmap() that has seen the old limit is now either listed, or looks again. */
	mmap_read_lock(mm);
	vba_for_each_file(detach_writers_in, mm);
	mmap_read_unlock(mm);
	mmput(mm);
}

/* The size and the times are settled now, since that would block once the freeze is whole. */
static void freeze_file(struct vba_file *file, void *sb)
{
	if (!file->lenders || file->inode->i_sb != sb)
		return;
	file->awaits_thaw = true;
	vba_end_appends(file);
	vba_detach_writers(file, NULL);
	vba_settle_times(file);
}

static void on_freeze(struct super_block *sb)
{
	vba_for_each_file(freeze_file, sb);
}

/* A controller that is only shut down keeps its queues until it starts again. */
static void on_controller(struct device *function, bool live)
{
	vba_queues_abort(to_pci_dev(function));
	vba_moneta_follow(to_pci_dev(function), live);
}

static bool on_fault(struct pt_regs *regs, int trap)
{
	if (regs->r13 != VBA_CATCHES_FAULTS || (trap != X86_TRAP_PF && trap != X86_TRAP_GP))
		return false;
	regs->r13 = 0;
	regs->ip = regs->r14;
	regs->sp = regs->r15;
	return true;
}

static void on_metadata(size_t bytes)
{
	vba_count(VBA_METADATA_BYTES, (long)bytes);
}

void vba_events_init(void)
{
	static const struct direct_events events = {
		.size_limit = on_size_limit,
		.freeze = on_freeze,
		.controller = on_controller,
		.fault = on_fault,
		.metadata = on_metadata,
	};

	direct_events = &events;
}
