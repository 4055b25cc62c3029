#include "sim/workload.h"

#include "core/hash.h"
#include "sched/labels/catalogue.h"
#include "sched/labels/expression.h"

#include <inttypes.h>
#include <string.h>

Workload *workload_new(void)
{
    Workload *workload = g_new(Workload, 1);
    *workload = (Workload){
        .types = resource_types_standard(),
        .labels = g_array_new(FALSE, FALSE, sizeof(WorkloadLabel)),
        .nodes = g_array_new(FALSE, FALSE, sizeof(NodeGroup)),
        .apps = g_array_new(FALSE, FALSE, sizeof(AppGroup)),
        .arena = arena_new(),
        .texts = string_table_new(NULL, NULL),
        .sizes = g_hash_table_new(resource_key_hash, resource_key_equal),
        .hosts = string_table_new(g_free, NULL),
    };
    return workload;
}

void workload_free(Workload *workload)
{
    g_array_unref(workload->labels);
    g_array_unref(workload->nodes);
    g_array_unref(workload->apps);
    g_hash_table_unref(workload->texts);
    g_hash_table_unref(workload->sizes);
    g_hash_table_unref(workload->hosts);
    arena_free(workload->arena);
    g_free(workload);
}

int workload_resource_type(Workload *workload, const char *name, GError **error)
{
    int place = resource_types_find(&workload->types, name);
    if (place < 0 && resource_types_add(&workload->types, name, "", error)) {
        return workload->types.count - 1;
    }
    return place;
}

char *workload_member_name(const char *name, int index, int count)
{
    return count > 1 ? g_strdup_printf("%s-%d", name, index + 1) : g_strdup(name);
}

/*
 * ---- Copies. A trace repeats a few names and sizes millions of times, so each is kept once. ----
 */

static const char *keep_text(Workload *workload, const char *text, const char *fallback)
{
    if (text == NULL) {
        return fallback;
    }
    char *kept = g_hash_table_lookup(workload->texts, text);
    if (kept == NULL) {
        kept = arena_strdup(workload->arena, text);
        g_hash_table_add(workload->texts, kept);
    }
    return kept;
}

static size_t count_texts(const char *const *texts)
{
    return texts != NULL ? g_strv_length((char **)texts) : 0;
}

static const char *const *keep_texts(Workload *workload, const char *const *texts)
{
    static const char *const NONE[] = {NULL};
    size_t count = count_texts(texts);
    if (count == 0) {
        return NONE;
    }
    const char **kept = arena_array(workload->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        kept[i] = keep_text(workload, texts[i], NULL);
    }
    return kept;
}

static const Resource *keep_size(Workload *workload, const Resource *size)
{
    if (size == NULL) {
        return NULL;
    }
    Resource *kept = g_hash_table_lookup(workload->sizes, size);
    if (kept == NULL) {
        kept = arena_memdup(workload->arena, size, sizeof *size);
        g_hash_table_add(workload->sizes, kept);
    }
    return kept;
}

/* ---- Checks ---- */

static bool check_text(const char *what, const char *text, GError **error)
{
    return text == NULL || strlen(text) <= WORKLOAD_MAX_TEXT ||
           fail(error, ERROR_LIMIT, "%s may have at most %d bytes", what, WORKLOAD_MAX_TEXT);
}

static bool check_name(const char *what, const char *text, GError **error)
{
    return text == NULL || *text != '\0' ? check_text(what, text, error)
                                         : fail(error, ERROR_INVALID, "%s is empty", what);
}

static bool check_names(const char *what, const char *const *texts, GError **error)
{
    size_t count = count_texts(texts);
    if (count > WORKLOAD_MAX_PLACES) {
        return fail(error, ERROR_LIMIT, "a list may have at most %d names", WORKLOAD_MAX_PLACES);
    }
    bool is_good = true;
    for (size_t i = 0; is_good && i < count; i++) {
        is_good = check_name(what, texts[i], error);
    }
    return is_good;
}

static bool check_time(const char *what, int64_t ms, GError **error)
{
    return (ms >= 0 && ms <= WORKLOAD_MAX_MS) ||
           fail(error, ERROR_LIMIT, "%s must be from 0 to 3650 days", what);
}

static bool check_order(const char *what, Range range, GError **error)
{
    return range.low <= range.high ||
           fail(error, ERROR_INVALID, "the range of %s ends before it begins", what);
}

static bool check_times(const char *what, Range range, GError **error)
{
    return check_time(what, range.low, error) && check_time(what, range.high, error) &&
           check_order(what, range, error);
}

