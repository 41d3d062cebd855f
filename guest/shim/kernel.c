// SPDX-License-Identifier: BSD-3-Clause

#include "guest/shim/kernel.h"

#include <pthread.h>
#include <sys/single_threaded.h>

long
kernel_call(const struct call *call)
{
    const bool cancellable = call->cancellable && !__libc_single_threaded;
    int type = PTHREAD_CANCEL_DEFERRED;
    if (cancellable)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    const long *a = call->arguments;
    const long result =
        syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (cancellable)
        pthread_setcanceltype(type, NULL);
    return result;
}
