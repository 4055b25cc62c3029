#include "rm/labels/keeper.h"

#include "conf/advice.h"
#include "os/log.h"
#include "os/worker.h"
#include "proto/build.h"
#include "rm/labels/change.h"
#include "rm/labels/store.h"
#include "rpc/security.h"

/* A change on its way. It lies in its own arena. */
typedef struct {
    Arena *arena;
    LabelKeeper *keeper;
    LabelChange change;
    const char *user; /* NULL if the keeper itself only wants the store written again */
    LabelsChangedFunc done;
    void *data;
    const char *const *tags;
    GError *error;
    bool is_over;
} Pending;

struct LabelKeeper {
    ResourceManager *rm;
    LabelTable *table;
    LabelStore *store; /* the worker's; NULL if labels are disabled */
    WorkerPool *worker;
    Timer *advance;
    GQueue waiting; /* of Pending */
    const Pending *storing;
};

bool labels_are_distributed(const Conf *conf)
{
    return g_str_equal(conf_text(conf, SETTING_LABEL_CONFIGURATION), "distributed");
}

static const char *const *tags_of(const ResourceManager *rm, Arena *arena)
{
    guint count = 0;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(
        cluster_plan(rm->cluster)->labels.tags, &count);
    const char **tags = arena_array(arena, const char *, count + 1);
    for (guint i = 0; i < count; i++) {
        tags[i] = arena_strdup(arena, names[i]);
    }
    return tags;
}

static void answer(void *data)
{
    Pending *pending = data;
    if (!pending->is_over && pending->error == NULL) {
        pending->error = rm_stopping_error();
    }
    if (pending->done != NULL) {
        pending->done(pending->error, pending->data);
    }
    g_clear_error(&pending->error);
    arena_free(pending->arena);
}

static void store(void *data)
{
    Pending *pending = data;
    label_store_commit(pending->keeper->store, &pending->change, pending->tags, &pending->error);
}

static void make(void *data)
{
    Pending *pending = data;
    LabelKeeper *keeper = pending->keeper;
    pending->is_over = true;
    keeper->storing = NULL;
    timer_soon(keeper->advance);
    if (pending->error != NULL) {
        g_prefix_error(&pending->error, "the labels cannot be stored, and have not changed: ");
        log_warn("%s", pending->error->message);
    } else if (pending->user != NULL) {
        label_table_apply(keeper->table, &pending->change);
        label_change_make(keeper->rm, &pending->change, keeper->table);
        g_autofree char *text = label_change_text(&pending->change);
        log_info("%s %s", pending->user, text);
    }
}

static void advance(void *data)
{
    LabelKeeper *keeper = data;
    while (keeper->storing == NULL && !g_queue_is_empty(&keeper->waiting)) {
        Pending *pending = g_queue_pop_head(&keeper->waiting);
        if (label_change_check(keeper->rm, &pending->change, pending->arena, &pending->error)) {
            pending->tags = tags_of(keeper->rm, pending->arena);
            keeper->storing = pending;
            worker_submit(keeper->worker, &(JobSteps){store, make, answer}, pending);
        } else {
            answer(pending);
        }
    }
}

static bool check_enabled(const LabelKeeper *keeper, GError **error)
{
    return keeper->store != NULL ||
           fail(error, ERROR_BAD_LABEL, "node labels are disabled: set %s to true, and restart",
                setting_name(SETTING_LABELS_ENABLED));
}

bool label_keeper_submit(LabelKeeper *keeper, const char *user, const LabelChange *change,
                         LabelsChangedFunc done, void *data, GError **error)
{
    if (!check_enabled(keeper, error)) {
        return false;
    }
    if (change->kind == LABELS_ASSIGN && labels_are_distributed(keeper->rm->conf)) {
        return fail(error, ERROR_BAD_LABEL, "nodes label themselves, because %s is distributed",
                    setting_name(SETTING_LABEL_CONFIGURATION));
    }
    if (keeper->waiting.length >= LABEL_CHANGES_MAX_WAITING) {
        return fail(error, ERROR_LIMIT, "%d changes of labels are waiting already",
                    LABEL_CHANGES_MAX_WAITING);
    }
    g_autoptr(Arena) arena = arena_new();
    void *copy = proto_decode_as(arena, label_change_type(change->kind),
                                 proto_encode(arena, change->message), error);
    if (copy == NULL) {
        return false;
    }
    Pending *pending = arena_array(arena, Pending, 1);
    *pending = (Pending){.keeper = keeper,
                         .change = {change->kind, {copy}},
                         .user = arena_strdup(arena, user),
                         .done = done,
                         .data = data};
    pending->arena = g_steal_pointer(&arena);
    g_queue_push_tail(&keeper->waiting, pending);
    timer_soon(keeper->advance);
    return true;
}

