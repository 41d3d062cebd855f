// SPDX-License-Identifier: GPL-2.0-only OR BSD-3-Clause
/* Red-black trees in an array, with a list of the nodes that each operation changes. */
#include "records.h"

enum side { LEFT, RIGHT };

struct tree {
	struct vba_records *records;
	uint32_t channel;
};

static struct vba_record *at(struct tree tree, uint32_t node)
{
	return &tree.records->all[node];
}

static enum side opposite(enum side side)
{
	return side == LEFT ? RIGHT : LEFT;
}

static uint32_t child(struct tree tree, uint32_t node, enum side side)
{
	return side == LEFT ? at(tree, node)->entry.left : at(tree, node)->entry.right;
}

static enum side side_of(struct tree tree, uint32_t parent, uint32_t node)
{
	return child(tree, parent, LEFT) == node ? LEFT : RIGHT;
}

static bool is_red(struct tree tree, uint32_t node)
{
	return at(tree, node)->entry.flags & VBA_MONETA_RED;
}

/* Its contents are filled in when it is sent. */
static void list_change(struct tree tree, uint32_t kind, uint32_t index)
{
	tree.records->changes[tree.records->unsent++] =
		(struct vba_moneta_change){.kind = kind, .index = index};
}

static void touch(struct tree tree, uint32_t node)
{
	if (!at(tree, node)->changed)
		list_change(tree, VBA_MONETA_SET_ENTRY, node);
	at(tree, node)->changed = true;
}

static void paint(struct tree tree, uint32_t node, bool red)
{
	if (is_red(tree, node) != red) {
		at(tree, node)->entry.flags ^= VBA_MONETA_RED;
		touch(tree, node);
	}
}

/* With no parent, the node becomes the root. */
static void adopt(struct tree tree, uint32_t parent, enum side side, uint32_t node)
{
	struct vba_moneta_entry *entry = &at(tree, parent)->entry;

	if (node)
		at(tree, node)->parent = parent;
	if (parent) {
		*(side == LEFT ? &entry->left : &entry->right) = node;
		touch(tree, parent);
	} else {
		tree.records->roots[tree.channel] = node;
		list_change(tree, VBA_MONETA_SET_ROOT, tree.channel);
	}
}

static void replace(struct tree tree, uint32_t node, uint32_t other)
{
	uint32_t parent = at(tree, node)->parent;

	adopt(tree, parent, side_of(tree, parent, node), other);
}

/* The node goes down to that side, under its child from the other. */
static void rotate(struct tree tree, uint32_t node, enum side side)
{
	uint32_t riser = child(tree, node, opposite(side));

	adopt(tree, node, opposite(side), child(tree, riser, side));
	replace(tree, node, riser);
	adopt(tree, riser, side, node);
}

uint32_t vba_tree_find(const struct vba_records *records, uint32_t channel, uint64_t block)
{
	uint32_t found = 0;

	for (uint32_t node = records->roots[channel]; node;) {
		const struct vba_moneta_entry *entry = &records->all[node].entry;

		if (entry->last >= block)
			found = node;
		node = entry->last >= block ? entry->left : entry->right;
	}
	return found;
}

/* The node is red, and its parent may be too. */
static void balance_red(struct tree tree, uint32_t node)
{
	while (is_red(tree, at(tree, node)->parent)) {
		uint32_t parent = at(tree, node)->parent;
		uint32_t grandparent = at(tree, parent)->parent;
		enum side side = side_of(tree, grandparent, parent);
		uint32_t uncle = child(tree, grandparent, opposite(side));

		paint(tree, grandparent, true);
		if (is_red(tree, uncle)) {
			paint(tree, parent, false);
			paint(tree, uncle, false);
			node = grandparent;
			continue;
		}
		if (side_of(tree, parent, node) != side) {
			rotate(tree, parent, side);
			parent = node;
		}
		paint(tree, parent, false);
		rotate(tree, grandparent, opposite(side));
		break;
	}
	paint(tree, tree.records->roots[tree.channel], false);
}

void vba_tree_insert(struct vba_records *records, uint32_t channel, uint32_t node)
{
	struct tree tree = {records, channel};
	enum side side = LEFT;
	uint32_t parent = 0;

	for (uint32_t next = records->roots[channel]; next; next = child(tree, parent, side)) {
		parent = next;
		side = at(tree, node)->entry.first < at(tree, parent)->entry.first ? LEFT : RIGHT;
	}
	paint(tree, node, true);
	adopt(tree, parent, side, node);
	balance_red(tree, node);
}

/* Paths through `node`, which may be none, have one black node too few. */
static void balance_black(struct tree tree, uint32_t parent, uint32_t node)
{
	while (parent && !is_red(tree, node)) {
		enum side near = side_of(tree, parent, node), far = opposite(near);
		uint32_t sibling = child(tree, parent, far);

		if (is_red(tree, sibling)) {
			paint(tree, sibling, false);
			paint(tree, parent, true);
			rotate(tree, parent, near);
		} else if (is_red(tree, child(tree, sibling, far))) {
			paint(tree, child(tree, sibling, far), false);
			paint(tree, sibling, is_red(tree, parent));
			paint(tree, parent, false);
			rotate(tree, parent, near);
			return;
		} else if (is_red(tree, child(tree, sibling, near))) {
			paint(tree, child(tree, sibling, near), false);
			paint(tree, sibling, true);
			rotate(tree, sibling, far);
		} else {
			paint(tree, sibling, true);
			node = parent;
			parent = at(tree, node)->parent;
		}
	}
	paint(tree, node, false);
}

void vba_tree_erase(struct vba_records *records, uint32_t channel, uint32_t node)
{
	struct tree tree = {records, channel};
	uint32_t lifted = node, parent, filler;
	bool was_red;

	/* A node with two children gives its place to its successor, which has at most one. */
	if (child(tree, node, LEFT) && child(tree, node, RIGHT))
		lifted = vba_tree_find(records, channel, at(tree, node)->entry.last + 1ULL);
	parent = at(tree, lifted)->parent;
	filler = child(tree, lifted, LEFT) ?: child(tree, lifted, RIGHT);
	was_red = is_red(tree, lifted);
	replace(tree, lifted, filler);

	if (lifted != node) {
		adopt(tree, lifted, LEFT, child(tree, node, LEFT));
		adopt(tree, lifted, RIGHT, child(tree, node, RIGHT));
		paint(tree, lifted, is_red(tree, node));
		replace(tree, node, lifted);
		if (parent == node)
			parent = lifted;
	}
	if (!was_red)
		balance_black(tree, parent, filler);
}
