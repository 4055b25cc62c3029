#include "queueconf/capacity/access.h"

#include "queueconf/labels.h"

#include <string.h>

static char *read_acl(const Draft *draft, QueueSetting setting)
{
    /* Hadoop takes such a queue's ACLs from its templates alone, which follow its own prefix. */
    Draft from = *draft;
    from.prefixes += draft->made_by == CREATE_FLEXIBLE;
    Reading reading = draft_read(&from, setting);
    if (reading.property != NULL) {
        return g_strdup(reading.value.text);
    }
    return g_strdup(draft->parent == NULL ? "*" : " ");
}

typedef struct {
    const char *users;
    const char *groups;
    bool has_max;
    PriorityAcl acl;
} Grant;

static bool parse_priority(const char *text, int32_t *priority, GError **error)
{
    gint64 number = 0;
    if (!g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &number, NULL)) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is not a priority", text);
    }
    *priority = (int32_t)number;
    return true;
}

static bool parse_grant_word(const char *word, Arena *arena, Grant *grant, GError **error)
{
    const char *const *pair = value_split(word, "=", arena);
    if (pair[0] == NULL || pair[1] == NULL) {
        return true;
    }
    if (g_ascii_strcasecmp(pair[0], "user") == 0) {
        grant->users = pair[1];
    } else if (g_ascii_strcasecmp(pair[0], "group") == 0) {
        grant->groups = pair[1];
    } else if (g_ascii_strcasecmp(pair[0], "max_priority") == 0) {
        grant->has_max = true;
        return parse_priority(pair[1], &grant->acl.max_priority, error);
    } else if (g_ascii_strcasecmp(pair[0], "default_priority") == 0) {
        return parse_priority(pair[1], &grant->acl.default_priority, error);
    } else {
        return fail(error, ERROR_INVALID,
                    "\"%.80s\" is not user, group, max_priority or default_priority", pair[0]);
    }
    return true;
}

/* `text` is what stands between one pair of brackets. */
static bool add_grant(const Draft *draft, const char *text, GError **error)
{
    Arena *arena = draft->pass->reader.arena;
    const char *const *words = value_split(text, " \t\n", arena);
    Grant grant = {.users = "", .groups = ""};
    if (*words == NULL) {
        return true;
    }
    for (; *words != NULL; words++) {
        if (!parse_grant_word(*words, arena, &grant, error)) {
            return false;
        }
    }
    if (!grant.has_max || (*grant.users == '\0' && *grant.groups == '\0')) {
        return fail(error, ERROR_INVALID, "[%.200s] needs max_priority, and a user or a group",
                    text);
    }
    int64_t highest = conf_int(draft->pass->source->conf, SETTING_MAX_APP_PRIORITY);
    PriorityAcl acl = {
        .acl = strcmp(grant.users, "*") == 0 || *grant.groups == '\0'
                   ? g_strdup(grant.users)
                   : g_strconcat(grant.users, " ", grant.groups, NULL),
        .max_priority = (int32_t)MIN(grant.acl.max_priority, highest),
        .default_priority = MAX(grant.acl.default_priority, 0),
    };
    g_array_append_val(draft->spec->priority_acls, acl);
    return true;
}

static int by_max_priority(gconstpointer a, gconstpointer b)
{
    int32_t first = ((const PriorityAcl *)a)->max_priority;
    int32_t second = ((const PriorityAcl *)b)->max_priority;
    return (first > second) - (first < second);
}

static void read_priority_acls(const Draft *draft)
{
    Reading reading = draft_read(draft, QUEUE_SETTING_PRIORITY_ACL);
    for (const char *at = reading.value.text; (at = strchr(at, '[')) != NULL;) {
        g_autofree char *inside = g_strndup(at + 1, strcspn(at + 1, "]"));
        g_autoptr(GError) error = NULL;
        if (!add_grant(draft, inside, &error)) {
            draft_report(draft, FINDING_ERROR, reading.property, "%s", error->message);
        }
        at += 1 + strlen(inside);
    }
    g_array_sort(draft->spec->priority_acls, by_max_priority);
}

static void read_labels(const Draft *draft)
{
    g_autoptr(GError) error = NULL;
    Reading reading = draft_read(draft, QUEUE_SETTING_LABELS);
    if (!queue_labels_set_access(draft->spec, draft->parent, draft->pass->source->label_plan,
                                 reading.property != NULL ? reading.value.list : NULL, &error)) {
        draft_report(draft, FINDING_ERROR, reading.property, "%s", error->message);
    }
}

static void read_default_label(const Draft *draft)
{
    g_autoptr(GError) error = NULL;
    Reading reading = draft_read(draft, QUEUE_SETTING_DEFAULT_LABEL);
    if (!queue_labels_set_default(draft->spec, draft->parent, draft->pass->source->label_plan,
                                  reading.property != NULL ? reading.value.text : NULL, &error)) {
        draft_report(draft, FINDING_ERROR, reading.property, "%s", error->message);
    }
}

void access_read(const Draft *draft)
{
    draft->spec->submit_acl = read_acl(draft, QUEUE_SETTING_SUBMIT_ACL);
    draft->spec->admin_acl = read_acl(draft, QUEUE_SETTING_ADMIN_ACL);
    if (draft->spec->is_leaf) {
        read_priority_acls(draft);
    }
    read_labels(draft);
    read_default_label(draft);
}
