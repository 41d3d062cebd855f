/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Marks the part of a program that vbasim measures, with workload.marks=true.
 * A program needs only this header. Anywhere else the calls do nothing.
 *
 * Any thread or process may make a call, and each is made once. The mark is in
 * force when the call returns. Without the second call, the region ends when
 * the program exits.
 */
#ifndef VBASIM_REGION_H
#define VBASIM_REGION_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Private. This variable names a socket, which takes one of these bytes. */
#define VBA_REGION_VARIABLE "VBASIM_REGION"
#define VBA_REGION_BEGIN 'b'
#define VBA_REGION_END 'e'

static inline void
vba_region_tell(const char *path, char mark)
{
    const int saved_errno = errno;
    const int fd = path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    struct sockaddr_un address;
    if (fd >= 0) {
        memset(&address, 0, sizeof address);
        address.sun_family = AF_UNIX;
        strncpy(address.sun_path, path, sizeof address.sun_path - 1);
        if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            send(fd, &mark, 1, MSG_NOSIGNAL) == 1) {
            while (recv(fd, &mark, 1, 0) < 0 && errno == EINTR) {
            }
        }
        close(fd);
    }
    errno = saved_errno;
}

/* The public calls. */

static inline void
vba_region_begin(void)
{
    vba_region_tell(getenv(VBA_REGION_VARIABLE), VBA_REGION_BEGIN);
}

static inline void
vba_region_end(void)
{
    vba_region_tell(getenv(VBA_REGION_VARIABLE), VBA_REGION_END);
}

#endif
