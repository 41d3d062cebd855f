// SPDX-License-Identifier: BSD-3-Clause

#include "workloads/program/marks.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <stdio.h>
#include <sys/stat.h>

#include "guest/include/vbasim/region.h"
#include "workloads/program/region.h"

enum
{
    // A text may be half as long as this.
    LINE_BYTES = 4096,
    OUTPUTS = 2,
};

static struct marks wanted;
static struct calls *calls;
// The program's standard output and error, and then the socket.
static struct pollfd watched[OUTPUTS + 1] = {
    {-1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}};
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

static struct line
{
    char text[LINE_BYTES];
    size_t length;
} lines[OUTPUTS];

static bool
holds(const struct line *line, const char *text)
{
    return *text && memmem(line->text, line->length, text, strlen(text));
}

// Of a long line it keeps the end.
static void
add_letter(struct line *line, char letter)
{
    if (line->length == LINE_BYTES) {
        line->length /= 2;
        memcpy(line->text, line->text + line->length, line->length);
    }
    line->text[line->length++] = letter;
}

// A line need not have ended to count. What made one mark cannot make another.
static void
search(struct line *line)
{
    if (holds(line, wanted.begin_line) && region_begin()) {
        line->length = 0;
        calls->awaits_line = *wanted.end_line;
    } else if (holds(line, wanted.end_line) && region_end()) {
        calls->awaits_line = false;
    }
}

static void
relay(int output)
{
    static char chunk[LINE_BYTES / 2];
    struct line *line = &lines[output];
    for (ssize_t length;
         (length = read(watched[output].fd, chunk, sizeof chunk)) > 0;) {
        if (write(STDOUT_FILENO + output, chunk, length) != length)
            err(1, "passing the output on");
        for (ssize_t i = 0; i < length; ++i) {
            add_letter(line, chunk[i]);
            if (chunk[i] == '\n' || i + 1 == length)
                search(line);
            if (chunk[i] == '\n')
                line->length = 0;
        }
    }
}

void
marks_read_output(void)
{
    pthread_mutex_lock(&output_lock);
    for (int i = 0; i < OUTPUTS && watched[i].fd >= 0; ++i)
        relay(i);
    pthread_mutex_unlock(&output_lock);
}

static void
obey(char mark)
{
    if (mark != VBA_REGION_BEGIN && mark != VBA_REGION_END)
        return;
    const char *name = mark == VBA_REGION_BEGIN ? "begin" : "end";
    if (!wanted.by_calls)
        errx(1, "the program calls vba_region_%s; set workload.marks=true",
             name);
    if (!(mark == VBA_REGION_BEGIN ? region_begin() : region_end()))
        errx(1, "vba_region_%s came out of turn; a program has one region",
             name);
}

// The caller waits until its connection closes.
static void *
serve(void *unused)
{
    for (;;) {
        poll(watched, OUTPUTS + 1, -1);
        const int caller =
            watched[OUTPUTS].revents
                ? accept4(watched[OUTPUTS].fd, NULL, NULL, SOCK_CLOEXEC)
                : -1;
        char mark = 0;
        if (caller >= 0)
            recv(caller, &mark, 1, 0);
        marks_read_output();
        obey(mark);
        if (caller >= 0)
            close(caller);
    }
    return unused;
}

// On a terminal a program writes each line at once, where it would otherwise
// keep its output in a buffer.
static void
catch_output(int index, int *programs)
{
    struct termios raw = {0};
    cfmakeraw(&raw);
    struct stat file;
    int *ours = &watched[index].fd;
    if (openpty(ours, programs, NULL, &raw, NULL) != 0 ||
        fcntl(*ours, F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(*ours, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(*programs, F_SETFD, FD_CLOEXEC) != 0 ||
        fstat(*programs, &file) != 0)
        err(1, "making a terminal");
    calls->outputs[index].device = file.st_dev;
    calls->outputs[index].inode = file.st_ino;
}

static int
listen_for_marks(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(calls->socket, sizeof calls->socket, "/run/region.%u",
             calls->tenant);
    memcpy(address.sun_path, calls->socket, sizeof calls->socket);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(calls->socket, 0666) != 0 || listen(fd, SOMAXCONN) != 0 ||
        setenv(VBA_REGION_VARIABLE, calls->socket, 1) != 0)
        err(1, "%s", calls->socket);
    return fd;
}

void
marks_start(struct marks marks, struct calls *shared, int outputs[2])
{
    wanted = marks;
    calls = shared;
    calls->awaits_line = *marks.begin_line || *marks.end_line;
    for (int i = 0; i < OUTPUTS; ++i) {
        outputs[i] = STDOUT_FILENO + i;
        if (calls->awaits_line)
            catch_output(i, &outputs[i]);
    }
    watched[OUTPUTS].fd = listen_for_marks();
    pthread_t thread;
    // It must not wait for a thread that spins to give up its core.
    if (pthread_create(&thread, NULL, serve, NULL) != 0 ||
        pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){1}))
        errx(1, "cannot start a thread");
}
