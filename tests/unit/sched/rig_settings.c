#include "sched/rig_settings.h"

#include "core/hash.h"

#include <glib/gstdio.h>
#include <string.h>

static void apply_word(GHashTable *settings, const char *word)
{
    g_auto(GStrv) pair = g_strsplit(word, "=", 2);
    bool is_full = g_str_has_prefix(word, "yarn.") || g_str_has_prefix(word, "weft.") ||
                   g_str_has_prefix(word, "fair.");
    const char *prefix = g_str_has_prefix(word, "preemption.")
                             ? "yarn.resourcemanager.monitor.capacity."
                             : "yarn.scheduler.capacity.";
    g_autofree char *name = g_strconcat(is_full ? "" : prefix, pair[0], NULL);
    if (pair[1][0] == '\0') {
        g_hash_table_remove(settings, name);
    } else {
        g_hash_table_insert(settings, g_steal_pointer(&name), g_strdup(pair[1]));
    }
}

GHashTable *rig_settings_change(GHashTable *old, const char *words)
{
    GHashTable *settings = string_table_new(g_free, g_free);
    if (old != NULL) {
        GHashTableIter walk;
        g_hash_table_iter_init(&walk, old);
        for (void *name, *value; g_hash_table_iter_next(&walk, &name, &value);) {
            g_hash_table_insert(settings, g_strdup(name), g_strdup(value));
        }
    }
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    for (char **word = split; *word != NULL; word++) {
        if (**word != '\0') {
            apply_word(settings, *word);
        }
    }
    return settings;
}

static void write_elements(GString *xml, GHashTable *settings, const char *prefix)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, settings);
    for (void *name, *value; g_hash_table_iter_next(&walk, &name, &value);) {
        const char *element = g_str_has_prefix(name, prefix) ? (char *)name + strlen(prefix) : ".";
        if (strchr(element, '.') == NULL && strcmp(element, "queues") != 0) {
            g_string_append_printf(xml, "<%s>%s</%s>", element, (char *)value, element);
        }
    }
}

static void write_queue(GString *xml, GHashTable *settings, const char *above, const char *name)
{
    g_autofree char *prefix = g_strconcat(above, name, ".", NULL);
    g_string_append_printf(xml, "<queue name='%s'>", name);
    write_elements(xml, settings, prefix);
    g_autofree char *key = g_strconcat(prefix, "queues", NULL);
    const char *listed = g_hash_table_lookup(settings, key);
    g_auto(GStrv) children = g_strsplit(listed != NULL ? listed : "", ",", -1);
    for (char **child = children; *child != NULL; child++) {
        write_queue(xml, settings, prefix, *child);
    }
    g_string_append(xml, "</queue>");
}

/* Returns its path. */
static char *write_allocation_file(GHashTable *settings)
{
    g_autoptr(GString) xml = g_string_new("<allocations>");
    write_elements(xml, settings, "fair.");
    write_queue(xml, settings, "fair.", "root");
    g_string_append(xml, "</allocations>");
    char *path = NULL;
    g_close(g_file_open_tmp("weft-fair-XXXXXX", &path, NULL), NULL);
    g_assert_true(
        g_file_set_contents_full(path, xml->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

QueuePlan *rig_settings_load(GHashTable *settings, Conf **conf, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, settings);
    for (void *name, *value; g_hash_table_iter_next(&walk, &name, &value);) {
        g_strv_builder_add(builder, name);
        g_strv_builder_add(builder, value);
    }
    g_autofree char *file = NULL;
    if (g_hash_table_contains(settings, "fair.root.queues")) {
        file = write_allocation_file(settings);
        g_strv_builder_add(builder, "yarn.resourcemanager.scheduler.class");
        g_strv_builder_add(builder, FAIR_CLASS);
        g_strv_builder_add(builder, FAIR_PREFIX "allocation.file");
        g_strv_builder_add(builder, file);
    }
    g_auto(GStrv) pairs = g_strv_builder_end(builder);
    *conf = conf_from_pairs((const char *const *)pairs, ROLE_RESOURCEMANAGER, error);
    QueuePlan *plan = *conf != NULL ? queueconf_load(*conf, NULL, error) : NULL;
    if (file != NULL) {
        g_remove(file);
    }
    return plan;
}
