// SPDX-License-Identifier: BSD-3-Clause

#include "guest/runtime/system.h"

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "guest/runtime/settings.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void
make_folder(const char *path)
{
    require(mkdir(path, 0755) == 0, path);
}

static void
mount_new(const char *source, const char *path, const char *type,
          unsigned long flags, const char *options)
{
    make_folder(path);
    require(mount(source, path, type, flags, options) == 0, path);
}

static void
start_loopback(void)
{
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    const struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    require(fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &up) == 0, "starting loopback");
    close(fd);
}

void
system_furnish(void)
{
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"}};
    for (size_t i = 0; i < COUNT(links); ++i)
        require(symlink(links[i][0], links[i][1]) == 0, links[i][1]);
    mount_new("shm", "/dev/shm", "tmpfs", 0, "mode=1777");
    mount_new("devpts", "/dev/pts", "devpts", 0, "mode=620,ptmxmode=666");
    mount_new("mqueue", "/dev/mqueue", "mqueue", 0, NULL);
    write_text("/proc/sys/kernel/hostname", "localhost");
    start_loopback();
}

void
system_enter_packages(void)
{
    // In Debian, /bin and /lib are links into /usr.
    static const char *const ours[][2] = {{"/bin", "ours/usr/bin"},
                                          {"/lib", "ours/usr/lib"},
                                          {"/run", "ours/run"},
                                          {"/mnt", "ours/mnt"}};
    static const char *const folders[] = {"ours", "ours/usr", "changes",
                                          "changes/etc", "work"};
    static const char *const mounts[] = {"/dev", "/proc", "/sys"};
    for (size_t i = 0; i < COUNT(folders); ++i)
        make_folder(folders[i]);
    for (size_t i = 0; i < COUNT(ours); ++i)
        require(rename(ours[i][0], ours[i][1]) == 0, ours[i][0]);
    require(rename("/etc/hosts", "changes/etc/hosts") == 0, "/etc/hosts");
    mount_new("/dev/" VBA_ATTACHMENTS_DISK, "packages", "squashfs", MS_RDONLY,
              NULL);
    mount_new("root", "joined", "overlay", 0,
              "lowerdir=/packages:/ours,upperdir=/changes,workdir=/work");
    require(chdir("joined") == 0, "entering the packages");
    for (size_t i = 0; i < COUNT(mounts); ++i)
        require(mount(mounts[i], mounts[i] + 1, NULL, MS_MOVE, NULL) == 0,
                mounts[i]);
    require(mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0 &&
                chdir("/") == 0,
            "making the packages the root");
}
