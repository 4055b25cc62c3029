#include "nm/disks.h"

#include "conf/advice.h"
#include "fs/dir_lock.h"
#include "nm/health/fillers.h"
#include "nm/health/probe.h"
#include "os/log.h"
#include "os/worker.h"

#include <errno.h>
#include <string.h>

enum {
    PATIENCE_MS = 5 * 60 * 1000, /* with a disk that does not answer */
    LEAST_PAUSE_MS = 1000,       /* before a check that is brought forward */
    REPRIEVE_MS = 5000,          /* for removals to free a disk, before it counts as full */
};

typedef enum {
    DISK_GOOD,
    DISK_FULL,
    DISK_FAILED,
} DiskState;

typedef struct {
    Disks *disks;
    DiskKind kind;
    const char *path;
    DiskState state;
    char *cause; /* unless it is good */
    Room room;

    bool is_awaited;
    bool is_probed; /* while it is, what follows is a worker's */
    Room found;
    GError *failure;
    DirLock lock;
} Disk;

struct Disks {
    Loop *loop;
    const Conf *conf;
    DiskWatcher watcher;
    GStrv all[DISK_KIND_COUNT];
    Disk *first; /* the local ones, and then those for logs */
    Disk *end;
    WorkerPool *probers;
    Timer *timer;   /* begins a check, or ends one that takes too long */
    size_t awaited; /* the answers that the check under way lacks */
    bool suspected; /* since that check began */
    bool reprieved; /* at the last check */
    int64_t last_time;
    Fillers *fillers;
    GString *report;
};

static const Setting settings[] = {
    [DISKS_LOCAL] = SETTING_NM_LOCAL_DIRS,
    [DISKS_LOG] = SETTING_NM_LOG_DIRS,
};

static void write_report(void *data)
{
    Disks *disks = data;
    GString *report = g_string_truncate(disks->report, 0);
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        if (disk->state != DISK_GOOD) {
            g_string_append_printf(report, "%s%s, of %s, is not used: %s",
                                   report->len > 0 ? "; " : "", disk->path,
                                   setting_name(settings[disk->kind]), disk->cause);
        }
    }
    if (fillers_text(disks->fillers) != NULL) {
        g_string_append_printf(report, ". %s", fillers_text(disks->fillers));
    }
}

static char **in_state(const Disks *disks, DiskKind kind, DiskState state)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        if (disk->kind == kind && disk->state == state) {
            g_strv_builder_add(paths, disk->path);
        }
    }
    return g_strv_builder_end(paths);
}

static void count_full_disks(Disks *disks)
{
    g_auto(GStrv) local = in_state(disks, DISKS_LOCAL, DISK_FULL);
    g_auto(GStrv) log = in_state(disks, DISKS_LOG, DISK_FULL);
    fillers_update(disks->fillers, (const char *const *)local, (const char *const *)log);
}

/* A NodeManager ends what it finds in its local directories, so two must never share one. */
static bool lock(Disk *disk, GError **error)
{
    return disk->kind != DISKS_LOCAL || dir_lock_take(&disk->lock, disk->path) ||
           errno != EWOULDBLOCK ||
           fail(error, ERROR_CONFIG, "another NodeManager is using %s", disk->path);
}

static void probe(void *data)
{
    Disk *disk = data;
    g_clear_error(&disk->failure);
    if (!probe_directory(disk->disks->conf, disk->path, &disk->found, &disk->failure) ||
        !lock(disk, &disk->failure)) {
        dir_lock_release(&disk->lock); /* so that the operator can unmount it */
    }
}

static bool has_passed(const Disk *disk)
{
    return !disk->is_probed && disk->failure == NULL;
}

/* Whether files are being removed from the disk of `disk`, in any of its directories there. */
static bool is_being_cleared(const Disk *disk, const GArray *devices)
{
    for (guint i = 0; has_passed(disk) && i < devices->len; i++) {
        if (g_array_index(devices, dev_t, i) == disk->found.device) {
            return true;
        }
    }
    return false;
}

