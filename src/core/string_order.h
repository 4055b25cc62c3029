/* Strings in the order of their bytes. For a table that needs no order, see core/hash.h. */
#pragma once

#include <glib.h>

/* A tree keyed by strings. Either destructor may be NULL. */
GTree *string_tree_new(GDestroyNotify free_key, GDestroyNotify free_value);

/* Compares two elements of an array of strings, for qsort() and g_ptr_array_sort(). */
int string_compare_indirect(gconstpointer a, gconstpointer b);
