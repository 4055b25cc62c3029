#include "core/hash.h"

#include "core/resource.h"

#include <string.h>
#include <sys/auxv.h>

static uint64_t seed;

__attribute__((constructor)) static void choose_seed(void)
{
    /* The kernel gives each process 16 random bytes. The C library guards its stack and pointers
     * with them, so the seed is a blend from which neither half can be recovered. */
    uint64_t random[2];
    memcpy(random, (const void *)getauxval(AT_RANDOM), sizeof random);
    seed = hash_mix(hash_mix(0, random[0]), random[1]);
}

uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    /* Both halves of the product are kept, so every bit of the input reaches the low 32. */
    unsigned __int128 product = (unsigned __int128)(hash ^ value ^ seed) * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

guint hash_string(gconstpointer text)
{
    const char *rest = text;
    size_t length = strlen(rest);
    uint64_t hash = length;
    uint64_t word = 0;
    for (; length >= sizeof word; rest += sizeof word, length -= sizeof word) {
        memcpy(&word, rest, sizeof word);
        hash = hash_mix(hash, word);
    }
    word = 0;
    memcpy(&word, rest, length);
    return (guint)hash_mix(hash, word);
}

GHashTable *string_table_new(GDestroyNotify free_key, GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_string, g_str_equal, free_key, free_value);
}

guint resource_key_hash(gconstpointer resource)
{
    uint64_t hash = 0;
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        hash = hash_mix(hash, (uint64_t)((const Resource *)resource)->amount[type]);
    }
    return (guint)hash;
}

gboolean resource_key_equal(gconstpointer a, gconstpointer b)
{
    return resource_equal(a, b);
}
