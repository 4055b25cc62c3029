#include "core/string_order.h"

#include <string.h>

static int compare_keys(gconstpointer a, gconstpointer b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

GTree *string_tree_new(GDestroyNotify free_key, GDestroyNotify free_value)
{
    return g_tree_new_full(compare_keys, NULL, free_key, free_value);
}

int string_compare_indirect(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
