#include "queueconf/capacity/source.h"

#include "core/hash.h"
#include "queueconf/capacity/rules.h"
#include "queueconf/capacity/settings.h"
#include "queueconf/labels.h"

#include <string.h>

static char *copy_part(Arena *arena, const char *start, const char *end)
{
    return arena_strndup(arena, start, (size_t)(end - start));
}

const char *name_between(const char *name, const char *start, const char *end, Arena *arena)
{
    if (!g_str_has_prefix(name, start) || !g_str_has_suffix(name, end) ||
        strlen(name) <= strlen(start) + strlen(end)) {
        return NULL;
    }
    return copy_part(arena, name + strlen(start), name + strlen(name) - strlen(end));
}

/* `owner_end` is where the queue's part of the property's name stops. */
static void add_mention(Source *source, GHashTable *index, const char *owner_end, Mention mention)
{
    char *owner = copy_part(source->arena, mention.property->name, owner_end);
    GArray *mentions = g_hash_table_lookup(index, owner);
    if (mentions == NULL) {
        mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
        g_hash_table_insert(index, owner, mentions);
    }
    g_array_append_val(mentions, mention);
}

static void index_label(Source *source, const Property *property, GHashTable *seen,
                        Findings *findings)
{
    const char *infix = strstr(property->name, "." LABEL_INFIX);
    const char *start = infix != NULL ? infix + strlen("." LABEL_INFIX) : NULL;
    const char *end = start != NULL ? strchr(start, '.') : NULL;
    if (end == NULL || end == start) {
        return;
    }
    Mention label = {copy_part(source->arena, start, end), property};
    if (!label_has_own_partition(source->label_plan, label.name)) {
        return;
    }
    if (!g_hash_table_contains(seen, label.name)) {
        if (source->all_labels->len == SOURCE_MAX_LABELS) {
            findings_add(findings, FINDING_ERROR, (Origin){property->origin.file, 0},
                         "queues have settings for more than %d labels", SOURCE_MAX_LABELS);
            return;
        }
        g_hash_table_add(seen, (char *)label.name);
        g_array_append_val(source->all_labels, label);
    }
    add_mention(source, source->labels, infix + 1, label);
}

static void index_weight(Source *source, const Property *property)
{
    const char *infix = strstr(property->name, ".user-settings.");
    const char *user =
        infix != NULL ? name_between(infix, ".user-settings.", ".weight", source->arena) : NULL;
    if (user != NULL) {
        add_mention(source, source->weights, infix + 1, (Mention){user, property});
    }
}

static void index_template(Source *source, const Property *property)
{
    for (TemplateKind kind = 0; kind < TEMPLATE_COUNT; kind++) {
        const char *infix = strstr(property->name, TEMPLATE_INFIXES[kind]);
        if (infix != NULL) {
            const char *rest = infix + strlen(TEMPLATE_INFIXES[kind]);
            add_mention(source, source->templates, rest, (Mention){rest, property});
        }
    }
}

/* Hadoop ships a capacity-scheduler.xml with this one queue; Weft needs no file for it. */
static void add_default_queue(Source *source, Findings *findings)
{
    const Property defaults[] = {
        {.name = CAPACITY_PREFIX "root.queues", .text = "default"},
        {.name = CAPACITY_PREFIX "root.default.capacity", .text = "100"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(defaults) &&
                       properties_find(source->properties, defaults[i].name) == NULL;
         i++) {
        properties_set(source->properties, defaults[i], false, findings);
    }
}

Source *source_new(Conf *conf, const LabelPlan *label_plan, Findings *findings)
{
    Source *source = g_new(Source, 1);
    *source = (Source){
        .conf = conf_ref(conf),
        .arena = arena_new(),
        .properties = properties_new(conf_scheduler_properties(conf)),
        .label_plan = label_plan,
        .labels = string_table_new(NULL, (GDestroyNotify)g_array_unref),
        .weights = string_table_new(NULL, (GDestroyNotify)g_array_unref),
        .templates = string_table_new(NULL, (GDestroyNotify)g_array_unref),
        .all_labels = g_array_new(FALSE, FALSE, sizeof(Mention)),
        .rules = g_array_new(FALSE, FALSE, sizeof(Rule)),
        .workflows = string_table_new(NULL, NULL),
    };
    if (conf_scheduler_file(conf) == NULL) {
        add_default_queue(source, findings);
    }
    g_autoptr(GHashTable) seen = string_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = properties_list(source->properties);
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        if (g_str_has_prefix(property->name, CAPACITY_PREFIX)) {
            index_label(source, property, seen, findings);
            index_weight(source, property);
            index_template(source, property);
        }
    }
    return source;
}

void source_free(Source *source)
{
    g_hash_table_unref(source->workflows);
    g_array_unref(source->rules);
    g_array_unref(source->all_labels);
    g_hash_table_unref(source->templates);
    g_hash_table_unref(source->weights);
    g_hash_table_unref(source->labels);
    properties_free(source->properties);
    arena_free(source->arena);
    conf_unref(source->conf);
    g_free(source);
}

void pass_use(const Pass *pass, const Property *property)
{
    if (pass->used != NULL && property != NULL) {
        g_hash_table_add(pass->used, (gpointer)property);
    }
}
