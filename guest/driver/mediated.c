// SPDX-License-Identifier: GPL-2.0-only
/* The calls that submit to and poll a queue pair which its process cannot touch. */

#include <linux/file.h>
#include <linux/io.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "mediated.h"
#include "queue.h"

struct mediator {
	struct file *file; /* owns the queue, so this holds no reference to it */
	void __iomem *doorbells;
	u32 handle;
	unsigned int tenant;
	bool skips_lookup;
	spinlock_t lock;
	unsigned long submitted;
	unsigned long consumed;
	long polls; /* kept here until a completion, so spinning cores share no cache line */
};

/* One call. If `user` is NULL, the call's data is in the queue's shared region. */
struct invocation {
	struct queue *queue;
	void __user *user;
};

struct method {
	long (*handler)(const struct invocation *request);
	u16 length;
};

static DEFINE_XARRAY_ALLOC1(queues);
static DEFINE_XARRAY(methods);
/* Handles are given out in a cycle, so that a stale handle does not name a new queue. */
static u32 next_handle;

static long post(struct queue *queue, const struct vba_nvme_command *command)
{
	struct vba_nvme_command *ring = queue->memory;
	struct mediator *state = queue->mediator;
	bool full;

	spin_lock(&state->lock);
	full = state->submitted - state->consumed == QUEUE_ENTRIES - 1;
	if (!full) {
		ring[state->submitted++ % QUEUE_ENTRIES] = *command;
		/* writel() orders the entry before the doorbell. */
		writel(state->submitted % QUEUE_ENTRIES, state->doorbells);
		vba_count_for(state->tenant, VBA_MEDIATED_SUBMITS, 1);
	}
	spin_unlock(&state->lock);
	return full ? -EAGAIN : 0;
}

static long submit(const struct invocation *request)
{
	struct vba_nvme_command *command;
	long result;

	if (!request->user)
		return post(request->queue, &request->queue->region->command);
	command = memdup_user(request->user, sizeof(*command));
	if (IS_ERR(command))
		return PTR_ERR(command);
	result = post(request->queue, command);
	kfree(command);
	return result;
}

static bool take(struct queue *queue, struct vba_nvme_completion *completion)
{
	struct vba_nvme_completion *ring = queue->memory + VBA_QUEUE_CQ - VBA_QUEUE_SQ;
	struct mediator *state = queue->mediator;
	struct vba_nvme_completion *entry;
	bool found;

	spin_lock(&state->lock);
	state->polls++;
	entry = &ring[state->consumed % QUEUE_ENTRIES];
	found = (READ_ONCE(entry->status) & 1) != state->consumed / QUEUE_ENTRIES % 2;
	if (found) {
		/* The rest of the entry is read only after its phase. */
		dma_rmb();
		*completion = *entry;
		writel(++state->consumed % QUEUE_ENTRIES,
		       state->doorbells + VBA_NVME_DOORBELL_STRIDE);
		vba_count_for(state->tenant, VBA_MEDIATED_POLLS, state->polls);
		state->polls = 0;
	}
	spin_unlock(&state->lock);
	return found;
}

static long poll(const struct invocation *request)
{
	struct vba_nvme_completion completion;

	if (!request->user)
		return take(request->queue, &request->queue->region->completion);
	if (!take(request->queue, &completion))
		return 0;
	return copy_to_user(request->user, &completion, sizeof(completion)) ? -EFAULT : 1;
}

static long dispatch(unsigned int cmd, const struct vba_call *call,
		     const struct invocation *request)
{
	const struct method *method;

	if (request->queue->context->notifier.mm != current->mm)
		return -EPERM;
	if (cmd == VBA_IOC_SUBMIT)
		return submit(request);
	if (cmd == VBA_IOC_POLL)
		return poll(request);
	if (!request->user)
		call = &request->queue->region->call;
	method = xa_load(&methods, READ_ONCE(call->method));
	return method && method->length == READ_ONCE(call->length) ? method->handler(request)
								   : -EINVAL;
}

