#include "nm/leftovers.h"

#include "fs/tree.h"
#include "nm/layout.h"
#include "nm/registry.h"
#include "os/log.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

/* Hadoop's mark too, so what its NodeManager moved aside goes as well. */
#define DISCARDED "_DEL_"

static const char *const OURS[] = {LAYOUT_CACHE, LAYOUT_USERS, LAYOUT_PRIVATE};

struct Leftovers {
    NodeManager *nm;
    GHashTable *logs; /* AppIds */
    Timer *timer;
};

typedef struct {
    const char *root;
    ContainerId id;
    int process; /* its shim's pidfd, or -1 */
} Orphan;

static bool is_live(const NodeManager *nm, ContainerId id)
{
    const NmContainer *container = registry_container(nm->registry, id);
    return container != NULL && container->stage != STAGE_DONE;
}

static bool is_adopted(const NodeManager *nm, ContainerId id)
{
    return is_live(nm, id) && registry_container(nm->registry, id)->may_have_run;
}

static void stop_orphans(const NodeManager *nm, const char *root, GArray *orphans)
{
    g_auto(GStrv) names = tree_list(root, LAYOUT_PRIVATE, SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        if (!g_str_has_suffix(*name, LAYOUT_RECORD_SUFFIX)) {
            continue;
        }
        *strrchr(*name, '.') = '\0';
        Orphan orphan = {.root = root};
        if (container_id_parse(*name, &orphan.id, NULL) && !is_adopted(nm, orphan.id)) {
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
        stop_orphans(nm, *root, orphans);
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
        shim_collect(nm->launcher, orphan->root, orphan->id, &(ShimRecord){0}, NULL);
        g_autofree char *record = layout_record(orphan->id);
        tree_remove(orphan->root, record, NULL);
    }
}

/* Whether the entry `name` of a directory is still wanted. `path` is the entry's, below `root`. */
typedef bool (*Judge)(NodeManager *nm, const char *root, const char *path, const char *name);

static void weed(NodeManager *nm, const char *root, const char *directory, Judge is_wanted)
{
    g_auto(GStrv) names = tree_list(root, directory, SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        g_autofree char *path = strcmp(directory, ".") != 0
                                    ? g_build_filename(directory, *name, NULL)
                                    : g_strdup(*name);
        if (!is_wanted(nm, root, path, *name)) {
            nm_discard(nm, path);
        }
    }
}

static bool judge_copy(NodeManager *nm, G_GNUC_UNUSED const char *root,
                       G_GNUC_UNUSED const char *path, const char *name)
{
    return cache_owns(nm->cache, name);
}

/* Containers keep files of their own here too, such as shuffle data. */
static bool judge_in_app(NodeManager *nm, const char *root, const char *path, const char *name)
{
    if (strcmp(name, LAYOUT_CACHE) == 0) {
        weed(nm, root, path, judge_copy);
    }
    ContainerId id;
    return !container_id_parse(name, &id, NULL) || is_live(nm, id);
}

static bool judge_app(NodeManager *nm, const char *root, const char *path, const char *name)
{
    AppId id;
    bool is_known = app_id_parse(name, &id, NULL) && registry_app(nm->registry, id) != NULL;
    if (is_known) {
        weed(nm, root, path, judge_in_app);
    }
    return is_known;
}

static bool judge_user(NodeManager *nm, const char *root, const char *path,
                       G_GNUC_UNUSED const char *name)
{
    g_autofree char *copies = g_build_filename(path, LAYOUT_CACHE, NULL);
    g_autofree char *apps = g_build_filename(path, LAYOUT_APPS, NULL);
    weed(nm, root, copies, judge_copy);
    weed(nm, root, apps, judge_app);
    return true;
}

static bool judge_in_root(G_GNUC_UNUSED NodeManager *nm, G_GNUC_UNUSED const char *root,
                          G_GNUC_UNUSED const char *path, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OURS); i++) {
        if (g_str_has_prefix(name, OURS[i]) &&
            g_str_has_prefix(name + strlen(OURS[i]), DISCARDED)) {
            return false;
        }
    }
    return true;
}

/* So that the names can be used again at once. */
static void move_all_aside(const NodeManager *nm, const char *root)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OURS); i++) {
        g_autofree char *path = g_build_filename(root, OURS[i], NULL);
        g_autofree char *aside =
            g_strdup_printf("%s" DISCARDED "%" G_GINT64_FORMAT, path, nm->start_time);
        if (rename(path, aside) != 0 && errno != ENOENT && errno != ENOTDIR) {
            log_warn("Cannot move %s aside: %m", path);
        }
    }
}

static void discard_files(NodeManager *nm, const char *root, bool recovered)
{
    if (recovered) {
        weed(nm, root, LAYOUT_CACHE, judge_copy);
        weed(nm, root, LAYOUT_USERS, judge_user);
    } else {
        move_all_aside(nm, root);
    }
    weed(nm, root, ".", judge_in_root);
}

static void find_logs(const NodeManager *nm, const char *root, GHashTable *apps)
{
    g_auto(GStrv) names = tree_list(root, ".", SIZE_MAX, NULL);
    for (char **name = names; name != NULL && *name != NULL; name++) {
        AppId app;
        if (app_id_parse(*name, &app, NULL) && registry_app(nm->registry, app) == NULL) {
            g_hash_table_add(apps, g_memdup2(&app, sizeof app));
        }
    }
}

static void remove_logs(void *data)
{
    Leftovers *leftovers = data;
    NodeManager *nm = leftovers->nm;
    g_autoptr(GList) apps = g_hash_table_get_keys(leftovers->logs);
    for (GList *each = apps; each != NULL; each = each->next) {
        AppId app = *(AppId *)each->data;
        janitor_remove(nm->janitor, disks_all(nm->disks, DISKS_LOG), app_id_text(app).text, 0);
    }
    g_hash_table_remove_all(leftovers->logs);
}

Leftovers *leftovers_clear(NodeManager *nm, bool recovered)
{
    end_containers(nm);
    for (const char *const *root = disks_all(nm->disks, DISKS_LOCAL); *root != NULL; root++) {
        discard_files(nm, *root, recovered);
    }
    Leftovers *leftovers = g_new(Leftovers, 1);
    *leftovers = (Leftovers){
        .nm = nm,
        .logs = g_hash_table_new_full(app_id_hash, app_id_equal, g_free, NULL),
        .timer = timer_new(nm->loop, remove_logs, leftovers),
    };
    for (const char *const *root = disks_all(nm->disks, DISKS_LOG); *root != NULL; root++) {
        find_logs(nm, *root, leftovers->logs);
    }
    timer_start(leftovers->timer, nm_log_retention_ms(nm));
    return leftovers;
}

bool leftovers_have_logs(const Leftovers *leftovers, AppId app)
{
    return g_hash_table_contains(leftovers->logs, &app);
}

void leftovers_forget_logs(Leftovers *leftovers, AppId app)
{
    g_hash_table_remove(leftovers->logs, &app);
}

void leftovers_free(Leftovers *leftovers)
{
    timer_free(leftovers->timer);
    g_hash_table_unref(leftovers->logs);
    g_free(leftovers);
}
