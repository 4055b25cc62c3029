/*
 * Hashes for tables whose keys a peer chooses. They are seeded once per process, so the order in
 * which such a table is walked differs between runs: no decision may depend on it.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Folds `value` into `hash`. Start a chain with 0. */
uint64_t hash_mix(uint64_t hash, uint64_t value);

/* A GHashFunc for strings, to use in place of g_str_hash(), whose collisions are easy to make. */
guint hash_string(gconstpointer text);

/* A table keyed by strings. Either destructor may be NULL. */
GHashTable *string_table_new(GDestroyNotify free_key, GDestroyNotify free_value);

/* For a table keyed by Resource. */
guint resource_key_hash(gconstpointer resource);
gboolean resource_key_equal(gconstpointer a, gconstpointer b);
