#include "sched/engine/queue_tree.h"

#include "core/hash.h"
#include "sched/engine/room.h"
#include "sched/policy.h"

#include <string.h>

static void expire(void *context G_GNUC_UNUSED, void *subject)
{
    Queue *queue = subject;
    queue_tree_remove(queue_share(queue, DEFAULT_PARTITION)->partition->engine, queue);
}

/* Starts or stops the time after which an empty dynamic queue is removed. */
static void watch_idleness(Engine *engine, Queue *queue)
{
    int64_t lifetime = queue->spec->idle_lifetime_ms;
    if (!queue->is_dynamic || lifetime <= 0 || queue->app_count > 0 || queue->child_count > 0) {
        alarm_cancel(&engine->alarms, &queue->idle);
    } else if (!heap_holds(&queue->idle.item)) {
        alarm_set(&engine->alarms, &queue->idle, time_after(engine->now, lifetime), expire, queue);
    }
}

static void release_spec(Queue *queue)
{
    if (queue->is_dynamic) {
        queue_spec_free((QueueSpec *)queue->spec);
    }
}

static void specify_share(Share *share)
{
    const QueueSpec *spec = share->queue->spec;
    const char *const *labels = (const char *const *)spec->accessible_labels;
    share->spec = queue_spec_find_share(spec, share->partition->name);
    share->is_accessible = share->partition->index == DEFAULT_PARTITION || share->parent == NULL ||
                           (labels != NULL && (g_strv_contains(labels, "*") ||
                                               g_strv_contains(labels, share->partition->name)));
}

/* The queue's parent has its share already, and the queue has room for one more. */
static void add_share(Queue *queue, Partition *partition)
{
    Share *parent = queue->parent != NULL ? queue_share(queue->parent, partition->index) : NULL;
    Share *share = g_new(Share, 1);
    *share = (Share){
        .contender.parent = parent != NULL ? &parent->contender : NULL,
        .queue = queue,
        .parent = parent,
        .partition = partition,
    };
    queue->shares[partition->index] = share;
}

static void free_share(Share *share)
{
    heap_clear(&share->contender.ready);
    heap_clear(&share->limited_users);
    g_free(share);
}

void queue_tree_add_partition(Partition *partition)
{
    const Engine *engine = partition->engine;
    for (Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        queue->shares = g_renew(Share *, queue->shares, engine->partition_count);
        add_share(queue, partition);
        specify_share(queue_share(queue, partition->index));
    }
}

void queue_tree_remove_partition(const Partition *partition)
{
    const Engine *engine = partition->engine;
    for (Queue *queue = engine->root; queue != NULL; queue = queue_next(queue)) {
        free_share(queue->shares[partition->index]);
        queue->shares[partition->index] = queue->shares[engine->partition_count - 1];
    }
}

void queue_tree_respecify(Engine *engine, Queue *queue, const QueueSpec *spec, bool is_dynamic)
{
    release_spec(queue);
    queue->spec = spec;
    queue->is_dynamic = is_dynamic;
    for (int i = 0; i < engine->partition_count; i++) {
        specify_share(queue_share(queue, i));
    }
    watch_idleness(engine, queue);
    engine_unsettle(engine);
}

static void index_queue(Engine *engine, Queue *queue)
{
    g_hash_table_insert(engine->queues_by_path, g_strdup(queue->spec->path), queue);
    GPtrArray *namesakes = g_hash_table_lookup(engine->queues_by_name, queue->spec->name);
    if (namesakes == NULL) {
        namesakes = g_ptr_array_new();
        g_hash_table_insert(engine->queues_by_name, g_strdup(queue->spec->name), namesakes);
    }
    g_ptr_array_add(namesakes, queue);
}

