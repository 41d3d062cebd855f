// SPDX-License-Identifier: GPL-2.0-only
/* Lets a thread sleep until its command on a channel has ended (Moneta-D section 4.4). */

#include <linux/wait_bit.h>

#include "channel.h"
#include "sleep.h"

/*
 * Closing a channel frees its page of statuses, so the status is read only while the channel is
 * still listed. A closed channel ends the wait.
 */
static bool has_ended(struct vba_channel *channel, u32 tag)
{
	struct xarray *channels = &channel->moneta->channels;
	bool ended;

	xa_lock_irq(channels);
	ended = xa_load(channels, channel->id) != channel ||
		READ_ONCE(*vba_tag_status(channel, tag)) != VBA_MONETA_PENDING;
	xa_unlock_irq(channels);
	return ended;
}

int vba_channel_sleep(struct pci_dev *pci, u32 id, u32 tag)
{
	struct vba_channel *channel = vba_channel_get(pci, id);
	int err = -EINVAL;

	if (!channel)
		return -ENXIO;
	if (tag < channel->moneta->tags && channel->flags & VBA_CHANNEL_SLEEPS)
		err = wait_var_event_killable(vba_tag_status(channel, tag),
					      has_ended(channel, tag));
	vba_channel_put(channel);
	return err;
}
