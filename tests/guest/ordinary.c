// SPDX-License-Identifier: BSD-3-Clause

// Uses what programs expect of any Linux, as a user other than root.

#include <err.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netdb.h>
#include <pty.h>
#include <pwd.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>

#define MUST(condition)                                                       \
    if (!(condition))                                                         \
    err(1, "%s", #condition)

static void
passes_a_byte(int from, int to)
{
    char byte = 0;
    MUST(write(from, "x", 1) == 1 && read(to, &byte, 1) == 1 && byte == 'x');
}

static void
use_loopback(int family)
{
    struct addrinfo *found = NULL;
    const struct addrinfo wanted = {.ai_family = family,
                                    .ai_socktype = SOCK_STREAM};
    MUST(getaddrinfo("localhost", "4000", &wanted, &found) == 0);
    const int server = socket(family, SOCK_STREAM, 0);
    const int client = socket(family, SOCK_STREAM, 0);
    MUST(bind(server, found->ai_addr, found->ai_addrlen) == 0);
    MUST(listen(server, 1) == 0);
    MUST(connect(client, found->ai_addr, found->ai_addrlen) == 0);
    passes_a_byte(client, accept(server, NULL, NULL));
    freeaddrinfo(found);
}

int
main(void)
{
    const struct passwd *user = getpwnam("nobody");
    MUST(user && setuid(user->pw_uid) == 0);
    use_loopback(AF_INET);
    use_loopback(AF_INET6);
    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    passes_a_byte(ends[0], ends[1]);
    MUST(openpty(&ends[0], &ends[1], NULL, NULL, NULL) == 0);
    passes_a_byte(ends[1], ends[0]);

    char path[32];
    MUST(pipe(ends) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    passes_a_byte(open(path, O_WRONLY), ends[0]);

    char event[sizeof(struct inotify_event) + 256];
    const int watcher = inotify_init();
    MUST(inotify_add_watch(watcher, "/dev/shm", IN_CREATE) >= 0);
    MUST(shm_open("/mine", O_CREAT | O_RDWR, 0600) >= 0);
    MUST(read(watcher, event, sizeof event) > 0);
    MUST(strcmp(event + sizeof(struct inotify_event), "mine") == 0);
    MUST(sem_open("/mine", O_CREAT, 0600, 0) != SEM_FAILED);
    MUST(mq_open("/mine", O_CREAT | O_RDWR, 0600, NULL) >= 0);
    MUST(shmget(IPC_PRIVATE, 4096, 0600) >= 0);
    return 0;
}
