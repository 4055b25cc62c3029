#include "queueconf/capacity/target.h"

#include <string.h>

char *target_full_path(const Finder *finder, const char *path, GError **error)
{
    if (*path == '\0' || *path == '.' || g_str_has_suffix(path, ".") ||
        strstr(path, "..") != NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the path \"%.200s\" has an empty name",
                    path);
        return NULL;
    }
    const char *rest = strchrnul(path, '.');
    g_autofree char *first = g_strndup(path, (size_t)(rest - path));
    const QueueSpec *start = finder->find(finder->queues, first, error);
    return start != NULL ? g_strconcat(start->path, rest, NULL) : NULL;
}

static char *parent_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return g_strndup(path, dot != NULL ? (size_t)(dot - path) : 0);
}

QueueCreation target_parent_creates(const Finder *finder, const char *path)
{
    g_autofree char *above = parent_path(path);
    const QueueSpec *parent = finder->find(finder->queues, above, NULL);
    return parent != NULL ? parent->creates : CREATE_NOTHING;
}

/* A rule makes a leaf, and at most its parent too. */
static bool can_be_made(const Finder *finder, const char *path)
{
    g_autofree char *above = parent_path(path);
    const QueueSpec *parent = finder->find(finder->queues, above, NULL);
    return parent != NULL ? parent->creates != CREATE_NOTHING
                          : target_parent_creates(finder, above) == CREATE_FLEXIBLE;
}

static bool check_leaf(const Finder *finder, const char *path, bool may_create, GError **error)
{
    const QueueSpec *queue = finder->find(finder->queues, path, NULL);
    if (queue != NULL) {
        return queue->is_leaf || fail(error, ERROR_INVALID, "%s is not a leaf", queue->path);
    }
    if (!may_create || !can_be_made(finder, path)) {
        return fail(error, ERROR_NOT_FOUND, "there is no queue %.400s, and %s", path,
                    may_create ? "none is made there on demand" : "the rule may not make it");
    }
    return true;
}

char *target_resolve(const Finder *finder, const char *path, bool may_create, GError **error)
{
    g_autofree char *full = target_full_path(finder, path, error);
    return full != NULL && check_leaf(finder, full, may_create, error) ? g_steal_pointer(&full)
                                                                       : NULL;
}