/* Gives the devices on which that came to anything. */
static GArray *make_room(const Disks *disks)
{
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(dev_t));
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        if (disk->kind == DISKS_LOCAL && has_passed(disk) && disks->watcher.make_room != NULL &&
            room_shortfall(disks->conf, disk->found, disk->state != DISK_GOOD, NULL) > 0) {
            int64_t bytes = room_shortfall(disks->conf, disk->found, true, NULL);
            if (disks->watcher.make_room(disk->path, bytes, disks->watcher.data) > 0) {
                g_array_append_val(devices, disk->found.device);
            }
        }
    }
    return devices;
}

static DiskState judge(Disk *disk, GError **cause)
{
    if (disk->is_probed) {
        g_set_error(cause, WEFT_ERROR, ERROR_UNREACHABLE, "its disk does not answer");
        return DISK_FAILED;
    }
    if (disk->failure != NULL) {
        *cause = g_error_copy(disk->failure);
        return DISK_FAILED;
    }
    disk->room = disk->found;
    bool returns = disk->state != DISK_GOOD;
    return room_shortfall(disk->disks->conf, disk->room, returns, cause) > 0 ? DISK_FULL
                                                                             : DISK_GOOD;
}

/* Whether its state has changed. */
static bool update(Disk *disk)
{
    g_autoptr(GError) cause = NULL;
    DiskState before = disk->state;
    disk->state = judge(disk, &cause);
    g_free(disk->cause);
    disk->cause = cause != NULL ? g_strdup(cause->message) : NULL;
    if (disk->state != before && cause != NULL) {
        conf_advise_on_directory(&cause, settings[disk->kind]);
        log_warn("%s is not used: %s", disk->path, cause->message);
    } else if (disk->state != before) {
        log_info("%s is used again", disk->path);
    }
    return disk->state != before;
}

static void schedule(Disks *disks, int64_t at_most_ms)
{
    if (conf_bool(disks->conf, SETTING_NM_DISK_CHECK)) {
        int64_t interval_ms = conf_int(disks->conf, SETTING_NM_DISK_CHECK_INTERVAL_MS);
        int64_t due = disks->last_time + MIN(interval_ms, at_most_ms);
        timer_start(disks->timer, MAX(due - loop_now(disks->loop), 0));
    }
}

/*
 * An unhealthy node loses all its containers, so a disk that is only full of unused copies must not
 * make it so. One that is being cleared stays in use until the next check, but not twice in a row.
 */
static void conclude(Disks *disks)
{
    g_autoptr(GArray) cleared = make_room(disks);
    bool changed = false;
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        disk->is_awaited = false;
        if (disks->reprieved || disk->state != DISK_GOOD || !is_being_cleared(disk, cleared)) {
            changed |= update(disk);
        }
    }
    disks->awaited = 0;
    disks->reprieved = cleared->len > 0;
    disks->last_time = loop_now(disks->loop);
    count_full_disks(disks);
    write_report(disks);
    if (disks->reprieved) {
        timer_start(disks->timer, REPRIEVE_MS);
    } else {
        schedule(disks, disks->suspected ? LEAST_PAUSE_MS : INT64_MAX);
    }
    if (changed && disks->watcher.on_change != NULL) {
        disks->watcher.on_change(disks->watcher.data);
    }
}

static void on_probed(void *data)
{
    Disk *disk = data;
    disk->is_probed = false;
    if (disk->is_awaited && --disk->disks->awaited == 0) {
        conclude(disk->disks);
    }
}

/* Each has a worker of its own, and one that is still stuck in its last check is left there. */
static void begin_check(Disks *disks)
{
    disks->suspected = false;
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        if (!disk->is_probed) {
            disk->is_probed = disk->is_awaited = true;
            disks->awaited++;
            worker_submit(disks->probers, &(JobSteps){.work = probe, .done = on_probed}, disk);
        }
    }
    timer_start(disks->timer, PATIENCE_MS);
}

static void on_timer(void *data)
{
    Disks *disks = data;
    if (disks->awaited > 0) {
        conclude(disks);
    } else {
        begin_check(disks);
    }
}

