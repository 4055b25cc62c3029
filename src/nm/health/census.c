#include "nm/health/census.h"

#include "core/arena.h"
#include "core/hash.h"
#include "fs/tree.h"
#include "nm/layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    MAX_PLACES = 10000,
    MAX_DEPTH = 64,
    NAMED_OWNERS = 3,
    BLOCK_BYTES = 512, /* the unit of st_blocks */
};

/* Something that is named in the report. */
typedef struct {
    const char *name;
    int64_t bytes;
} Owner;

/* A file or directory that is all one owner's. */
typedef struct {
    const char *root;
    const char *path;
    Owner *owner;
} Place;

typedef struct {
    Arena *arena;
    GHashTable *owners; /* by name */
    GArray *places;
    dev_t device;
    size_t allowance; /* the entries that may still be looked at in the present place */
    bool is_partial;  /* something was left out */
} Census;

static void add_place(Census *census, const char *root, const char *path, const char *name)
{
    Owner *owner = g_hash_table_lookup(census->owners, name);
    if (owner == NULL) {
        owner = arena_array(census->arena, Owner, 1);
        owner->name = arena_strdup(census->arena, name);
        g_hash_table_insert(census->owners, (char *)owner->name, owner);
    }
    g_array_append_vals(census->places, &(Place){root, arena_strdup(census->arena, path), owner},
                        1);
}

/* Never NULL. */
static char **list(Census *census, const char *root, const char *path, size_t limit)
{
    g_autoptr(GError) error = NULL;
    char **names = tree_list(root, path, limit, &error);
    census->is_partial |=
        names != NULL ? g_strv_length(names) == limit : error_code(error) != ERROR_NOT_FOUND;
    return names != NULL ? names : g_new0(char *, 1);
}

static char **list_places(Census *census, const char *root, const char *path)
{
    return list(census, root, path, MAX_PLACES - MIN(census->places->len, MAX_PLACES));
}

/* What is no container's, such as shuffle data, is the application's. Other names are not shown. */
static void find_in_app(Census *census, const char *root, const char *path, const char *app,
                        const char *what, const char *user)
{
    g_auto(GStrv) names = list_places(census, root, path);
    for (char **name = names; *name != NULL; name++) {
        bool is_container = container_id_parse(*name, &(ContainerId){0}, NULL);
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        g_autofree char *owner =
            g_strconcat(what, is_container ? *name : app, user != NULL ? " of " : NULL, user, NULL);
        add_place(census, root, inner, owner);
    }
}

static void find_apps(Census *census, const char *root, const char *path, const char *what,
                      const char *user)
{
    g_auto(GStrv) names = list_places(census, root, path);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *app = g_build_filename(path, *name, NULL);
        if (app_id_parse(*name, &(AppId){0}, NULL)) {
            find_in_app(census, root, app, *name, what, user);
        }
    }
}

static void find_in_local(Census *census, const char *root)
{
    add_place(census, root, LAYOUT_CACHE, "the public cache");
    g_auto(GStrv) users = list_places(census, root, LAYOUT_USERS);
    for (char **user = users; *user != NULL; user++) {
        g_autofree char *cache = g_build_filename(LAYOUT_USERS, *user, LAYOUT_CACHE, NULL);
        g_autofree char *apps = g_build_filename(LAYOUT_USERS, *user, LAYOUT_APPS, NULL);
        g_autofree char *owner = g_strconcat("the cache of ", *user, NULL);
        add_place(census, root, cache, owner);
        find_apps(census, root, apps, "", *user);
    }
}

/* `path` is that of the entry `name` of the open directory `parent`. */
static int64_t measure(Census *census, const char *root, const char *path, int parent,
                       const char *name, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        status.st_dev != census->device) {
        return 0;
    }
    if (!S_ISDIR(status.st_mode)) {
        return status.st_blocks * BLOCK_BYTES / (int64_t)MAX(status.st_nlink, 1);
    }
    int64_t bytes = status.st_blocks * BLOCK_BYTES;
    g_auto(GStrv) names = list(census, root, path, depth < MAX_DEPTH ? census->allowance : 0);
    census->allowance -= g_strv_length(names);
    g_auto(Fd) directory = tree_open(root, path, O_PATH | O_DIRECTORY, NULL);
    for (char **inner = names; *inner != NULL; inner++) {
        g_autofree char *below = g_build_filename(path, *inner, NULL);
        bytes += measure(census, root, below, directory, *inner, depth + 1);
    }
    return bytes;
}

