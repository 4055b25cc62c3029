/* Which queue the rules give a submission. */
#include "queueconf/capacity/capacity.h"

#include "queueconf/capacity/rules.h"
#include "queueconf/capacity/target.h"
#include "queueconf/names.h"
#include "sched/report.h"

#include <string.h>

#define DEFAULT_QUEUE "default"

/* One application on its way through the rules. */
typedef struct {
    const Applicant *applicant;
    Finder finder;
    Arena *arena;
    const char *values[VARIABLE_COUNT]; /* that of %secondary_group depends on where it stands */
} Inquiry;

static const QueueSpec *find_live(void *cluster, const char *name, GError **error)
{
    const Queue *queue = cluster_find_queue(cluster, name, error);
    return queue != NULL ? queue->spec : NULL;
}

/* Replaces variables anywhere in `text`. What they bring in is not looked at again. */
static const char *fill_text(const Inquiry *inquiry, const char *text)
{
    if (strchr(text, '%') == NULL) {
        return text;
    }
    g_autoptr(GString) filled = g_string_new(NULL);
    while (*text != '\0') {
        Variable variable = 0;
        while (variable < VARIABLE_COUNT &&
               (inquiry->values[variable] == NULL ||
                strncmp(text, VARIABLE_NAMES[variable], strlen(VARIABLE_NAMES[variable])) != 0)) {
            variable++;
        }
        if (variable == VARIABLE_COUNT) {
            g_string_append_c(filled, *text++);
        } else {
            g_string_append(filled, inquiry->values[variable]);
            text += strlen(VARIABLE_NAMES[variable]);
        }
    }
    return arena_strdup(inquiry->arena, filled->str);
}

/* The first of the user's other groups that has a queue of its name under `stem`, or "". */
static const char *secondary_group(const Inquiry *inquiry, const char *stem)
{
    const char *const *groups = inquiry->applicant->groups;
    for (size_t i = 1; groups[0] != NULL && groups[i] != NULL; i++) {
        const char *name = queue_name_from(groups[i], inquiry->arena);
        g_autofree char *path = g_strconcat(stem, name, NULL);
        if (inquiry->finder.find(inquiry->finder.queues, path, NULL) != NULL) {
            return name;
        }
    }
    return "";
}

/* Replaces the variables that are whole names in `path`. */
static char *fill_path(const Inquiry *inquiry, const char *path)
{
    GString *filled = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (char **name = names; *name != NULL; name++) {
        Variable variable = variable_find(*name);
        if (variable == VARIABLE_SECONDARY_GROUP) {
            g_string_append(filled, secondary_group(inquiry, filled->str));
        } else {
            g_string_append(filled, variable == VARIABLE_COUNT ? *name : inquiry->values[variable]);
        }
        g_string_append(filled, name[1] != NULL ? "." : "");
    }
    return g_string_free(filled, FALSE);
}

static bool matches(const Inquiry *inquiry, const Rule *rule)
{
    const char *wanted = fill_text(inquiry, rule->matches);
    switch (rule->match) {
    case MATCH_ANYONE:
        return true;
    case MATCH_USER:
        return strcmp(wanted, inquiry->applicant->user) == 0;
    case MATCH_GROUP:
        return g_strv_contains(inquiry->applicant->groups, wanted);
    case MATCH_APPLICATION:
        return strcmp(wanted, inquiry->values[VARIABLE_APPLICATION]) == 0;
    }
    g_assert_not_reached();
}

/* Gives the queue, or an error, or neither if the next rule is to be tried. */
static char *place(const Inquiry *inquiry, const Rule *rule, GError **error)
{
    g_autofree char *path = fill_path(inquiry, rule->target);
    char *queue = target_resolve(&inquiry->finder, path, rule->may_create,
                                 rule->fallback == FALLBACK_REJECT ? error : NULL);
    if (queue == NULL && rule->fallback == FALLBACK_DEFAULT) {
        queue = target_resolve(&inquiry->finder, inquiry->values[VARIABLE_DEFAULT], false, error);
        g_prefix_error(error, "\"%.200s\" is no leaf, and the default cannot be had: ", path);
    }
    return queue;
}

/* Leaves *queue NULL if no rule decides. */
static bool apply_rules(Inquiry *inquiry, const GArray *rules, char **queue, GError **error)
{
    for (guint i = 0; i < rules->len && *queue == NULL; i++) {
        const Rule *rule = &g_array_index(rules, Rule, i);
        g_autoptr(GError) cause = NULL;
        if (!matches(inquiry, rule)) {
            continue;
        }
        if (rule->action == ACTION_SET_DEFAULT) {
            inquiry->values[VARIABLE_DEFAULT] = fill_text(inquiry, rule->target);
        } else if (rule->action == ACTION_PLACE) {
            *queue = place(inquiry, rule, &cause);
        }
        if (rule->action == ACTION_REJECT || cause != NULL) {
            return fail(error, ERROR_DENIED,
                        "the application is rejected by a mapping rule (%s of %s)%s%s", rule->label,
                        rule->setting->name, cause != NULL ? ": " : "",
                        cause != NULL ? cause->message : "");
        }
    }
    return true;
}

char *capacity_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error)
{
    const Source *source = cluster_plan(cluster)->source;
    const char *asked =
        applicant->queue != NULL && *applicant->queue != '\0' ? applicant->queue : DEFAULT_QUEUE;
    bool names_queue = strcmp(asked, DEFAULT_QUEUE) != 0;
    g_autoptr(Arena) arena = arena_new();
    Inquiry inquiry = {
        applicant,
        {find_live, cluster},
        arena,
        {
            [VARIABLE_USER] = queue_name_from(applicant->user, arena),
            [VARIABLE_PRIMARY_GROUP] =
                applicant->groups[0] != NULL ? queue_name_from(applicant->groups[0], arena) : "",
            [VARIABLE_APPLICATION] = applicant->name != NULL ? applicant->name : "",
            [VARIABLE_SPECIFIED] = names_queue ? asked : "",
            [VARIABLE_DEFAULT] = "root.default",
        }};
    char *queue = NULL;
    if ((!names_queue || conf_bool(source->conf, SETTING_MAPPINGS_OVERRIDE)) &&
        !apply_rules(&inquiry, source->rules, &queue, error)) {
        return NULL;
    }
    if (queue != NULL) {
        return queue;
    }
    const QueueSpec *named = find_live(cluster, asked, NULL);
    if (named != NULL && named->reservable) {
        return g_strdup(((const QueueSpec *)named->children->pdata[0])->path);
    }
    return g_strdup(asked);
}

bool capacity_workflow_priority(const QueuePlan *plan, const Queue *queue, const char *const *tags,
                                int32_t *priority)
{
    const Source *source = plan->source;
    const char *prefix = conf_text(source->conf, SETTING_WORKFLOW_TAG_PREFIX);
    const char *workflow = NULL;
    for (; *tags != NULL; tags++) {
        workflow = g_str_has_prefix(*tags, prefix) ? *tags + strlen(prefix) : workflow;
    }
    if (workflow == NULL || !conf_bool(source->conf, SETTING_WORKFLOW_OVERRIDE)) {
        return false;
    }
    for (; queue->parent != NULL; queue = queue->parent) {
        g_autofree char *key = g_strconcat(queue->spec->path, ":", workflow, NULL);
        const int32_t *mapped = g_hash_table_lookup(source->workflows, key);
        if (mapped != NULL) {
            *priority = *mapped;
            return true;
        }
    }
    return false;
}
