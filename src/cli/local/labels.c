#include "cli/local/labels.h"

#include "cli/labels/admin.h"
#include "sched/labels/expression.h"

#include <string.h>

static const char *const *finish(GPtrArray *list, Arena *arena)
{
    g_ptr_array_add(list, NULL);
    return arena_memdup(arena, list->pdata, list->len * sizeof *list->pdata);
}

static const char *const *values_of(const Arguments *arguments, const char *option, Arena *arena)
{
    g_autoptr(GPtrArray) values = arguments_all(arguments, option);
    return finish(values, arena);
}

/* `what` is "--tag", or "--merge accel". Each of `names` then stops making a partition. */
static bool absorb(const char *what, const char *const *names, const LocalLabels *labels,
                   GPtrArray *partitions, GError **error)
{
    for (; *names != NULL; names++) {
        guint index = 0;
        if (!g_strv_contains(labels->all, *names)) {
            return fail_usage(error, "%s: no --label gives a node %s", what, *names);
        }
        if (!g_ptr_array_find_with_equal_func(partitions, *names, g_str_equal, &index)) {
            return fail_usage(error, "%s: %s is a tag or in a merge already", what, *names);
        }
        g_ptr_array_remove_index(partitions, index);
    }
    return true;
}

static bool read_merge(const char *text, const LocalLabels *labels, Arena *arena, GPtrArray *merges,
                       GPtrArray *partitions, GError **error)
{
    const char *equals = strchr(text, '=');
    const char *const *members =
        label_words((const char *[]){equals ? equals + 1 : "", NULL}, arena);
    const char *name = g_strstrip(arena_printf(arena, "%.*s", (int)strcspn(text, "="), text));
    if (*members == NULL || !label_check_name(name, NULL)) {
        return fail_usage(error, "--merge takes NAME=LABEL,LABEL, not \"%s\"", text);
    }
    if (g_strv_contains(labels->all, name) ||
        g_ptr_array_find_with_equal_func(partitions, name, g_str_equal, NULL)) {
        return fail_usage(error, "--merge %s: a merge needs a name of its own", name);
    }
    g_autofree char *list = g_strjoinv(",", (char **)members);
    g_ptr_array_add(merges, (char *)name);
    g_ptr_array_add(merges, arena_strdup(arena, list));
    g_ptr_array_add(partitions, (char *)name);
    return absorb(arena_printf(arena, "--merge %s", name), members, labels, partitions, error);
}

bool local_labels_read(const Arguments *arguments, Arena *arena, LocalLabels *labels,
                       GError **error)
{
    labels->of_nodes = values_of(arguments, "label", arena);
    labels->all = label_words(labels->of_nodes, arena);
    labels->tags = label_words(values_of(arguments, "tag", arena), arena);
    g_autoptr(GPtrArray) partitions = g_ptr_array_new();
    g_autoptr(GPtrArray) merges = g_ptr_array_new();
    for (const char *const *name = labels->all; *name != NULL; name++) {
        g_autoptr(GError) cause = NULL;
        if (!label_check_name(*name, &cause)) {
            return fail_usage(error, "--label: %s", cause->message);
        }
        g_ptr_array_add(partitions, (char *)*name);
    }
    bool is_good = absorb("--tag", labels->tags, labels, partitions, error);
    for (const char *const *text = values_of(arguments, "merge", arena); is_good && *text != NULL;
         text++) {
        is_good = read_merge(*text, labels, arena, merges, partitions, error);
    }
    labels->merges = finish(merges, arena);
    labels->partitions = finish(partitions, arena);
    return is_good;
}
