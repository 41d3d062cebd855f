/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_REVOCATION_H
#define VBASIM_REVOCATION_H

#include "file.h"

/* Marks a direct opener as revoked. The caller has already unlinked its attachments. */
void vba_end_direct(struct vba_file *file, struct vba_opener *opener);

/* Takes direct access away from every opener that has it. */
void vba_revoke(struct vba_file *file);

/*
 * Notes that the current process is about to change the file's size or blocks. If another process
 * has done so while the file was direct, access is revoked.
 */
void vba_note_changer(struct vba_file *file);

#endif
