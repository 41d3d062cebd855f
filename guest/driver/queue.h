/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef VBASIM_QUEUE_H
#define VBASIM_QUEUE_H

#include "driver.h"
#include "guest/abi/mediated.h"

#define QUEUE_ENTRIES (PAGE_SIZE / sizeof(struct vba_nvme_command))

enum queue_kind { QUEUE_OF_VBAS, QUEUE_OF_LBAS, QUEUE_MEDIATED };

struct queue {
	struct list_head node;
	struct vba_drive drive;
	struct vba_context *context;
	enum queue_kind kind;
	void *memory;		   /* all of the mapping from VBA_QUEUE_SQ on */
	struct vba_region *region; /* a page, if the queue is mediated */
	struct mediator *mediator;
	unsigned long length;
	int id;
	bool has_cq;
	bool has_sq;
	bool mapped;
};

/* queue.c */

/* Returns a file whose private data is the queue, or an error. */
struct file *vba_queue_open(struct vba_drive drive, enum queue_kind kind);
int vba_queue_map(struct file *handle, struct vba_queue *reply);
int vba_queue_create(struct vba_drive drive, enum queue_kind kind, struct vba_queue *reply);
phys_addr_t vba_queue_doorbells(const struct queue *queue);
/* Ends the wait of each process whose queue a reset has deleted, now or at its next command. */
void vba_queues_abort(const struct pci_dev *pci);

/* mediated.c */

int vba_mediated_init(void);
int vba_mediated_create(struct vba_drive drive, struct vba_mediated_queue *reply);
void vba_mediated_end(struct queue *queue);
long vba_mediated_call(struct file *handle, unsigned int cmd, unsigned long arg);

#endif
