// SPDX-License-Identifier: BSD-3-Clause

// events KIND [KIB]: repeats one kind of event, and prints the mean
// nanoseconds of one. `chase`, `scan` and `fill` touch each line of KIB: in no
// order, by loads in order, and by stores.

#include <sched.h>
#include <sys/syscall.h>

#include "tests/guest/check.h"
#include "workloads/timing.h"

enum
{
    LINE = 64,
    PAGE = 4096,
    FEW = 200,
};

static struct line
{
    _Alignas(LINE) struct line *volatile next;
} * lines;
static size_t count;

static size_t
call(void)
{
    for (int i = 0; i < FEW; ++i)
        syscall(SYS_getppid);
    return FEW;
}

static size_t
fault(void)
{
    const volatile char *pages = mmap(NULL, (size_t)FEW * PAGE, PROT_READ,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    for (size_t i = 0; i < FEW; ++i)
        CHECK(pages[i * PAGE] == 0);
    return FEW;
}

static size_t
spin(void)
{
    for (int i = 0; i < FEW; ++i)
        __builtin_ia32_pause();
    return FEW;
}

// A child sends each byte back, so an event has two switches. The usual
// scheduler would take a number of instructions that depends on the time.
static size_t
echo(void)
{
    static int there[2], back[2];
    char byte = 0;
    if (!there[1]) {
        CHECK(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) ==
              0);
        CHECK(pipe(there) == 0 && pipe(back) == 0);
        if (start_child() == 0) {
            close(there[1]);
            while (read(there[0], &byte, 1) == 1)
                CHECK(write(back[1], &byte, 1) == 1);
            _exit(0);
        }
    }
    for (int i = 0; i < FEW; ++i)
        CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    return FEW;
}

static size_t
chase(void)
{
    const struct line *at = lines;
    for (size_t left = count; left; --left)
        at = at->next;
    CHECK(at == lines);
    return count;
}

static size_t
scan(void)
{
    for (size_t i = 0; i < count; ++i)
        CHECK(lines[i].next);
    return count;
}

static size_t
fill(void)
{
    for (size_t i = 0; i < count; ++i)
        lines[i].next = NULL;
    return count;
}

// Sattolo's shuffle leaves one cycle through all the lines.
static void
link_lines(void)
{
    lines = shared_memory(count * LINE);
    for (size_t i = 0; i < count; ++i)
        lines[i].next = &lines[i];
    for (size_t i = count - 1; i > 0; --i) {
        struct line *other = &lines[below(i)], *was = lines[i].next;
        lines[i].next = other->next;
        other->next = was;
    }
}

int
main(int argc, char **argv)
{
    static const struct
    {
        const char *name;
        size_t (*repeat)(void);
    } kinds[] = {{"call", call}, {"fault", fault}, {"pause", spin},
                 {"echo", echo}, {"chase", chase}, {"scan", scan},
                 {"fill", fill}};
    CHECK(argc > 1);
    count = (argc > 2 ? strtol(argv[2], NULL, 10) : 1) * 1024 / LINE;
    link_lines();
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; ++i) {
        if (strcmp(argv[1], kinds[i].name) != 0)
            continue;
        // The least of three passes has met no tick of the timer.
        double least = 1e9;
        kinds[i].repeat();
        for (int pass = 0; pass < 3; ++pass) {
            const uint64_t start = now();
            const double events = (double)kinds[i].repeat();
            const double each = (double)(now() - start) / events;
            least = each < least ? each : least;
        }
        printf("%s%s %f\n", argv[1], argc > 2 ? argv[2] : "", least);
        return 0;
    }
    errx(1, "%s is no kind of event", argv[1]);
}
