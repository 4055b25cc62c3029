#include "nm/disks.h"

#include "os/log.h"
#include "os/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct {
    GStrv usable[DISK_KIND_COUNT];
    GString *report;
} Survey;

struct Disks {
    Loop *loop;
    const Conf *conf;
    GStrv all[DISK_KIND_COUNT];
    GArray *locks; /* of descriptors */
    Survey last;
    int64_t last_time;
    Survey next; /* the worker's, while a check runs */
    WorkerPool *worker;
    Timer *timer;
};

static const Setting settings[] = {
    [DISKS_LOCAL] = SETTING_NM_LOCAL_DIRS,
    [DISKS_LOG] = SETTING_NM_LOG_DIRS,
};

static bool check_room(const Conf *conf, const char *directory, GError **error)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0) {
        return fail_errno(error, "cannot measure its disk");
    }
    double percent = 100 - 100.0 * (double)disk.f_bavail / (double)MAX(disk.f_blocks, 1);
    double most = conf_real(conf, SETTING_NM_MAX_DISK_PERCENT);
    if (percent > most) {
        return fail(error, ERROR_LIMIT, "its disk is %.1f%% full, and %s is %.1f", percent,
                    setting_name(SETTING_NM_MAX_DISK_PERCENT), most);
    }
    int64_t free_mb = (int64_t)(disk.f_bavail * disk.f_frsize >> 20);
    return free_mb >= conf_int(conf, SETTING_NM_MIN_FREE_DISK_MB) ||
           fail(error, ERROR_LIMIT, "its disk has %" G_GINT64_FORMAT " MB free, less than %s",
                free_mb, setting_name(SETTING_NM_MIN_FREE_DISK_MB));
}

static bool check_directory(const Conf *conf, const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0755) != 0 || access(directory, R_OK | W_OK | X_OK) != 0) {
        return fail_errno(error, "it cannot be written to");
    }
    return !conf_bool(conf, SETTING_NM_DISK_CHECK) || check_room(conf, directory, error);
}

static void survey(void *data)
{
    Disks *disks = data;
    GString *report = disks->next.report = g_string_new(NULL);
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        g_autoptr(GStrvBuilder) usable = g_strv_builder_new();
        for (char **directory = disks->all[kind]; *directory != NULL; directory++) {
            g_autoptr(GError) error = NULL;
            if (check_directory(disks->conf, *directory, &error)) {
                g_strv_builder_add(usable, *directory);
            } else {
                g_string_append_printf(report, "%s%s, of %s, is not used: %s",
                                       report->len > 0 ? "; " : "", *directory,
                                       setting_name(settings[kind]), error->message);
            }
        }
        disks->next.usable[kind] = g_strv_builder_end(usable);
    }
}

static void survey_clear(Survey *result)
{
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        g_strfreev(result->usable[kind]);
    }
    if (result->report != NULL) {
        g_string_free(result->report, TRUE);
    }
    *result = (Survey){0};
}

static void accept_survey(void *data)
{
    Disks *disks = data;
    if (disks->next.report->len > 0) {
        log_warn("%s", disks->next.report->str);
    }
    survey_clear(&disks->last);
    disks->last = disks->next;
    disks->next = (Survey){0};
    disks->last_time = loop_now(disks->loop);
    if (conf_bool(disks->conf, SETTING_NM_DISK_CHECK)) {
        timer_start(disks->timer, conf_int(disks->conf, SETTING_NM_DISK_CHECK_INTERVAL_MS));
    }
}

static void begin_survey(void *data)
{
    Disks *disks = data;
    worker_submit(disks->worker, &(JobSteps){.work = survey, .done = accept_survey}, disks);
}

static void read_directories(Disks *disks, DiskKind kind)
{
    const char *const *items = conf_list(disks->conf, settings[kind]);
    char **paths = disks->all[kind] = g_new0(char *, g_strv_length((char **)items) + 1);
    for (size_t count = 0; *items != NULL; items++) {
        g_autofree char *absolute = g_canonicalize_filename(*items, NULL);
        if (!g_strv_contains((const char *const *)paths, absolute)) {
            paths[count++] = g_steal_pointer(&absolute);
        }
    }
}

/* A NodeManager ends what it finds in its local directories, so two must never share one. */
static bool lock_local_directories(Disks *disks, GError **error)
{
    for (char **directory = disks->all[DISKS_LOCAL]; *directory != NULL; directory++) {
        int fd = open(*directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0) {
            continue; /* the survey has reported it */
        }
        g_array_append_val(disks->locks, fd);
        if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            return fail(error, ERROR_CONFIG, "%s: another NodeManager is using %s",
                        setting_name(SETTING_NM_LOCAL_DIRS), *directory);
        }
    }
    return true;
}

Disks *disks_new(Loop *loop, const Conf *conf, GError **error)
{
    Disks *disks = g_new(Disks, 1);
    *disks = (Disks){
        .loop = loop,
        .conf = conf,
        .locks = g_array_new(FALSE, FALSE, sizeof(int)),
        .worker = worker_pool_new(loop, 1),
        .timer = timer_new(loop, begin_survey, disks),
    };
    read_directories(disks, DISKS_LOCAL);
    read_directories(disks, DISKS_LOG);
    survey(disks);
    accept_survey(disks);
    if (lock_local_directories(disks, error)) {
        return disks;
    }
    disks_free(disks);
    return NULL;
}

void disks_free(Disks *disks)
{
    worker_pool_free(disks->worker);
    timer_free(disks->timer);
    survey_clear(&disks->last);
    survey_clear(&disks->next);
    for (guint i = 0; i < disks->locks->len; i++) {
        close(g_array_index(disks->locks, int, i));
    }
    g_array_unref(disks->locks);
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        g_strfreev(disks->all[kind]);
    }
    g_free(disks);
}

const char *const *disks_all(const Disks *disks, DiskKind kind)
{
    return (const char *const *)disks->all[kind];
}

char **disks_usable(const Disks *disks, DiskKind kind)
{
    return g_strdupv(disks->last.usable[kind]);
}

Health disks_health(const Disks *disks)
{
    Health health = {true, disks->last.report->str, disks->last_time};
    double least = conf_real(disks->conf, SETTING_NM_MIN_HEALTHY_DISKS);
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        guint usable = g_strv_length(disks->last.usable[kind]);
        health.healthy &= usable > 0 && usable >= least * g_strv_length(disks->all[kind]);
    }
    return health;
}
