// SPDX-License-Identifier: BSD-3-Clause

// Every handler of the program's runs through relay(). A signal that arrives
// during a request is queued again, blocked, until the request has ended.

#include "guest/shim/signals.h"

#include <errno.h>
#include <stddef.h>

#include "guest/shim/hooks.h"
#include "guest/shim/kernel.h"

enum
{
    FIRST_REALTIME = 32,
};

__thread struct signal_state signal_state;

static int (*set_action)(int, const struct sigaction *, struct sigaction *);
// Written only when a handler is installed. A child of vfork() shares it, and
// may well restore the defaults.
static struct sigaction wanted[NSIG];

static void
change_mask(int how, uint64_t signals)
{
    syscall(SYS_rt_sigprocmask, how, &signals, NULL, sizeof signals);
}

static void
queue_again(int number, siginfo_t *info)
{
    change_mask(SIG_BLOCK, 1ULL << (number - 1));
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info);
}

static void relay(int number, siginfo_t *info, void *context);

static int
install(int number, struct sigaction action, struct sigaction *old)
{
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
        wanted[number] = action;
        action.sa_sigaction = relay;
        action.sa_flags |= SA_SIGINFO;
    }
    return set_action(number, &action, old);
}

static void
relay(int number, siginfo_t *info, void *context)
{
    const bool synchronous =
        info->si_code > 0 &&
        (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
         number == SIGFPE || number == SIGTRAP);
    if (synchronous || !signal_state.inside) {
        wanted[number].sa_sigaction(number, info, context);
        return;
    }

    const int saved_errno = errno;
    if (wanted[number].sa_flags & SA_RESETHAND)
        install(number, wanted[number], NULL);
    queue_again(number, info);
    sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
    __atomic_fetch_or(&signal_state.deferred, 1ULL << (number - 1),
                      __ATOMIC_RELAXED);
    errno = saved_errno;
}

void
signals_deliver_deferred(void)
{
    change_mask(SIG_UNBLOCK, __atomic_exchange_n(&signal_state.deferred, 0,
                                                 __ATOMIC_RELAXED));
}

static int
hooked_sigaction(int number, const struct sigaction *action,
                 struct sigaction *old)
{
    // The C library keeps the first real-time signals for itself.
    if (number <= 0 || number >= NSIG ||
        (number >= FIRST_REALTIME && number < FIRST_REALTIME + 2)) {
        errno = EINVAL;
        return -1;
    }
    const struct sigaction before = wanted[number];
    const int result =
        action ? install(number, *action, old) : set_action(number, NULL, old);
    if (result == 0 && old && old->sa_sigaction == relay) {
        old->sa_sigaction = before.sa_sigaction;
        old->sa_flags &= before.sa_flags | ~SA_SIGINFO;
    }
    return result;
}

const struct hook signal_hooks[] = {{"sigaction", hooked_sigaction}, {0}};

bool
signals_start(void)
{
    set_action = hooks_find("__libc_sigaction");
    return set_action;
}