/* Each place has a share of the entries, so one with millions of files cannot hide the rest. */
static int64_t measure_places(Census *census, size_t entries)
{
    int64_t total = 0;
    for (guint i = 0; i < census->places->len; i++) {
        const Place *place = &g_array_index(census->places, Place, i);
        g_autofree char *directory = g_path_get_dirname(place->path);
        g_autofree char *name = g_path_get_basename(place->path);
        g_auto(Fd) parent = tree_open(place->root, directory, O_PATH | O_DIRECTORY, NULL);
        census->allowance = entries / (census->places->len - i);
        entries -= census->allowance;
        int64_t bytes = measure(census, place->root, place->path, parent, name, 0);
        entries += census->allowance;
        place->owner->bytes += bytes;
        total += bytes;
    }
    return total;
}

static const char *size_text(Arena *arena, int64_t bytes)
{
    static const char *const units[] = {"KB", "MB", "GB", "TB"};
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++) {
        amount /= 1024;
    }
    return arena_printf(arena, "%.*f %s", unit > 0, amount, units[unit]);
}

static bool lies_on(const char *directory, dev_t device)
{
    struct stat status;
    return stat(directory, &status) == 0 && status.st_dev == device;
}

static const char *mount_point(const Census *census, const char *directory)
{
    g_autofree char *path = realpath(directory, NULL);
    while (path != NULL && strcmp(path, "/") != 0) {
        g_autofree char *parent = g_path_get_dirname(path);
        if (!lies_on(parent, census->device)) {
            break;
        }
        g_free(path);
        path = g_steal_pointer(&parent);
    }
    return arena_strdup(census->arena, path != NULL ? path : directory);
}

static int larger_first(gconstpointer a, gconstpointer b)
{
    const Owner *left = a;
    const Owner *right = b;
    return (left->bytes < right->bytes) - (left->bytes > right->bytes);
}

static char *describe(const Census *census, const char *directory, int64_t ours)
{
    struct statvfs disk = {0};
    statvfs(directory, &disk);
    int64_t used = (int64_t)((disk.f_blocks - disk.f_bfree) * disk.f_frsize);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Of the %s in use on the disk at %s, %s%s is this node's",
                    size_text(census->arena, used), mount_point(census, directory),
                    census->is_partial ? "at least " : "", size_text(census->arena, ours));
    g_autoptr(GList) owners = g_list_sort(g_hash_table_get_values(census->owners), larger_first);
    const GList *each = owners;
    for (int i = 0; i < NAMED_OWNERS && each != NULL; i++, each = each->next) {
        const Owner *owner = each->data;
        if (owner->bytes > 0) {
            g_string_append_printf(text, "%s %s in %s", i == 0 ? ":" : ",",
                                   size_text(census->arena, owner->bytes), owner->name);
        }
    }
    if (!census->is_partial && ours < used / 2) {
        g_string_append(text, ". So most of it is not YARN's files");
    }
    return g_utf8_make_valid(text->str, -1);
}

static char *count_disk(const char *directory, dev_t device, const char *const *local,
                        const char *const *log, size_t max_entries)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) owners = string_table_new(NULL, NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    Census census = {.arena = arena, .owners = owners, .places = places, .device = device};
    for (; *local != NULL; local++) {
        if (lies_on(*local, device)) {
            find_in_local(&census, *local);
        }
    }
    for (; *log != NULL; log++) {
        if (lies_on(*log, device)) {
            find_apps(&census, *log, ".", "the logs of ", NULL);
        }
    }
    return describe(&census, directory, measure_places(&census, max_entries));
}

char *census_take(const char *const *local, const char *const *log, size_t max_entries)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *text = g_string_new(NULL);
    const char *const *both[] = {local, log};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        for (const char *const *directory = both[i]; *directory != NULL; directory++) {
            struct stat status;
            if (stat(*directory, &status) == 0 &&
                g_hash_table_add(seen, GSIZE_TO_POINTER(status.st_dev))) {
                g_autofree char *one =
                    count_disk(*directory, status.st_dev, local, log, max_entries);
                g_string_append_printf(text, "%s%s.", text->len > 0 ? " " : "", one);
            }
        }
    }
    return g_string_free(text, FALSE);
}
