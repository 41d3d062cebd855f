// SPDX-License-Identifier: GPL-2.0-only OR BSD-3-Clause
/* Which records the permission table holds: merging, cutting and eviction. */
#include "records.h"

void vba_records_commit(struct vba_records *records)
{
	uint32_t count = records->unsent;

	for (struct vba_moneta_change *change = records->changes; change < records->changes + count;
	     change++) {
		if (change->kind == VBA_MONETA_SET_ROOT) {
			change->root = records->roots[change->index];
		} else if (change->kind == VBA_MONETA_SET_ENTRY) {
			change->entry = records->all[change->index].entry;
			records->all[change->index].changed = false;
		}
	}
	records->unsent = 0;
	if (count)
		records->send(records, count);
}

static void make_room_for_changes(struct vba_records *records)
{
	if (records->unsent > VBA_MONETA_MOST_CHANGES - VBA_TREE_MOST_CHANGES)
		vba_records_commit(records);
}

void vba_records_note(struct vba_records *records, struct vba_moneta_change change)
{
	make_room_for_changes(records);
	records->changes[records->unsent++] = change;
}

static void join_ring(struct vba_record *all, enum vba_ring ring, uint32_t *first, uint32_t node)
{
	uint32_t last = *first ? all[*first].links[ring].previous : node;

	if (!*first)
		*first = node;
	all[node].links[ring] = (struct vba_link){last, *first};
	all[last].links[ring].next = node;
	all[*first].links[ring].previous = node;
}

static void leave_ring(struct vba_record *all, enum vba_ring ring, uint32_t *first, uint32_t node)
{
	struct vba_link link = all[node].links[ring];

	all[link.previous].links[ring].next = link.next;
	all[link.next].links[ring].previous = link.previous;
	if (*first == node)
		*first = link.next == node ? 0 : link.next;
}

static void drop(struct vba_records *records, uint32_t node)
{
	struct vba_record *record = &records->all[node];

	make_room_for_changes(records);
	vba_tree_erase(records, record->owner->channel, node);
	leave_ring(records->all, VBA_BY_AGE, &records->oldest, node);
	leave_ring(records->all, VBA_BY_OWNER, &record->owner->records, node);
	record->parent = records->first_free;
	records->first_free = node;
	records->held--;
}

/* The drive does not say which records it uses, so age is all that there is to go by. */
static void add(struct vba_records *records, struct vba_owner *owner, uint32_t first, uint32_t last)
{
	struct vba_record *record;
	uint32_t node;

	if (records->held == records->capacity) {
		drop(records, records->oldest);
		records->evictions++;
	}
	node = records->first_free ?: ++records->ever_used;
	record = &records->all[node];
	records->first_free = record->parent;
	records->held++;

	make_room_for_changes(records);
	record->owner = owner;
	record->entry = (struct vba_moneta_entry){
		.first = first, .last = last, .flags = owner->writable ? VBA_MONETA_WRITABLE : 0};
	vba_tree_insert(records, owner->channel, node);
	join_ring(records->all, VBA_BY_AGE, &records->oldest, node);
	join_ring(records->all, VBA_BY_OWNER, &owner->records, node);
}

void vba_records_withdraw(struct vba_records *records, uint32_t channel, uint32_t first,
			  uint32_t last)
{
	for (;;) {
		uint32_t node = vba_tree_find(records, channel, first);
		struct vba_moneta_entry old = records->all[node].entry;
		struct vba_owner *owner = records->all[node].owner;

		if (!node || old.first > last)
			return;
		drop(records, node);
		if (old.first < first)
			add(records, owner, old.first, first - 1);
		if (old.last > last)
			add(records, owner, last + 1, old.last);
	}
}

/* If the block is in a record of the owner's, that goes, and the range grows to cover it. */
static void absorb(struct vba_records *records, struct vba_owner *owner, uint64_t block,
		   uint32_t *first, uint32_t *last)
{
	uint32_t node = vba_tree_find(records, owner->channel, block);
	const struct vba_record *record = &records->all[node];

	if (!node || record->owner != owner || record->entry.first > block)
		return;
	if (record->entry.first < *first)
		*first = record->entry.first;
	if (record->entry.last > *last)
		*last = record->entry.last;
	drop(records, node);
	records->merges++;
}

void vba_records_grant(struct vba_records *records, struct vba_owner *owner, uint32_t first,
		       uint32_t last)
{
	uint32_t node = vba_tree_find(records, owner->channel, first);
	const struct vba_record *found = &records->all[node];
	uint64_t after = last + 1ULL;

	if (node && found->entry.first <= first && found->entry.last >= last &&
	    (found->owner->writable || !owner->writable))
		return;
	if (owner->merges) {
		if (first > 0)
			absorb(records, owner, first - 1, &first, &last);
		absorb(records, owner, after, &first, &last);
	}
	vba_records_withdraw(records, owner->channel, first, last);
	add(records, owner, first, last);
}

void vba_records_disown(struct vba_records *records, struct vba_owner *owner)
{
	while (owner->records)
		drop(records, owner->records);
}
