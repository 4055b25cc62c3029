#include "queueconf/capacity/strays.h"

#include "conf/spelling.h"
#include "queueconf/capacity/settings.h"
#include "queueconf/labels.h"

#include <string.h>

enum {
    MAX_NAME_EXPLAINED = 2000,
    MAX_SIBLINGS_OFFERED = 1000,
};

/* The end of a name, from the start of one of its parts, as a queue's setting. */
typedef struct {
    const char *start; /* NULL if no end of the name is near to any setting */
    const char *row_name;
} Ending;

static const char *after_next_dot(const char *text)
{
    const char *dot = strchr(text, '.');
    return dot != NULL ? dot + 1 : NULL;
}

/* The longest end of `text` that is a row's name, or else the longest that nearly is. */
static Ending find_ending(const char *text)
{
    Ending near = {0};
    for (const char *start = text; start != NULL; start = after_next_dot(start)) {
        Spelling spelling = {.typed = start};
        for (QueueSetting setting = 0; setting < QUEUE_SETTING_COUNT; setting++) {
            spelling_offer(&spelling, QUEUE_SETTINGS[setting].name);
        }
        if (g_strcmp0(spelling.nearest, start) == 0) {
            return (Ending){start, spelling.nearest};
        }
        if (spelling.nearest != NULL && near.start == NULL) {
            near = (Ending){start, spelling.nearest};
        }
    }
    return near;
}