static void unindex_queue(Engine *engine, Queue *queue)
{
    g_hash_table_remove(engine->queues_by_path, queue->spec->path);
    GPtrArray *namesakes = g_hash_table_lookup(engine->queues_by_name, queue->spec->name);
    g_ptr_array_remove_fast(namesakes, queue);
    if (namesakes->len == 0) {
        g_hash_table_remove(engine->queues_by_name, queue->spec->name);
    }
}

Queue *queue_tree_add(Engine *engine, Queue *parent, const QueueSpec *spec, bool is_dynamic)
{
    Queue *queue = g_new0(Queue, 1);
    queue->shares = g_new(Share *, engine->partition_count);
    queue->parent = parent;
    queue->serial = engine->serial++;
    queue->users_by_name = string_table_new(NULL, NULL);
    list_init(&queue->children);
    list_init(&queue->users);
    list_init(&queue->apps);
    for (int i = 0; i < engine->partition_count; i++) {
        add_share(queue, engine->partitions[i]);
    }
    queue_tree_respecify(engine, queue, spec, is_dynamic);
    index_queue(engine, queue);
    if (parent != NULL) {
        list_append(&parent->children, &queue->in_parent);
        parent->child_count++;
        watch_idleness(engine, parent);
    }
    for (guint i = 0; i < spec->children->len; i++) {
        queue_tree_add(engine, queue, spec->children->pdata[i], false);
    }
    return queue;
}

void queue_tree_remove(Engine *engine, Queue *queue)
{
    g_assert(queue->app_count == 0);
    list_for_each (&queue->children, Queue, in_parent, child) {
        queue_tree_remove(engine, child);
    }
    if (queue->parent != NULL) {
        link_remove(&queue->in_parent);
        queue->parent->child_count--;
        watch_idleness(engine, queue->parent);
    }
    for (int i = 0; i < engine->partition_count; i++) {
        free_share(queue->shares[i]);
    }
    g_free(queue->shares);
    heap_clear(&queue->waiting);
    alarm_cancel(&engine->alarms, &queue->idle);
    unindex_queue(engine, queue);
    g_hash_table_unref(queue->users_by_name);
    release_spec(queue);
    g_free(queue);
    engine_unsettle(engine);
}

void queue_tree_init(Engine *engine)
{
    engine->queues_by_path = string_table_new(g_free, NULL);
    engine->queues_by_name = string_table_new(g_free, (GDestroyNotify)g_ptr_array_unref);
    engine->root = queue_tree_add(engine, NULL, engine->plan->root, false);
}

void queue_tree_clear(Engine *engine)
{
    queue_tree_remove(engine, engine->root);
    g_hash_table_unref(engine->queues_by_path);
    g_hash_table_unref(engine->queues_by_name);
}

void queue_tree_count_state(Queue *leaf, AppState state, int change)
{
    for (Queue *queue = leaf; queue != NULL; queue = queue->parent) {
        queue->apps_in_state[state] += change;
    }
}

void queue_tree_count_app(Engine *engine, Queue *leaf, int change)
{
    g_assert(leaf->parent != NULL);
    bool was_empty = leaf->app_count == 0;
    for (Queue *queue = leaf; queue != NULL; queue = queue->parent) {
        queue->app_count += change;
    }
    watch_idleness(engine, leaf);
    /* A managed parent's guarantee goes to its busy leaves, in the order in which they got busy. */
    if ((was_empty || leaf->app_count == 0) && leaf->parent->spec->creates == CREATE_MANAGED) {
        list_append(&leaf->parent->children, &leaf->in_parent);
        engine_unsettle(engine);
    }
}

/* Where there are no short names, "a.b" stands for "root.a.b". */
static char *complete_name(const Engine *engine, const char *name)
{
    bool is_whole = engine->policy->has_short_names || strcmp(name, "root") == 0 ||
                    g_str_has_prefix(name, "root.");
    return g_strconcat(is_whole ? "" : "root.", name, NULL);
}

