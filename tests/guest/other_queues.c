// SPDX-License-Identifier: BSD-3-Clause

// other_queues: checks who may have a raw queue or use the character device,
// and that a mediated queue serves only its own process, whatever it is sent.

#include <linux/nvme_ioctl.h>
#include <sys/stat.h>

#include "guest/abi/mediated.h"
#include "tests/guest/own_queue.h"

#define DEVICE "/dev/ng0n1"
#define FAILS(call, error) CHECK((call) == -1 && errno == (error))

static void
as_nobody(void (*step)(void))
{
    const pid_t child = start_child();
    if (child == 0) {
        CHECK(setuid(NOBODY) == 0);
        step();
        _exit(0);
    }
    CHECK(status_of(child) == 0);
}

static void
has_no_raw_queue_and_no_device(void)
{
    struct vba_queue layout;
    const int directory = open(".", O_RDONLY);
    FAILS(ioctl(directory, VBA_IOC_RAW_QUEUE, &layout), EPERM);
    CHECK(ioctl(directory, VBA_IOC_QUEUE, &layout) == 0);
    FAILS(open(DEVICE, O_RDONLY), EACCES);
}

static void
can_only_read_the_device(void)
{
    static char block[BLOCK];
    struct nvme_passthru_cmd command = {.opcode = VBA_NVME_READ,
                                        .nsid = VBA_NVME_NAMESPACE,
                                        .addr = (uintptr_t)block,
                                        .data_len = BLOCK,
                                        .cdw12 = BLOCK / 512 - 1};
    const int device = open(DEVICE, O_RDONLY);
    CHECK(ioctl(device, NVME_IOCTL_IO_CMD, &command) == 0);
    CHECK(memcmp(block + 1080, "\x53\xEF", 2) == 0); // ext4's magic number
    command.opcode = VBA_NVME_WRITE;
    FAILS(ioctl(device, NVME_IOCTL_IO_CMD, &command), EACCES);
    FAILS(open(DEVICE, O_RDWR), EACCES);
}

static struct vba_mediated_queue
mediated(int fd, uint32_t flags)
{
    struct vba_mediated_queue queue = {.flags = flags};
    CHECK(ioctl(fd, VBA_IOC_MEDIATED_QUEUE, &queue) == 0);
    return queue;
}

static int
invoke(int fd, uint32_t handle, uint16_t method, uint16_t length, void *data)
{
    return ioctl(fd, VBA_IOC_INVOKE,
                 &(struct vba_call){handle, method, length, (uintptr_t)data});
}

static int
submit(const struct vba_mediated_queue *queue, uint64_t vba)
{
    struct ring ring;
    ring_lay_out(&ring, &queue->layout);
    struct vba_nvme_command command = one_block(&ring, VBA_NVME_READ, vba);
    return invoke(queue->fd, queue->handle, VBA_METHOD_SUBMIT, sizeof command,
                  &command);
}

static int
poll_once(int fd, uint32_t handle, struct vba_nvme_completion *completion)
{
    return invoke(fd, handle, VBA_METHOD_POLL, sizeof *completion, completion);
}

static uint16_t
wait_on(const struct vba_mediated_queue *queue)
{
    struct vba_nvme_completion completion = {0};
    int found = 0;
    while ((found = poll_once(queue->fd, queue->handle, &completion)) == 0) {
    }
    CHECK(found == 1);
    return vba_nvme_status_of(completion.status);
}

static void
check_mediated(uint32_t flags)
{
    char contents[BLOCK];
    fill_randomly(contents, BLOCK);
    const int file = create("file", contents, O_RDONLY | VBA_O_FMAP);
    const struct vba_fmap map = fmap(file);
    const struct vba_mediated_queue queue = mediated(file, flags);
    const struct vba_mediated_queue other = mediated(file, flags);
    char *base = (char *)queue.layout.address;
    struct vba_nvme_completion completion;

    CHECK(submit(&queue, map.vba) == 0 && wait_on(&queue) == VBA_NVME_OK);
    CHECK(memcmp(base + VBA_QUEUE_BUFFER, contents, BLOCK) == 0);
    CHECK(submit(&queue, 0) == 0 && wait_on(&queue) == VBA_NVME_ACCESS_DENIED);
    FAILS(access(base + VBA_QUEUE_SQ, F_OK), EFAULT);
    FAILS(access(base + VBA_QUEUE_CQ, F_OK), EFAULT);

    FAILS(poll_once(queue.fd, 0, &completion), ENOENT);
    CHECK(poll_once(queue.fd, other.handle, &completion) == (flags ? -1 : 0));
    FAILS(invoke(queue.fd, queue.handle, 99, sizeof completion, &completion),
          EINVAL);
    FAILS(invoke(queue.fd, queue.handle, VBA_METHOD_POLL, 1, &completion),
          EINVAL);
    FAILS(invoke(queue.fd, queue.handle, VBA_METHOD_SUBMIT, 64, (void *)1),
          EFAULT);
    FAILS(ioctl(queue.fd, VBA_IOC_POLL, NULL), EFAULT);

    const pid_t child = start_child();
    if (child == 0) {
        FAILS(poll_once(queue.fd, queue.handle, &completion), EPERM);
        FAILS(poll_once(mediated(file, 0).fd, queue.handle, &completion),
              EPERM);
        _exit(0);
    }
    CHECK(status_of(child) == 0);

    for (uint32_t i = 1; i < queue.layout.entries; ++i)
        CHECK(submit(&queue, map.vba) == 0);
    FAILS(submit(&queue, map.vba), EAGAIN);
    CHECK(wait_on(&queue) == VBA_NVME_OK && submit(&queue, map.vba) == 0);

    for (int i = 0; i < 200; ++i) {
        fill_randomly(base, sizeof(struct vba_region));
        ((struct vba_region *)base)->command.opcode %= 4;
        const unsigned long calls[] = {VBA_IOC_INVOKE, VBA_IOC_SUBMIT,
                                       VBA_IOC_POLL};
        ioctl(queue.fd, calls[below(3)], VBA_CALL_IN_REGION | queue.handle);
    }
    // It goes with commands under way, and its handle then names nothing.
    CHECK(close(queue.fd) == 0 && munmap(base, queue.layout.length) == 0);
    FAILS(poll_once(other.fd, queue.handle, &completion), ENOENT);
    CHECK(submit(&other, map.vba) == 0 && wait_on(&other) == VBA_NVME_OK);
    CHECK(close(file) == 0 && unlink("file") == 0);
}

int
main(void)
{
    as_nobody(has_no_raw_queue_and_no_device);
    CHECK(chmod(DEVICE, 0644) == 0);
    as_nobody(can_only_read_the_device);
    check_mediated(0);
    check_mediated(VBA_MEDIATED_SKIPS_LOOKUP);
    FAILS(ioctl(open(".", O_RDONLY), VBA_IOC_MEDIATED_QUEUE,
                &(struct vba_mediated_queue){.flags = 2}),
          EINVAL);
    return 0;
}