static bool check_size(const Workload *workload, const char *whose, const Resource *size,
                       GError **error)
{
    return size != NULL ? resource_check_range(&workload->types, size, error)
                        : fail(error, ERROR_INVALID, "%s need a size", whose);
}

/* ---- Labels and nodes ---- */

static WorkloadLabel *find_or_add_label(Workload *workload, const char *name, GError **error)
{
    if (!label_check_name(name, error)) {
        return NULL;
    }
    const WorkloadLabel label = {.name = keep_text(workload, name, NULL)};
    guint place = 0;
    while (place < workload->labels->len &&
           g_array_index(workload->labels, WorkloadLabel, place).name != label.name) {
        place++;
    }
    if (place == LABEL_MAX_COUNT) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "a cluster may have at most %d labels",
                    LABEL_MAX_COUNT);
        return NULL;
    }
    if (place == workload->labels->len) {
        g_array_append_val(workload->labels, label);
    }
    return &g_array_index(workload->labels, WorkloadLabel, place);
}

bool workload_add_label(Workload *workload, const WorkloadLabel *label, GError **error)
{
    WorkloadLabel *kept = find_or_add_label(workload, label->name, error);
    if (kept != NULL) {
        kept->is_shared = label->is_shared;
    }
    return kept != NULL;
}

static bool check_nodes(const Workload *workload, const NodeGroup *nodes, GError **error)
{
    if (nodes->count < 1 || nodes->count > WORKLOAD_MAX_NODES - workload->node_count) {
        return fail(error, ERROR_LIMIT, "a cluster has from 1 to %d nodes", WORKLOAD_MAX_NODES);
    }
    return check_name("a host's name", nodes->name, error) &&
           check_name("a rack's name", nodes->rack, error) &&
           check_names("a label", nodes->labels, error) &&
           check_size(workload, "nodes", nodes->size, error) &&
           check_time("the time at which nodes join", nodes->joins_ms, error) &&
           check_time("the time at which nodes are lost", nodes->lost_ms, error) &&
           (nodes->lost_ms == 0 || nodes->lost_ms > nodes->joins_ms ||
            fail(error, ERROR_INVALID, "nodes cannot be lost before they have joined"));
}

static bool claim_hosts(Workload *workload, const NodeGroup *nodes, GError **error)
{
    for (int i = 0; i < nodes->count; i++) {
        char *host = workload_member_name(nodes->name, i, nodes->count);
        if (!g_hash_table_add(workload->hosts, host)) {
            return fail(error, ERROR_INVALID, "there is a node called %s already", host);
        }
    }
    return true;
}

/* "node1", "node2" and so on, but for those that other nodes have taken. */
static char *make_up_name(const Workload *workload, int count)
{
    for (guint number = workload->nodes->len + 1;; number++) {
        g_autofree char *name = g_strdup_printf("node%u", number);
        g_autofree char *first = workload_member_name(name, 0, count);
        if (!g_hash_table_contains(workload->hosts, first)) {
            return g_steal_pointer(&name);
        }
    }
}

bool workload_add_nodes(Workload *workload, const NodeGroup *nodes, GError **error)
{
    if (!check_nodes(workload, nodes, error)) {
        return false;
    }
    g_autofree char *unnamed = nodes->name == NULL ? make_up_name(workload, nodes->count) : NULL;
    NodeGroup kept = *nodes;
    kept.name = keep_text(workload, nodes->name != NULL ? nodes->name : unnamed, NULL);
    kept.size = keep_size(workload, nodes->size);
    kept.rack = keep_text(workload, nodes->rack, nodes->racks > 1 ? "/rack" : "/default-rack");
    kept.racks = MAX(nodes->racks, 1);
    kept.labels = keep_texts(workload, nodes->labels);
    for (const char *const *label = kept.labels; *label != NULL; label++) {
        if (find_or_add_label(workload, *label, error) == NULL) {
            return false;
        }
    }
    if (!claim_hosts(workload, &kept, error)) {
        return false;
    }
    g_array_append_val(workload->nodes, kept);
    workload->node_count += kept.count;
    return true;
}

/* ---- Applications ---- */

bool workload_check_tasks(const Workload *workload, const TaskGroup *tasks, GError **error)
{
    if (tasks->count.low < 0 || tasks->count.high > WORKLOAD_MAX_GROUP_TASKS) {
        return fail(error, ERROR_LIMIT, "a group has from 0 to %d tasks", WORKLOAD_MAX_GROUP_TASKS);
    }
    if (tasks->places != NULL && g_strv_contains(tasks->places, "*")) {
        return fail(error, ERROR_INVALID, "\"*\" is neither a host nor a rack");
    }
    return check_order("the number of tasks", tasks->count, error) &&
           check_size(workload, "tasks", tasks->size, error) &&
           check_times("a task's time", tasks->duration_ms, error) &&
           check_time("a task's delay", tasks->delay_ms, error) &&
           check_text("a label expression", tasks->label, error) &&
           check_names("a host or rack", tasks->places, error);
}