Queue *queue_tree_find(const Engine *engine, const char *name, GError **error)
{
    g_autofree char *path = complete_name(engine, name);
    Queue *queue = g_hash_table_lookup(engine->queues_by_path, path);
    if (queue != NULL) {
        return queue;
    }
    const GPtrArray *namesakes = g_hash_table_lookup(engine->queues_by_name, path);
    if (namesakes == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_NOT_FOUND, "unknown queue: %s", name);
        return NULL;
    }
    if (namesakes->len > 1) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "the queue name %s is ambiguous: give a full path, such as %s or %s", name,
                    ((Queue *)namesakes->pdata[0])->spec->path,
                    ((Queue *)namesakes->pdata[1])->spec->path);
        return NULL;
    }
    return namesakes->pdata[0];
}

/* Whether `parent` may get a new child, beneath which `further` more levels are to be made. */
static bool may_grow(Engine *engine, const Queue *parent, int further, GError **error)
{
    const QueueSpec *spec = parent->spec;
    int depth = 1 + further;
    const Queue *anchor = parent;
    for (; anchor->is_dynamic; anchor = anchor->parent) {
        depth++;
    }
    int max_depth = spec->creates == CREATE_MANAGED ? 1 : anchor->spec->max_creation_depth;
    if (spec->is_leaf || spec->creates == CREATE_NOTHING) {
        return fail(error, ERROR_NOT_FOUND, "%s makes no queues on demand", spec->path);
    }
    if (depth > max_depth) {
        return fail(error, ERROR_LIMIT, "%s makes queues on demand only to a depth of %d",
                    anchor->spec->path, max_depth);
    }
    if (parent->child_count >= spec->max_children) {
        return fail(error, ERROR_LIMIT, "%s has %d queues beneath it, its max-queues", spec->path,
                    parent->child_count);
    }
    return g_hash_table_size(engine->queues_by_path) < QUEUE_MAX_COUNT ||
           fail(error, ERROR_LIMIT, "the cluster has %d queues, the most that it may",
                QUEUE_MAX_COUNT);
}

/* Finds or makes the child called names[0]; the rest of `names` is to come beneath it. */
static Queue *open_child(Engine *engine, Queue *parent, char **names, GError **error)
{
    g_autofree char *path = g_strconcat(parent->spec->path, ".", names[0], NULL);
    Queue *child = g_hash_table_lookup(engine->queues_by_path, path);
    if (child != NULL || !may_grow(engine, parent, (int)g_strv_length(names + 1), error)) {
        return child;
    }
    g_autoptr(QueueSpec) spec =
        engine->plan->derive(engine->plan, parent->spec, names[0], names[1] == NULL, error);
    engine_settle(engine);
    if (spec == NULL || (engine->policy->admit_queue != NULL &&
                         !engine->policy->admit_queue(parent, spec, error))) {
        return NULL;
    }
    return queue_tree_add(engine, parent, g_steal_pointer(&spec), true);
}

Queue *queue_tree_open(Engine *engine, const char *name, GError **error)
{
    g_autofree char *path = complete_name(engine, name);
    g_auto(GStrv) names = g_strsplit(path, ".", QUEUE_MAX_DEPTH + 1);
    guint depth = g_strv_length(names);
    if (depth < 2 || depth > QUEUE_MAX_DEPTH) {
        return queue_tree_find(engine, name, error);
    }
    uint64_t since = engine->serial;
    Queue *queue = queue_tree_find(engine, names[0], error);
    for (guint i = 1; queue != NULL && i < depth; i++) {
        Queue *child = open_child(engine, queue, names + i, error);
        if (child == NULL) {
            queue_tree_discard(engine, queue, since);
            g_prefix_error(error, "unknown queue: %s: ", name);
        }
        queue = child;
    }
    return queue;
}

void queue_tree_discard(Engine *engine, Queue *queue, uint64_t since)
{
    while (queue->is_dynamic && queue->serial >= since) {
        Queue *parent = queue->parent;
        queue_tree_remove(engine, queue);
        queue = parent;
    }
}