static size_t read_directories(Disks *disks, DiskKind kind)
{
    const char *const *items = conf_list(disks->conf, settings[kind]);
    char **paths = disks->all[kind] = g_new0(char *, g_strv_length((char **)items) + 1);
    size_t count = 0;
    for (; *items != NULL; items++) {
        g_autofree char *absolute = g_canonicalize_filename(*items, NULL);
        if (!g_strv_contains((const char *const *)paths, absolute)) {
            paths[count++] = g_steal_pointer(&absolute);
        }
    }
    return count;
}

Disks *disks_new(Loop *loop, const Conf *conf, GError **error)
{
    Disks *disks = g_new(Disks, 1);
    *disks = (Disks){
        .loop = loop,
        .conf = conf,
        .fillers = fillers_new(loop, write_report, disks),
        .timer = timer_new(loop, on_timer, disks),
        .report = g_string_new(NULL),
    };
    size_t count = read_directories(disks, DISKS_LOCAL) + read_directories(disks, DISKS_LOG);
    disks->probers = worker_pool_new(loop, (int)count);
    disks->first = disks->end = g_new(Disk, count);
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        for (char **path = disks->all[kind]; *path != NULL; path++) {
            Disk *disk = disks->end++;
            *disk = (Disk){.disks = disks, .kind = kind, .path = *path, .lock = DIR_LOCK_NONE};
            probe(disk);
            if (disk->failure != NULL && error_code(disk->failure) == ERROR_CONFIG) {
                g_propagate_prefixed_error(error, g_steal_pointer(&disk->failure),
                                           "%s: ", setting_name(settings[kind]));
                disks_free(disks);
                return NULL;
            }
        }
    }
    conclude(disks);
    return disks;
}

void disks_free(Disks *disks)
{
    worker_pool_free(disks->probers);
    fillers_free(disks->fillers);
    timer_free(disks->timer);
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        dir_lock_release(&disk->lock);
        g_clear_error(&disk->failure);
        g_free(disk->cause);
    }
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        g_strfreev(disks->all[kind]);
    }
    g_string_free(disks->report, TRUE);
    g_free(disks->first);
    g_free(disks);
}

void disks_watch(Disks *disks, const DiskWatcher *watcher)
{
    disks->watcher = *watcher;
    if (disks->report->len > 0) {
        disks_suspect(disks); /* what an earlier run left may be what fills a disk */
    }
}

void disks_suspect(Disks *disks)
{
    disks->suspected = true;
    if (disks->awaited == 0 && !disks->reprieved) {
        schedule(disks, LEAST_PAUSE_MS);
    }
}

const char *const *disks_all(const Disks *disks, DiskKind kind)
{
    return (const char *const *)disks->all[kind];
}

char **disks_usable(const Disks *disks, DiskKind kind)
{
    return in_state(disks, kind, DISK_GOOD);
}

static const Disk *find(const Disks *disks, const char *root)
{
    const Disk *disk = disks->first;
    for (; strcmp(disk->path, root) != 0; disk++) {
        g_assert(disk + 1 < disks->end);
    }
    return disk;
}

bool disks_has_failed(const Disks *disks, const char *root)
{
    return find(disks, root)->state == DISK_FAILED;
}

int64_t disks_room(const Disks *disks, const char *root)
{
    const Disk *disk = find(disks, root);
    return disk->state == DISK_GOOD ? disk->room.free_bytes : DISK_NOT_USABLE;
}

Health disks_health(const Disks *disks)
{
    int all[DISK_KIND_COUNT] = {0};
    int good[DISK_KIND_COUNT] = {0};
    for (Disk *disk = disks->first; disk < disks->end; disk++) {
        all[disk->kind]++;
        good[disk->kind] += disk->state == DISK_GOOD;
    }
    Health health = {true, disks->report->str, disks->last_time};
    float least = (float)conf_real(disks->conf, SETTING_NM_MIN_HEALTHY_DISKS);
    for (DiskKind kind = 0; kind < DISK_KIND_COUNT; kind++) {
        health.healthy &= good[kind] > 0 && (float)good[kind] / (float)all[kind] >= least;
    }
    return health;
}
