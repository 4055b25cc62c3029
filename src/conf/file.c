#include "conf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_all(int fd, size_t limit, GString *content, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return fail(error, ERROR_INVALID, "not a regular file");
    }
    char block[16384];
    for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) != 0;) {
        if (count < 0) {
            return fail_errno(error, "cannot be read");
        }
        if (content->len + (size_t)count > limit) {
            return fail(error, ERROR_LIMIT, "larger than %zu bytes", limit);
        }
        g_string_append_len(content, block, count);
    }
    return true;
}

GString *file_read_whole(const char *path, size_t limit, GError **error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_set_errno(error, "cannot be opened");
        return NULL;
    }
    g_autoptr(GString) content = g_string_new(NULL);
    bool complete = read_all(fd, limit, content, error);
    close(fd);
    return complete ? g_steal_pointer(&content) : NULL;
}

char *file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return NULL;
    }
    return g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                           (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}
