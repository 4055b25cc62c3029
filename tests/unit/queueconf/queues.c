#include "queueconf/queues.h"

#include <glib/gstdio.h>
#include <string.h>

QueuePlan *try_plan(const char *settings, Findings *findings, GError **error)
{
    g_autofree char *copy = g_strdup(settings);
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (char *rest = copy; rest != NULL && *rest != '\0';) {
        char *value = strsep(&rest, ";");
        const char *name = strsep(&value, "=");
        bool is_whole = strncmp(name, "yarn.", 5) == 0 || strncmp(name, "weft.", 5) == 0;
        g_ptr_array_add(pairs, g_strconcat(is_whole ? "" : CAPACITY_PREFIX, name, NULL));
        g_ptr_array_add(pairs, g_strdup(value));
    }
    g_ptr_array_add(pairs, NULL);
    g_autoptr(Conf) conf =
        conf_from_pairs((const char *const *)pairs->pdata, ROLE_RESOURCEMANAGER, error);
    return conf != NULL ? queueconf_load(conf, findings, error) : NULL;
}

QueuePlan *plan_of(const char *settings)
{
    g_autoptr(GError) error = NULL;
    QueuePlan *plan = try_plan(settings, NULL, &error);
    g_assert_no_error(error);
    return plan;
}

QueuePlan *try_fair_plan(const char *allocations, const char *settings, Findings *findings,
                         GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("weft-fair-XXXXXX", &path, NULL), NULL);
    g_autofree char *text = g_strconcat("<allocations>", allocations, "</allocations>", NULL);
    g_assert_true(g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
        NULL));
    g_autofree char *all = g_strconcat(
        "yarn.resourcemanager.scheduler.class=" FAIR_CLASS ";" FAIR_PREFIX "allocation.file=", path,
        ";", settings, NULL);
    QueuePlan *plan = try_plan(all, findings, error);
    g_remove(path);
    return plan;
}

QueuePlan *fair_plan_of(const char *allocations, const char *settings)
{
    g_autoptr(GError) error = NULL;
    QueuePlan *plan = try_fair_plan(allocations, settings, NULL, &error);
    g_assert_no_error(error);
    return plan;
}

static const QueueSpec *find_below(const QueueSpec *spec, const char *path)
{
    const QueueSpec *found = strcmp(spec->path, path) == 0 ? spec : NULL;
    for (guint i = 0; found == NULL && i < spec->children->len; i++) {
        found = find_below(spec->children->pdata[i], path);
    }
    return found;
}

const QueueSpec *spec_at(const QueuePlan *plan, const char *path)
{
    const QueueSpec *spec = find_below(plan->root, path);
    g_assert_nonnull(spec);
    return spec;
}

const ShareSpec *share_of(const QueueSpec *spec)
{
    return queue_spec_find_share(spec, "");
}
