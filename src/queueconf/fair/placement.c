/* Which queue the rules give a submission. */
#include "queueconf/fair/fair.h"

#include "queueconf/fair/allocations.h"
#include "queueconf/fair/rules.h"
#include "queueconf/names.h"
#include "sched/report.h"

#include <string.h>

/* One application on its way through the rules. */
typedef struct {
    Cluster *cluster;
    const Applicant *applicant;
    Arena *arena;
    GError *refusal; /* which ends the way */
} Inquiry;

static const char *from_root(const Inquiry *inquiry, const char *path)
{
    bool is_full = strcmp(path, "root") == 0 || strncmp(path, "root.", strlen("root.")) == 0;
    return is_full ? path : arena_printf(inquiry->arena, "root.%s", path);
}

/* The queue of a user or a group, under `parent`, which may be NULL. */
static const char *path_for(const Inquiry *inquiry, const char *parent, const char *owner)
{
    const char *name = queue_name_from(queue_name_trim(owner, inquiry->arena), inquiry->arena);
    return arena_printf(inquiry->arena, "%s.%s", parent != NULL ? parent : "root", name);
}

static bool is_declared(const Inquiry *inquiry, const char *path)
{
    const Queue *queue = cluster_find_queue(inquiry->cluster, path, NULL);
    return queue != NULL && !queue->is_dynamic;
}

static const char *specified_path(Inquiry *inquiry)
{
    const char *asked = inquiry->applicant->queue;
    if (asked == NULL || *asked == '\0' || strcmp(asked, "default") == 0) {
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    if (!placement_check_path(asked, &cause)) {
        g_set_error(&inquiry->refusal, WEFT_ERROR, ERROR_DENIED,
                    "\"%.200s\" is an illegal queue name: %s", asked, cause->message);
        return NULL;
    }
    return from_root(inquiry, asked);
}

static const char *primary_group_path(Inquiry *inquiry, const char *parent)
{
    const Applicant *applicant = inquiry->applicant;
    if (applicant->groups[0] == NULL) {
        g_set_error(&inquiry->refusal, WEFT_ERROR, ERROR_DENIED,
                    "the placement rule primaryGroup needs a group, and user %s has none",
                    applicant->user);
        return NULL;
    }
    return path_for(inquiry, parent, applicant->groups[0]);
}

/* In spite of the rule's name, Hadoop tries the primary group too. */
static const char *existing_group_path(const Inquiry *inquiry, const char *parent)
{
    for (const char *const *group = inquiry->applicant->groups; *group != NULL; group++) {
        const char *path = path_for(inquiry, parent, *group);
        if (is_declared(inquiry, path)) {
            return path;
        }
    }
    return NULL;
}

static const char *candidate(Inquiry *inquiry, const PlacementRule *rule, const char *parent)
{
    switch (rule->kind) {
    case RULE_SPECIFIED:
        return specified_path(inquiry);
    case RULE_USER:
        return path_for(inquiry, parent, inquiry->applicant->user);
    case RULE_PRIMARY_GROUP:
        return primary_group_path(inquiry, parent);
    case RULE_SECONDARY_GROUP:
        return existing_group_path(inquiry, parent);
    case RULE_DEFAULT:
        return from_root(inquiry, rule->queue);
    case RULE_REJECT:
        return NULL;
    }
    g_assert_not_reached();
}

/* NULL if the rule does not decide, or refuses. */
static const char *apply_rule(Inquiry *inquiry, const PlacementRule *rule)
{
    const char *parent = NULL;
    if (rule->parent != NULL) {
        parent = apply_rule(inquiry, rule->parent);
        const Queue *queue =
            parent != NULL ? cluster_find_queue(inquiry->cluster, parent, NULL) : NULL;
        if (parent == NULL || (queue != NULL && queue->spec->is_leaf)) {
            return NULL;
        }
    }
    const char *path = candidate(inquiry, rule, parent);
    return path != NULL && (rule->may_create || is_declared(inquiry, path)) ? path : NULL;
}

char *fair_choose_queue(Cluster *cluster, const Applicant *applicant, GError **error)
{
    const GArray *rules = ((const Allocations *)cluster_plan(cluster)->source)->rules;
    g_autoptr(Arena) arena = arena_new();
    Inquiry inquiry = {cluster, applicant, arena, NULL};
    const char *path = NULL;
    for (guint i = 0; i < rules->len && path == NULL && inquiry.refusal == NULL; i++) {
        path = apply_rule(&inquiry, &g_array_index(rules, PlacementRule, i));
    }
    if (inquiry.refusal != NULL) {
        g_propagate_error(error, inquiry.refusal);
        return NULL;
    }
    if (path == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                    "the application is rejected by placement rules: no rule of "
                    "<queuePlacementPolicy> gives user %s a queue",
                    applicant->user);
        return NULL;
    }
    const Queue *queue = cluster_find_queue(cluster, path, NULL);
    if (queue != NULL && queue->spec->reservable) {
        return g_strconcat(path, ".", queue->spec->name, "-default", NULL);
    }
    return g_strdup(path);
}
