/* The queue tree in one partition, parents first, in one form for both schedulers. */
#include "rm/rest/ui/ui.h"
#include "sched/report.h"

typedef struct {
    ResourceManager *rm;
    const char *partition; /* the request's */
    int index;             /* where it was last found */
    GPtrArray *paths;      /* as the tree was when the reply began */
    guint next;
} Walk;

static void walk_free(void *state)
{
    Walk *walk = state;
    g_ptr_array_unref(walk->paths);
    g_free(walk);
}

/* Partitions may come and go between slices. False if this one has gone. */
static bool find_partition(Walk *walk)
{
    const Cluster *cluster = walk->rm->cluster;
    int count = cluster_partition_count(cluster);
    for (int step = 0; step < count; step++) {
        int index = (walk->index + step) % count;
        if (g_str_equal(cluster_partition(cluster, index).name, walk->partition)) {
            walk->index = index;
            return true;
        }
    }
    return false;
}

static void write_share(Writer *writer, const ResourceTypes *types, const Share *share)
{
    Resource used = share_allocated(share);
    bool is_fair = share->queue->spec->fair != NULL;
    writer_bool(writer, "accessible", share->is_accessible);
    /* An idle queue's present fair share is 0, which says nothing of what it can count on. */
    ui_write_amounts(writer, types, "guarantee", is_fair ? &share->steady : &share->guarantee);
    if (is_fair) {
        ui_write_amounts(writer, types, "fairShare", &share->guarantee);
    }
    ui_write_amounts(writer, types, "maximum", &share->maximum);
    ui_write_amounts(writer, types, "used", &used);
    ui_write_amounts(writer, types, "pending", &share->pending);
}

static void write_queue(Writer *writer, const Walk *walk, const Queue *queue)
{
    const QueueSpec *spec = queue->spec;
    writer_object(writer, NULL);
    writer_string(writer, "path", spec->path);
    writer_bool(writer, "leaf", spec->is_leaf);
    writer_string(writer, "state", queue_state_name(queue_state(queue)));
    writer_int(writer, "apps", queue->app_count);
    /* With preemption off every queue is protected, and a mark would say nothing. */
    if (spec->preemption_disabled && cluster_plan(walk->rm->cluster)->preemption.enabled) {
        writer_string(writer, "protectedBy",
                      spec->protection_setting != NULL ? spec->protection_setting : "");
    }
    write_share(writer, walk->rm->types, queue_share(queue, walk->index));
    writer_end(writer);
}

static bool write_next_queue(Writer *writer, void *state)
{
    Walk *walk = state;
    if (walk->next == walk->paths->len || !find_partition(walk)) {
        return false;
    }
    const char *path = walk->paths->pdata[walk->next++];
    const Queue *queue = cluster_find_queue(walk->rm->cluster, path, NULL);
    if (queue != NULL) {
        write_queue(writer, walk, queue);
    }
    return true;
}

bool ui_get_queues(HttpRequest *request, void *context, GError **error)
{
    const char *partition = http_query(request, "partition");
    Walk walk = {.rm = context, .partition = partition != NULL ? partition : ""};
    if (!find_partition(&walk)) {
        return fail(error, ERROR_NOT_FOUND, "there is no partition %s", walk.partition);
    }
    walk.paths = g_ptr_array_new_with_free_func(g_free);
    for (const Queue *queue = cluster_root(walk.rm->cluster); queue != NULL;
         queue = queue_next(queue)) {
        g_ptr_array_add(walk.paths, g_strdup(queue->spec->path));
    }
    writer_bare_document(http_writer(request), "queues");
    writer_array(http_writer(request), "queues");
    http_reply_items(request, write_next_queue, g_memdup2(&walk, sizeof walk), walk_free);
    return true;
}