/* The deepest queue whose path and a dot begin `text`, which is moved past them; or NULL. */
static const QueueSpec *take_path(const Tree *tree, const char **text)
{
    const char *start = *text;
    const QueueSpec *deepest = NULL;
    for (const char *dot = strchr(start, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        g_autofree char *path = g_strndup(start, (size_t)(dot - start));
        const QueueSpec *queue = g_hash_table_lookup(tree->by_path, path);
        if (queue == NULL) {
            break;
        }
        deepest = queue;
        *text = dot + 1;
    }
    return deepest;
}

static void report_missing_queue(const Reader *reader, const Property *property,
                                 const QueueSpec *parent, const char *rest)
{
    g_autofree char *name = g_strndup(rest, strcspn(rest, "."));
    Spelling spelling = {.typed = name};
    for (guint i = 0; i < MIN(parent->children->len, MAX_SIBLINGS_OFFERED); i++) {
        spelling_offer(&spelling, ((const QueueSpec *)parent->children->pdata[i])->name);
    }
    if (spelling.nearest != NULL) {
        reader_report(reader, FINDING_WARNING, property,
                      "there is no queue %s.%s; did you mean %s.%s?", parent->path, name,
                      parent->path, spelling.nearest);
    } else {
        reader_report(reader, FINDING_WARNING, property,
                      "there is no queue %s.%s: %squeues does not list it", parent->path, name,
                      parent->setting_prefix);
    }
}

static bool is_template(const char *text)
{
    for (size_t i = 0; i < TEMPLATE_COUNT; i++) {
        if (g_str_has_prefix(text, TEMPLATE_INFIXES[i])) {
            return true;
        }
    }
    return false;
}

/* The template whose name is nearly what lies from `start` to `end`, or NULL. */
static const char *nearest_template(const char *start, const char *end)
{
    g_autofree char *typed = g_strndup(start, (size_t)(end - start));
    Spelling spelling = {.typed = typed};
    for (size_t i = 0; i < TEMPLATE_COUNT; i++) {
        spelling_offer(&spelling, TEMPLATE_INFIXES[i]);
    }
    return spelling.nearest;
}

/* What follows the path of `queue` is `rest`, whose end, `setting`, is a queue's setting. */
static void report_misplaced(const Pass *pass, const Property *property, const QueueSpec *queue,
                             const char *rest, const char *setting)
{
    const Reader *reader = &pass->reader;
    const LabelPlan *plan = pass->source->label_plan;
    const char *template = nearest_template(rest, setting);
    const char *label =
        name_between(rest, LABEL_INFIX, arena_printf(reader->arena, ".%s", setting), reader->arena);
    if (is_template(rest)) {
        reader_report(reader, FINDING_ADVICE, property, "no queue that is made under %s takes this",
                      queue->path);
    } else if (template != NULL) {
        reader_report(reader, FINDING_WARNING, property, "no such setting; did you mean %s%s%s?",
                      queue->setting_prefix, template, setting);
    } else if (label != NULL && !label_has_own_partition(plan, label)) {
        const LabelMerge *merge = g_hash_table_lookup(plan->merges_by_member, label);
        reader_report(reader, FINDING_WARNING, property, "has no effect, because %s is %s%s", label,
                      merge != NULL ? "merged into " : "a tag", merge != NULL ? merge->name : "");
    } else if (setting == rest || g_str_has_prefix(rest, LABEL_INFIX)) {
        reader_report(reader, FINDING_ADVICE, property, "has no effect on the %s %s",
                      queue->is_leaf ? "leaf" : "parent", queue->path);
    } else if (queue->creates == CREATE_NOTHING && !g_str_has_prefix(rest, "*.")) {
        /* Otherwise it is for a queue that may be made on demand. */
        report_missing_queue(reader, property, queue, rest);
    }
}

/* `rest` is what follows the path of `queue`. */
static void report_under_queue(const Pass *pass, const Property *property, const QueueSpec *queue,
                               const char *rest)
{
    const Reader *reader = &pass->reader;
    const char *weight = strstr(rest, "user-settings.");
    Ending ending = find_ending(rest);
    if (weight != NULL && g_str_has_suffix(rest, ".weight")) {
        report_misplaced(pass, property, queue, rest, weight);
    } else if (ending.start == NULL) {
        reader_report(reader, FINDING_ADVICE, property, "Weft ignores this setting");
    } else if (strcmp(ending.start, ending.row_name) != 0) {
        reader_report(reader, FINDING_WARNING, property, "no such setting; did you mean %.*s%s?",
                      (int)(ending.start - property->name), property->name, ending.row_name);
    } else {
        report_misplaced(pass, property, queue, rest, ending.start);
    }
}

static void report_outside_tree(const Reader *reader, const Tree *tree, const Property *property,
                                const char *rest)
{
    Spelling spelling = {.typed = property->name};
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        spelling_offer(&spelling, setting_name(setting));
    }
    g_autofree char *first = g_strndup(rest, strcspn(rest, "."));
    const QueueSpec *queue = g_hash_table_lookup(tree->by_name, first);
    if (queue != NULL && rest[strlen(first)] == '.') {
        reader_report(reader, FINDING_WARNING, property,
                      "a queue goes by its full path; did you mean %s%s?", queue->setting_prefix,
                      rest + strlen(first) + 1);
    } else if (spelling.nearest != NULL) {
        reader_report(reader, FINDING_WARNING, property, "no such setting; did you mean %s?",
                      spelling.nearest);
    } else {
        reader_report(reader, FINDING_ADVICE, property, "Weft ignores this setting");
    }
}

void strays_report(const Pass *pass, const Tree *tree)
{
    g_autoptr(GPtrArray) all = properties_list(pass->reader.properties);
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        if (!g_str_has_prefix(property->name, CAPACITY_PREFIX) ||
            g_hash_table_contains(pass->used, property) || setting_find(property->name) != NULL) {
            continue;
        }
        const char *rest = property->name + strlen(CAPACITY_PREFIX);
        const QueueSpec *queue = strlen(rest) <= MAX_NAME_EXPLAINED ? take_path(tree, &rest) : NULL;
        if (queue != NULL) {
            report_under_queue(pass, property, queue, rest);
        } else {
            report_outside_tree(&pass->reader, tree, property, rest);
        }
    }
}
