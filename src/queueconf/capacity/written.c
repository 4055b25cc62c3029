#include "queueconf/written.h"

#include "core/hash.h"
#include "queueconf/capacity/templates.h"

GPtrArray *queueconf_template(const QueuePlan *plan, const QueueSpec *parent, TemplateKind kind)
{
    const Source *source = plan->source;
    GPtrArray *pairs = g_ptr_array_new();
    if (g_hash_table_size(source->templates) == 0) {
        return pairs;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Findings) unheard = findings_new();
    const Pass pass = {.source = source, .reader = {source->properties, arena, unheard}};
    g_autoptr(GPtrArray) paths = templates_paths(&pass, parent);
    g_autoptr(GHashTable) seen = string_table_new(NULL, NULL);
    for (guint i = 0; i < (kind == TEMPLATE_MANAGED ? 1 : paths->len); i++) {
        g_autofree char *prefix =
            g_strconcat(CAPACITY_PREFIX, paths->pdata[i], ".", TEMPLATE_INFIXES[kind], NULL);
        const GArray *mentions = g_hash_table_lookup(source->templates, prefix);
        for (guint k = 0; mentions != NULL && k < mentions->len; k++) {
            const Mention *mention = &g_array_index(mentions, Mention, k);
            if (g_hash_table_add(seen, (char *)mention->name)) {
                g_ptr_array_add(pairs, (char *)mention->name);
                g_ptr_array_add(pairs, (char *)mention->property->text);
            }
        }
    }
    return pairs;
}

const char *queueconf_priority_acl_text(const QueuePlan *plan, const QueueSpec *queue)
{
    const Source *source = plan->source;
    g_autofree char *name =
        g_strconcat(queue->setting_prefix, QUEUE_SETTINGS[QUEUE_SETTING_PRIORITY_ACL].name, NULL);
    const Property *property = properties_find(source->properties, name);
    return property != NULL ? property->text : NULL;
}