bool label_keeper_check_plan(const LabelKeeper *keeper, const LabelPlan *plan, GError **error)
{
    if ((plan->mode == LABELS_OFF) != (keeper->store == NULL)) {
        return fail(error, ERROR_CONFIG, "a change to %s needs a restart",
                    setting_name(SETTING_LABELS_ENABLED));
    }
    const LabelChange *change = keeper->storing != NULL ? &keeper->storing->change : NULL;
    for (size_t i = 0; change != NULL && change->kind == LABELS_ADD && i < change->add->n_labels;
         i++) {
        const char *name = change->add->labels[i]->name;
        if (label_plan_find_merge(plan, name) != NULL) {
            return fail(error, ERROR_CONFIG,
                        LABEL_MERGE_PREFIX "%s: a label of that name is being added", name);
        }
    }
    return true;
}

/* Tags decide which of a node's labels Hadoop's files get. */
void label_keeper_follow_plan(LabelKeeper *keeper)
{
    Pb__RelabelRequest nothing = PB__RELABEL_REQUEST__INIT;
    if (keeper->table->plural_count > 0 || keeper->storing != NULL) {
        label_keeper_submit(keeper, NULL, &(LabelChange){LABELS_ASSIGN, {&nothing}}, NULL, NULL,
                            NULL);
    }
}

static bool give_labels_to_cluster(ResourceManager *rm, const LabelTable *table, GError **error)
{
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(NodeLabel));
    label_tree_for_each (table->labels, entry) {
        g_array_append_vals(labels, g_tree_node_value(entry), 1);
    }
    const NodeLabel *all = (const NodeLabel *)(void *)labels->data;
    if (!cluster_check_new_labels(rm->cluster, all, labels->len, error)) {
        g_prefix_error(error, "the stored labels do not fit the configuration: ");
        return false;
    }
    cluster_add_labels(rm->cluster, all, labels->len, rm_event_time(rm));
    return true;
}

static bool open_store(LabelKeeper *keeper, GError **error)
{
    ResourceManager *rm = keeper->rm;
    g_autoptr(Arena) arena = arena_new();
    LabelDirectory *directory =
        label_directory_new(rm->conf, rpc_security_or_open(rm->daemon->security)->login, error);
    keeper->store =
        directory != NULL ? label_store_open(directory, tags_of(rm, arena), error) : NULL;
    if (keeper->store == NULL) {
        conf_advise_on_directory(error, SETTING_LABEL_STORE_DIR);
        return false;
    }
    const LabelTable *stored = label_store_table(keeper->store);
    if (!labels_are_distributed(rm->conf)) {
        label_table_free(keeper->table);
        keeper->table = label_table_copy(stored);
    }
    log_info("labels are kept in %s, which has %d", directory->name, g_tree_nnodes(stored->labels));
    return give_labels_to_cluster(rm, stored, error);
}

LabelKeeper *label_keeper_new(ResourceManager *rm, GError **error)
{
    LabelKeeper *keeper = g_new(LabelKeeper, 1);
    *keeper = (LabelKeeper){
        .rm = rm,
        .table = label_table_new(),
        .worker = worker_pool_new(rm->loop, 1),
        .advance = timer_new(rm->loop, advance, keeper),
    };
    if (conf_bool(rm->conf, SETTING_LABELS_ENABLED) && !open_store(keeper, error)) {
        g_clear_pointer(&keeper, label_keeper_free);
    }
    return keeper;
}

void label_keeper_free(LabelKeeper *keeper)
{
    if (keeper == NULL) {
        return;
    }
    worker_pool_free(keeper->worker);
    g_queue_clear_full(&keeper->waiting, answer);
    timer_free(keeper->advance);
    label_store_free(keeper->store);
    label_table_free(keeper->table);
    g_free(keeper);
}

const LabelTable *label_keeper_table(const LabelKeeper *keeper)
{
    return keeper->table;
}

const char *const *label_keeper_read_report(const LabelKeeper *keeper, const Pb__LabelSet *report,
                                            Arena *arena, GError **error)
{
    if (!labels_are_distributed(keeper->rm->conf)) {
        g_set_error(error, WEFT_ERROR, ERROR_BAD_LABEL,
                    "administrators label nodes, because %s is not distributed",
                    setting_name(SETTING_LABEL_CONFIGURATION));
        return NULL;
    }
    const char **names = arena_array(arena, const char *, report->n_labels);
    for (size_t i = 0; i < report->n_labels; i++) {
        names[i] = proto_text(report->labels[i]->name);
    }
    return node_labels_read(keeper->rm->cluster, names, report->n_labels, arena, error);
}

const char *const *label_keeper_labels_of(const LabelKeeper *keeper, const char *host, int port,
                                          Arena *arena)
{
    const Cluster *cluster = keeper->rm->cluster;
    const Node *known = cluster_find_node(cluster, host, port);
    const char *const *labels = known != NULL && labels_are_distributed(keeper->rm->conf)
                                    ? (const char *const *)known->labels
                                    : label_table_find(keeper->table, host, port);
    return node_labels_read(cluster, labels, g_strv_length((char **)labels), arena, NULL);
}