/* Returns the queue's file with a reference, or NULL. */
static struct file *look_up(u32 handle)
{
	struct mediator *state;
	struct file *file;

	xa_lock(&queues);
	state = xa_load(&queues, handle);
	file = state ? get_file_active(&state->file) : NULL;
	xa_unlock(&queues);
	return file;
}

static long mediated_call(struct file *handle, unsigned int cmd, unsigned long arg)
{
	struct queue *own = handle->private_data;
	struct invocation request = {own, NULL};
	struct vba_call call = {.handle = (u32)arg};
	struct file *named;
	long result;

	if (!own->mediator ||
	    (cmd != VBA_IOC_INVOKE && cmd != VBA_IOC_SUBMIT && cmd != VBA_IOC_POLL))
		return -ENOTTY;
	if (!(arg & VBA_CALL_IN_REGION)) {
		if (copy_from_user(&call, (void __user *)arg, sizeof(call)) || !call.data)
			return -EFAULT;
		request.user = u64_to_user_ptr(call.data);
	}

	/* The system call holds the descriptor's file, and with it the queue. */
	if (own->mediator->skips_lookup)
		return call.handle == own->mediator->handle ? dispatch(cmd, &call, &request)
							    : -ENOENT;
	named = look_up(call.handle);
	if (!named)
		return -ENOENT;
	request.queue = named->private_data;
	result = dispatch(cmd, &call, &request);
	fput(named);
	return result;
}

/* If this fails, mediated_release() frees whatever it has allocated. */
static int start(struct file *file, u32 flags)
{
	struct mediator *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);
	struct queue *queue = file->private_data;

	if (!state)
		return -ENOMEM;
	queue->mediator = state;
	state->file = file;
	state->tenant = vba_current_tenant();
	state->skips_lookup = flags & VBA_MEDIATED_SKIPS_LOOKUP;
	spin_lock_init(&state->lock);
	state->doorbells = ioremap(vba_queue_doorbells(queue), PAGE_SIZE);
	if (!state->doorbells)
		return -ENOMEM;
	return min(xa_alloc_cyclic(&queues, &state->handle, state, xa_limit_31b, &next_handle,
				   GFP_KERNEL),
		   0);
}

static int mediated_release(struct inode *inode, struct file *handle)
{
	struct mediator *state = ((struct queue *)handle->private_data)->mediator;

	if (state) {
		xa_cmpxchg(&queues, state->handle, state, NULL, 0);
		if (state->doorbells)
			iounmap(state->doorbells);
		kfree(state);
	}
	return vba_queue_release(inode, handle);
}

static const struct file_operations mediated_ops = {
	.mmap = vba_queue_mmap,
	.unlocked_ioctl = mediated_call,
	.release = mediated_release,
};

int vba_mediated_create(struct vba_drive drive, struct vba_mediated_queue *reply)
{
	struct file *file;
	int err;

	if (reply->flags & ~VBA_MEDIATED_SKIPS_LOOKUP)
		return -EINVAL;
	reply->fd = get_unused_fd_flags(O_CLOEXEC);
	if (reply->fd < 0)
		return reply->fd;
	file = vba_queue_open(drive, QUEUE_MEDIATED, &mediated_ops);
	err = PTR_ERR_OR_ZERO(file) ?: start(file, reply->flags) ?: vba_queue_map(file, &reply->layout);
	if (!err) {
		reply->handle = ((struct queue *)file->private_data)->mediator->handle;
		fd_install(reply->fd, file);
		return 0;
	}
	if (!IS_ERR(file))
		fput(file);
	put_unused_fd(reply->fd);
	return err;
}

int vba_mediated_init(void)
{
	static struct method submits = {submit, sizeof(struct vba_nvme_command)};
	static struct method polls = {poll, sizeof(struct vba_nvme_completion)};

	return xa_insert(&methods, VBA_METHOD_SUBMIT, &submits, GFP_KERNEL)
		       ?: xa_insert(&methods, VBA_METHOD_POLL, &polls, GFP_KERNEL);
}
