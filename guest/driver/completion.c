// SPDX-License-Identifier: GPL-2.0-only
/* Handles the interrupt by which channels report completions and errors (Moneta-D section 4.4). */
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/msi.h>
#include <linux/pci.h>
#include <linux/wait_bit.h>

#include "completion.h"

static void end_tag(const struct vba_channel *channel, u32 tag, u32 status)
{
	/*
	 * A sleeper joins the wait queue and then reads the status. This stores the status and then
	 * reads the wait queue, so the barrier keeps a wake-up from being lost.
	 */
	smp_store_mb(*vba_tag_status(channel, tag), status);
	wake_up_var(vba_tag_status(channel, tag));
}

/*
 * Passes a channel's completions on to its process. If its threads sleep, the handler ends their
 * tags. If they spin, one of them reads TAG_STATUS when it sees the count change.
 */
static void forward(const struct vba_channel *channel)
{
	unsigned long tags;
	unsigned int tag;

	if (channel->flags & VBA_CHANNEL_SLEEPS) {
		tags = readq(channel->registers + VBA_MONETA_TAG_STATUS);
		for_each_set_bit(tag, &tags, BITS_PER_LONG)
			end_tag(channel, tag, VBA_MONETA_OK);
	}
	WRITE_ONCE(*channel->completion_count, *channel->completion_count + 1);
}

static void report_errors(struct vba_moneta *moneta)
{
	for (u64 error; (error = readq(moneta->control + VBA_MONETA_ERROR_QUEUE));) {
		const struct vba_channel *channel = xa_load(&moneta->channels, error >> 16);

		if (channel)
			end_tag(channel, (u8)(error >> 8), (u8)error);
	}
}

static irqreturn_t on_interrupt(int irq, void *data)
{
	struct vba_moneta *moneta = data;
	u64 status;

	xa_lock(&moneta->channels);
	do {
		unsigned long members;
		unsigned int member;
		u32 first;

		status = readq(moneta->control + VBA_MONETA_CHANNEL_STATUS);
		members = (u32)status;
		first = (u16)(status >> VBA_MONETA_GROUP_SIZE) * VBA_MONETA_GROUP_SIZE;
		for_each_set_bit(member, &members, VBA_MONETA_GROUP_SIZE) {
			const struct vba_channel *channel =
				xa_load(&moneta->channels, first + member);

			if (channel)
				forward(channel);
		}
		if (status & VBA_MONETA_HAS_ERRORS)
			report_errors(moneta);
	} while (status & VBA_MONETA_MORE_GROUPS);
	xa_unlock(&moneta->channels);
	return IRQ_HANDLED;
}

/* This adds one MSI-X vector to those that Linux's NVMe driver has on the same PCI function. */
int vba_completions_start(struct vba_moneta *moneta)
{
	struct msi_map map = pci_msix_alloc_irq_at(
		moneta->pci, readq(moneta->control + VBA_MONETA_VECTOR), NULL);
	int err;

	if (map.index < 0)
		return map.index;
	err = request_irq(map.virq, on_interrupt, 0, "vbasim-channels", moneta);
	if (err) {
		pci_msix_free_irq(moneta->pci, map);
		return err;
	}
	moneta->vector = map;
	/* Linux might pick the core of a tenant that has no channel. */
	irq_set_affinity(map.virq, cpumask_of(raw_smp_processor_id()));
	/* Commands may have ended while there was no vector. */
	local_irq_disable();
	on_interrupt(map.virq, moneta);
	local_irq_enable();
	return 0;
}

void vba_completions_stop(struct vba_moneta *moneta)
{
	if (!moneta->vector.virq)
		return;
	free_irq(moneta->vector.virq, moneta);
	pci_msix_free_irq(moneta->pci, moneta->vector);
	moneta->vector.virq = 0;
}
