#include "core/hash.h"
#include "fs/filesystem.h"
#include "nm/cache/parts.h"
#include "nm/layout.h"
#include "proto/convert.h"

#include <string.h>

enum {
    FIRST_NUMBER = 10, /* of a copy's directory, as in Hadoop */
    NUMBERS_PER_MS = 1000,
};

static bool is_shared(const Copy *copy)
{
    return copy->home == &copy->cache->idle;
}

/* Stores the record of a copy that is ready, or removes it. */
static void keep(const Copy *copy, bool is_known)
{
    if (copy->cache->state == NULL) {
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    Pb__KeptCopy kept = PB__KEPT_COPY__INIT;
    kept.key = copy->key;
    kept.source = copy->source;
    kept.root = copy->root;
    kept.directory = copy->directory;
    kept.path = copy->path;
    kept.bytes = copy->bytes;
    kept.app = is_shared(copy) ? NULL : app_id_to_proto(arena, copy->app);
    state_put(copy->cache->state, KEPT_COPY, arena_printf(arena, "%" G_GINT64_FORMAT, copy->number),
              is_known ? &kept : NULL);
}

void copy_withdraw(Copy *copy)
{
    if (copy->key != NULL) {
        g_hash_table_remove(copy->cache->copies, copy->key);
        g_clear_pointer(&copy->key, g_free);
        if (copy->ready) {
            keep(copy, false);
        }
        if (copy->ready && is_shared(copy)) {
            copy->cache->shared_bytes -= copy->bytes;
            copy->cache->shared_count--;
        }
    }
    link_remove(&copy->link);
}

static void copy_free(Copy *copy)
{
    copy_withdraw(copy);
    g_hash_table_remove(copy->cache->restored, &copy->number);
    g_free(copy->source);
    g_free(copy->root);
    g_free(copy->directory);
    g_free(copy->path);
    g_free(copy);
}

/* Frees a copy in any state, with its download and its files. */
static void destroy(Copy *copy)
{
    if (copy->ready) {
        janitor_remove(copy->cache->nm->janitor, (const char *[]){copy->root, NULL},
                       copy->directory, 0);
    } else {
        download_undo(copy);
    }
    copy_free(copy);
}

void copy_release(Copy *copy)
{
    if (copy->ready && copy->key != NULL) {
        list_append(copy->home, &copy->link);
    } else {
        destroy(copy);
    }
}

static void count_ready(Copy *copy, int64_t bytes)
{
    copy->ready = true;
    copy->bytes = bytes;
    if (is_shared(copy)) {
        copy->cache->shared_bytes += bytes;
        copy->cache->shared_count++;
    }
}

void copy_complete(Copy *copy, int64_t bytes)
{
    count_ready(copy, bytes);
    keep(copy, true);
}

Copy *copy_for(Cache *cache, const LeaseRequest *request, const PlannedFile *file)
{
    const FetchRequest *wanted = &file->request;
    g_autofree char *directory = layout_cache(file->sharing, request->user, request->app);
    /* Keys are stored. The lengths keep one request's text from reading as another's. */
    g_autofree char *key = g_strdup_printf(
        "%zu %zu %d %" G_GINT64_FORMAT " %s%s%s", strlen(directory), strlen(wanted->source),
        wanted->kind, wanted->modified_ms, directory, wanted->source, wanted->pattern);
    Copy *copy = g_hash_table_lookup(cache->copies, key);
    if (copy != NULL) {
        return copy;
    }
    int64_t number = cache->next_number++;
    copy = g_new(Copy, 1);
    *copy = (Copy){
        .cache = cache,
        .number = number,
        .app = request->app,
        .key = g_steal_pointer(&key),
        .source = g_strdup(wanted->source),
        .directory = g_strdup_printf("%s/%" G_GINT64_FORMAT, directory, number),
        .home = file->sharing == SHARED_BY_APP ? request->app_copies : &cache->idle,
    };
    list_init(&copy->holds);
    g_hash_table_insert(cache->copies, copy->key, copy);
    return copy;
}

void copy_renumber(Copy *copy)
{
    g_autofree char *parent = g_path_get_dirname(copy->directory);
    g_free(copy->directory);
    copy->number = copy->cache->next_number++;
    copy->directory = g_strdup_printf("%s/%" G_GINT64_FORMAT, parent, copy->number);
}

void cache_evict(Cache *cache)
{
    if (!cache->evicting) {
        return;
    }
    int64_t target_mb = conf_int(cache->nm->conf, SETTING_NM_CACHE_TARGET_MB);
    list_for_each (&cache->idle, Copy, link, copy) {
        if ((cache->shared_bytes + (1 << 20) - 1) >> 20 <= target_mb &&
            cache->shared_count <= CACHE_MAX_SHARED_COPIES) {
            break;
        }
        destroy(copy);
    }
}

int64_t cache_idle_bytes(const Cache *cache, const char *root)
{
    int64_t bytes = 0;
    list_for_each (&cache->idle, Copy, link, copy) {
        bytes += strcmp(copy->root, root) == 0 ? copy->bytes : 0;
    }
    return bytes;
}

int64_t cache_make_room(Cache *cache, const char *root, int64_t bytes)
{
    int64_t freed = 0;
    list_for_each (&cache->idle, Copy, link, copy) {
        if (cache->evicting && freed < bytes && strcmp(copy->root, root) == 0) {
            freed += copy->bytes;
            destroy(copy);
        }
    }
    return freed;
}

void cache_drop_failed(Cache *cache)
{
    g_autoptr(GList) copies = g_hash_table_get_values(cache->copies);
    for (GList *each = copies; each != NULL; each = each->next) {
        Copy *copy = each->data;
        if (copy->root == NULL || !disks_has_failed(cache->nm->disks, copy->root)) {
            continue;
        }
        if (list_is_empty(&copy->holds)) {
            destroy(copy);
        } else if (copy->ready) {
            copy_withdraw(copy);
        } else {
            download_undo(copy);
            list_for_each (&copy->holds, Hold, link, hold) {
                download_await(hold);
            }
        }
    }
}

void cache_forget(List *idle_copies)
{
    list_for_each (idle_copies, Copy, link, copy) {
        copy_free(copy);
    }
}

void cache_set_evicting(Cache *cache, bool evicting)
{
    cache->evicting = evicting;
    cache_evict(cache);
}

void cache_leave(Cache *cache)
{
    cache->evicting = false;
    cache->state = NULL;
}

void cache_note_restored(Cache *cache, int64_t number, Copy *copy)
{
    g_hash_table_insert(cache->restored, g_memdup2(&number, sizeof number), copy);
}

bool cache_restore(Cache *cache, int64_t number, const Pb__KeptCopy *kept, List *app_copies)
{
    if (disks_has_failed(cache->nm->disks, kept->root) ||
        g_hash_table_contains(cache->copies, kept->key) ||
        g_hash_table_contains(cache->restored, &number)) {
        return false;
    }
    Copy *copy = g_new(Copy, 1);
    *copy = (Copy){
        .cache = cache,
        .number = number,
        .key = g_strdup(kept->key),
        .source = g_strdup(kept->source),
        .root = g_strdup(kept->root),
        .directory = g_strdup(kept->directory),
        .path = g_strdup(kept->path),
        .home = app_copies != NULL ? app_copies : &cache->idle,
    };
    app_id_from_proto(kept->app, &copy->app, NULL);
    list_init(&copy->holds);
    list_append(copy->home, &copy->link);
    count_ready(copy, CLAMP(kept->bytes, 0, LONG_CEILING));
    g_hash_table_insert(cache->copies, copy->key, copy);
    cache_note_restored(cache, number, copy);
    cache->next_number = MAX(cache->next_number, number + 1);
    return true;
}

bool cache_owns(const Cache *cache, const char *name)
{
    gint64 number = 0;
    return g_ascii_string_to_signed(name, 10, 0, INT64_MAX, &number, NULL) &&
           g_hash_table_contains(cache->restored, &number);
}

Cache *cache_new(NodeManager *nm)
{
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){
        .nm = nm,
        .state = nm->state,
        .evicting = true,
        .copies = string_table_new(NULL, NULL),
        .restored = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        /* A record must never come to mean what another run, or Hadoop, put under that number. */
        .next_number = nm->state != NULL ? loop_now(nm->loop) * NUMBERS_PER_MS : FIRST_NUMBER,
        .turns = turns_new(conf_int(nm->conf, SETTING_NM_FETCH_COUNT)),
        .dispatcher = timer_new(nm->loop, downloads_dispatch, cache),
        .settings = fs_export_settings(nm->conf),
    };
    list_init(&cache->idle);
    return cache;
}

void cache_free(Cache *cache)
{
    cache_forget(&cache->idle);
    g_assert(g_hash_table_size(cache->copies) == 0);
    g_hash_table_unref(cache->copies);
    g_hash_table_unref(cache->restored);
    timer_free(cache->dispatcher);
    turns_free(cache->turns);
    g_free(cache->settings);
    g_free(cache);
}
