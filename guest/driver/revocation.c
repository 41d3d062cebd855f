// SPDX-License-Identifier: GPL-2.0-only
/* Ends direct access to a file, so that its users go through the kernel (BypassD section 3.6). */

#include <linux/pagemap.h>

#include "append.h"
#include "links.h"
#include "revocation.h"

void vba_end_direct(struct vba_file *file, struct vba_opener *opener)
{
	opener->interface = VBA_REVOKED;
	if (file->direct == 1) {
		/* Reads and read-ahead may have cached blocks that were then written directly. */
		invalidate_inode_pages2(file->inode->i_mapping);
		file->changer = 0;
	}
	/* Release: a kernel read that sees 0 trusts the page cache, so that is emptied first. */
	smp_store_release(&file->direct, file->direct - 1);
}

void vba_revoke(struct vba_file *file)
{
	struct vba_opener *opener;

	vba_end_appends(file);
	list_for_each_entry(opener, &file->openers, node) {
		if (opener->interface == VBA_DIRECT) {
			vba_detach(file, opener);
			vba_end_direct(file, opener);
			vba_count(VBA_REVOCATIONS, 1);
		}
	}
}

void vba_note_changer(struct vba_file *file)
{
	if (file->changer && file->changer != current->tgid)
		vba_revoke(file);
	if (file->direct)
		file->changer = current->tgid;
}
