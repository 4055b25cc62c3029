#include "nm/health/probe.h"

#include "os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

static bool asks_for_writing(const Conf *conf)
{
    const char *validator = conf_text(conf, SETTING_NM_DISK_VALIDATOR);
    return g_ascii_strcasecmp(validator, "read-write") == 0 ||
           g_str_has_suffix(validator, ".ReadWriteDiskValidator");
}

/* A disk that has no room for the file is full, and has not failed. */
static bool try_writing(const char *directory, Room *room, GError **error)
{
    g_autofree char *path = g_build_filename(directory, ".probe-XXXXXX", NULL);
    g_auto(Fd) fd = mkostemp(path, O_CLOEXEC);
    size_t size = strlen(path);
    if (fd < 0 || unlink(path) != 0 || write(fd, path, size) < 0 || fdatasync(fd) != 0) {
        room->free_bytes = 0;
        return errno == ENOSPC || errno == EDQUOT || fail_errno(error, "a test write failed");
    }
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    g_autofree char *copy = g_malloc0(size + 1);
    if (pread(fd, copy, size, 0) < 0) {
        return fail_errno(error, "a test read failed");
    }
    return strcmp(copy, path) == 0 || fail(error, ERROR_SYSTEM, "a test file came back changed");
}

bool probe_directory(const Conf *conf, const char *directory, Room *room, GError **error)
{
    if (g_mkdir_with_parents(directory, 0755) != 0 || access(directory, R_OK | W_OK | X_OK) != 0) {
        return fail_errno(error, "it cannot be written to");
    }
    struct stat status;
    struct statvfs disk;
    if (stat(directory, &status) != 0 || statvfs(directory, &disk) != 0) {
        return fail_errno(error, "cannot measure its disk");
    }
    *room = (Room){
        .device = status.st_dev,
        .total_bytes = (int64_t)(disk.f_blocks * disk.f_frsize),
        .free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize),
        .lacks_inodes = disk.f_files > 0 && disk.f_favail == 0, /* some file systems count none */
    };
    return !asks_for_writing(conf) || try_writing(directory, room, error);
}

static int64_t short_of_percentage(const Conf *conf, Room room, Setting limit, GError **error)
{
    double most = CLAMP(conf_real(conf, limit), 0, 100);
    double total = (double)MAX(room.total_bytes, 1);
    int64_t wanted = MAX(llround(total * (100 - most) / 100), 1);
    if (room.free_bytes >= wanted) {
        return 0;
    }
    g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "its disk is %.1f%% full, and %s is %.1f",
                100 - 100 * (double)room.free_bytes / total, setting_name(limit), most);
    return wanted - room.free_bytes;
}

static int64_t short_of_amount(const Conf *conf, Room room, Setting limit, GError **error)
{
    int64_t wanted = CLAMP(conf_int(conf, limit), 0, INT64_MAX >> 20) << 20;
    if (room.free_bytes >= wanted) {
        return 0;
    }
    g_set_error(error, WEFT_ERROR, ERROR_LIMIT,
                "its disk has %" G_GINT64_FORMAT " MB free, less than %s", room.free_bytes >> 20,
                setting_name(limit));
    return wanted - room.free_bytes;
}

int64_t room_shortfall(const Conf *conf, Room room, bool returns, GError **error)
{
    static const struct {
        Setting enabled;
        Setting limit;
        bool is_watermark;
        int64_t (*shortfall)(const Conf *, Room, Setting, GError **);
    } rules[] = {
        {SETTING_NM_DISK_PERCENT_CHECK, SETTING_NM_MAX_DISK_PERCENT, false, short_of_percentage},
        {SETTING_NM_FREE_DISK_CHECK, SETTING_NM_MIN_FREE_DISK_MB, false, short_of_amount},
        {SETTING_NM_DISK_PERCENT_CHECK, SETTING_NM_RETURN_DISK_PERCENT, true, short_of_percentage},
        {SETTING_NM_FREE_DISK_CHECK, SETTING_NM_RETURN_FREE_DISK_MB, true, short_of_amount},
    };
    int64_t most = 0;
    for (size_t i = 0; conf_bool(conf, SETTING_NM_DISK_CHECK) && i < G_N_ELEMENTS(rules); i++) {
        if (conf_bool(conf, rules[i].enabled) && (returns || !rules[i].is_watermark)) {
            int64_t bytes =
                rules[i].shortfall(conf, room, rules[i].limit, most == 0 ? error : NULL);
            most = MAX(most, bytes);
        }
    }
    if (most == 0 && room.lacks_inodes && conf_bool(conf, SETTING_NM_DISK_CHECK)) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "its disk has no inodes left");
        return 1;
    }
    return most;
}
