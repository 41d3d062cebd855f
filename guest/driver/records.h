/* SPDX-License-Identifier: GPL-2.0-only OR BSD-3-Clause */
/*
 * The kernel's copy of the drive's permission table (Moneta-D section 4.3). It needs nothing of
 * Linux, so the bench host and the model tests run this same code. The caller serialises all calls.
 */
#ifndef VBASIM_RECORDS_H
#define VBASIM_RECORDS_H

#include "guest/abi/moneta.h"

/* A place in a ring of records, by index. */
struct vba_link {
	uint32_t previous;
	uint32_t next;
};

/* One open file's rights in one channel. It starts with `records` at 0. */
struct vba_owner {
	uint32_t channel;
	uint32_t records; /* any one of them */
	bool writable;
	bool merges;
};

enum vba_ring { VBA_BY_AGE, VBA_BY_OWNER, VBA_RINGS };

struct vba_record {
	struct vba_moneta_entry entry;
	uint32_t parent; /* or, while it is free, the next that is */
	struct vba_link links[VBA_RINGS];
	struct vba_owner *owner;
	bool changed;
};

/* The caller sets the first five fields. The rest, and the arrays, start as zeros. */
struct vba_records {
	uint32_t capacity;
	struct vba_record *all;		   /* capacity + 1 */
	uint32_t *roots;		   /* one per channel */
	struct vba_moneta_change *changes; /* VBA_MONETA_MOST_CHANGES */
	/* Has the drive make the first `count` changes. They leave every tree whole. */
	void (*send)(struct vba_records *records, uint32_t count);

	uint32_t unsent;
	uint32_t ever_used;
	uint32_t first_free;
	uint32_t oldest;

	uint32_t held;
	uint64_t evictions;
	uint64_t merges;
};

/* records.c. The drive is sure to have a change only after vba_records_commit(). */

/*
 * Lets the owner's channel use blocks `first` to `last`. If the table is full, the oldest record of
 * any channel makes way.
 */
void vba_records_grant(struct vba_records *records, struct vba_owner *owner, uint32_t first,
		       uint32_t last);
void vba_records_withdraw(struct vba_records *records, uint32_t channel, uint32_t first,
			  uint32_t last);
void vba_records_disown(struct vba_records *records, struct vba_owner *owner);
/* Adds a change that is not to the table. */
void vba_records_note(struct vba_records *records, struct vba_moneta_change change);
void vba_records_commit(struct vba_records *records);

/* trees.c: the red-black trees, for records.c. Linux's own cannot say which nodes they change. */

/* The channel's lowest record that reaches `block`, or 0. */
uint32_t vba_tree_find(const struct vba_records *records, uint32_t channel, uint64_t block);
/* The record's entry has its blocks and rights, and no children. */
void vba_tree_insert(struct vba_records *records, uint32_t channel, uint32_t node);
void vba_tree_erase(struct vba_records *records, uint32_t channel, uint32_t node);

/* No insertion or erasure adds more changes than this. */
#define VBA_TREE_MOST_CHANGES 128U

#endif
