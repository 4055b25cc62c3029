#include "nm/leftovers.h"

#include "fs/tree.h"
#include "nm/layout.h"
#include "nm/registry.h"
#include "os/log.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#define DISCARDED                                                                  \
    "_DEL_" /* Hadoop's mark too, so what its NodeManager moved aside goes as well \
             */

struct Leftovers {
    NodeManager *nm;
    GArray *logs; /* AppIds */
    Timer *timer;
};

typedef struct {
    const char *root;
    ContainerId id;
    int process; /* its shim's pidfd, or -1 */
} Orphan;

static void stop_orphans(const char *root, GArray *orphans)
{
    g_auto(GStrv) names = tree_list(root, LAYOUT_PRIVATE, SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        if (!g_str_has_suffix(*name, LAYOUT_RECORD_SUFFIX)) {
            continue;
        }
        *strrchr(*name, '.') = '\0';
        Orphan orphan = {.root = root};
        if (container_id_parse(*name, &orphan.id, NULL)) {
            log_warn("Ending %s, which an earlier run left", *name);
            orphan.process = shim_stop_orphan(root, orphan.id);
            g_array_append_val(orphans, orphan);
        }
    }
}

static void end_containers(const NodeManager *nm)
{
    g_autoptr(GArray) orphans = g_array_new(FALSE, FALSE, sizeof(Orphan));
    for (const char *const *root = disks_all(nm->disks, DISKS_LOCAL); *root != NULL; root++) {
        stop_orphans(*root, orphans);
    }
    int64_t deadline = nm_stop_deadline(nm);
    for (guint i = 0; i < orphans->len; i++) {
        const Orphan *orphan = &g_array_index(orphans, Orphan, i);
        g_auto(Fd) process = orphan->process;
        if (process >= 0) {
            int64_t left_ms = deadline - loop_now(nm->loop);
            poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1,
                 (int)CLAMP(left_ms, 0, INT32_MAX));
        }
        shim_collect(orphan->root, orphan->id, &(ShimRecord){0}, NULL);
    }
}

static void discard_files(NodeManager *nm, const char *root)
{
    static const char *const ours[] = {LAYOUT_PUBLIC_CACHE, LAYOUT_USERS, LAYOUT_PRIVATE};
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++) {
        g_autofree char *path = g_build_filename(root, ours[i], NULL);
        g_autofree char *aside =
            g_strdup_printf("%s" DISCARDED "%" G_GINT64_FORMAT, path, nm->start_time);
        if (rename(path, aside) != 0 && errno != ENOENT) {
            log_warn("Cannot move %s aside: %m", path);
        }
    }
    g_auto(GStrv) names = tree_list(root, ".", SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        for (size_t i = 0; i < G_N_ELEMENTS(ours); i++) {
            g_autofree char *prefix = g_strconcat(ours[i], DISCARDED, NULL);
            if (g_str_has_prefix(*name, prefix)) {
                nm_discard(nm, *name);
            }
        }
    }
}

static void find_logs(const char *root, GArray *apps)
{
    g_auto(GStrv) names = tree_list(root, ".", SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        AppId app;
        if (app_id_parse(*name, &app, NULL)) {
            g_array_append_val(apps, app);
        }
    }
}

/* An application that has come back to this node removes its logs itself, after its end. */
static void remove_logs(void *data)
{
    Leftovers *leftovers = data;
    NodeManager *nm = leftovers->nm;
    for (guint i = 0; i < leftovers->logs->len; i++) {
        AppId app = g_array_index(leftovers->logs, AppId, i);
        if (registry_app(nm->registry, app) == NULL) {
            janitor_remove(nm->janitor, disks_all(nm->disks, DISKS_LOG), app_id_text(app).text, 0);
        }
    }
}

Leftovers *leftovers_clear(NodeManager *nm)
{
    end_containers(nm);
    for (const char *const *root = disks_all(nm->disks, DISKS_LOCAL); *root != NULL; root++) {
        discard_files(nm, *root);
    }
    Leftovers *leftovers = g_new(Leftovers, 1);
    *leftovers = (Leftovers){
        .nm = nm,
        .logs = g_array_new(FALSE, FALSE, sizeof(AppId)),
        .timer = timer_new(nm->loop, remove_logs, leftovers),
    };
    for (const char *const *root = disks_all(nm->disks, DISKS_LOG); *root != NULL; root++) {
        find_logs(*root, leftovers->logs);
    }
    timer_start(leftovers->timer, nm_log_retention_ms(nm));
    return leftovers;
}

void leftovers_free(Leftovers *leftovers)
{
    timer_free(leftovers->timer);
    g_array_unref(leftovers->logs);
    g_free(leftovers);
}