static bool check_arrivals(const Workload *workload, const AppGroup *apps, GError **error)
{
    if (apps->copies < 0 || MAX(apps->copies, 1) > WORKLOAD_MAX_APPS - workload->app_count) {
        return fail(error, ERROR_LIMIT, "a workload may have at most %d applications",
                    WORKLOAD_MAX_APPS);
    }
    Range gap = apps->is_poisson ? range_of(apps->gap_ms.low) : apps->gap_ms;
    return check_time("the time of arrival", apps->arrives_ms, error) &&
           check_times("the time between arrivals", gap, error) &&
           check_time("the time of the last arrival",
                      apps->arrives_ms + (MAX(apps->copies, 1) - 1) * gap.high, error);
}

bool workload_check_apps(const Workload *workload, const AppGroup *apps, GError **error)
{
    return check_arrivals(workload, apps, error) &&
           check_text("an application's name", apps->name, error) &&
           check_name("a user's name", apps->user, error) &&
           check_names("a group's name", apps->user_groups, error) &&
           check_text("a queue's name", apps->queue, error) &&
           check_text("a label expression", apps->label, error) &&
           check_text("a label expression", apps->master_label, error) &&
           check_time("a master's start-up", apps->startup_ms, error) &&
           check_time("the time that a master lasts", apps->lasts_ms, error) &&
           (apps->master_size == NULL || check_size(workload, "masters", apps->master_size, error));
}

static bool count_tasks(Workload *workload, const AppGroup *apps, GError **error)
{
    if (apps->group_count > (size_t)(WORKLOAD_MAX_GROUPS - workload->group_count)) {
        return fail(error, ERROR_LIMIT, "a workload may have at most %d groups of tasks",
                    WORKLOAD_MAX_GROUPS);
    }
    int64_t most = workload->most_tasks;
    for (size_t i = 0; i < apps->group_count; i++) {
        if (!workload_check_tasks(workload, &apps->groups[i], error)) {
            return false;
        }
        /* An empty group has to be played too. */
        most += MAX(apps->groups[i].count.high, 1) * MAX(apps->copies, 1);
        if (most > WORKLOAD_MAX_TASKS) {
            return fail(error, ERROR_LIMIT, "a workload may have at most %d tasks",
                        WORKLOAD_MAX_TASKS);
        }
    }
    workload->most_tasks = most;
    workload->group_count += (int64_t)apps->group_count;
    return true;
}

static int compare_stages(gconstpointer a, gconstpointer b, void *unused G_GNUC_UNUSED)
{
    int first = ((const TaskGroup *)a)->stage;
    int second = ((const TaskGroup *)b)->stage;
    return (first > second) - (first < second);
}

static const TaskGroup *keep_groups(Workload *workload, const TaskGroup *groups, size_t count)
{
    TaskGroup *kept = arena_array(workload->arena, TaskGroup, count);
    for (size_t i = 0; i < count; i++) {
        kept[i] = groups[i];
        kept[i].size = keep_size(workload, groups[i].size);
        kept[i].label = keep_text(workload, groups[i].label, NULL);
        kept[i].places = keep_texts(workload, groups[i].places);
    }
    g_qsort_with_data(kept, (int)count, sizeof *kept, compare_stages, NULL); /* it is stable */
    return kept;
}

bool workload_add_apps(Workload *workload, const AppGroup *apps, GError **error)
{
    if (!workload_check_apps(workload, apps, error) || !count_tasks(workload, apps, error)) {
        return false;
    }
    AppGroup kept = *apps;
    kept.name = keep_text(workload, apps->name, "app");
    kept.user = keep_text(workload, apps->user, "user");
    kept.user_groups = keep_texts(workload, apps->user_groups);
    kept.queue = keep_text(workload, apps->queue, "default");
    kept.label = keep_text(workload, apps->label, NULL);
    kept.copies = MAX(apps->copies, 1);
    kept.master_size = keep_size(workload, apps->master_size);
    kept.master_label = keep_text(workload, apps->master_label, NULL);
    kept.groups = keep_groups(workload, apps->groups, apps->group_count);
    g_array_append_val(workload->apps, kept);
    workload->app_count += kept.copies;
    return true;
}
