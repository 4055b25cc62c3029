#include "os/fd.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

int64_t stat_modified_ms(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000) + status->st_mtim.tv_nsec / 1000000;
}

bool fd_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

int fd_of_bytes(const char *name, const void *bytes, size_t size)
{
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd >= 0 && (!fd_write_all(fd, bytes, size) || lseek(fd, 0, SEEK_SET) != 0)) {
        int cause = errno;
        close(fd);
        errno = cause;
        return -1;
    }
    return fd;
}

/* glibc wraps these two calls only from 2.36 on. */
int process_open(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool process_signal(int pidfd, int signal_number)
{
    return syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0) == 0;
}
