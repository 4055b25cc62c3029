/*
 * Each transaction begins by creating the lock node and ends by deleting it, as Hadoop's do. The
 * root's access list lets only the holder do that.
 *
 * Once the epoch is ours, each also checks two versions. That of the epoch's znode shuts us out
 * even if the next holder leaves the root open, as Hadoop does without high availability. That of
 * Weft's znode shuts out a write of our own that was given up for lost, and arrives after all.
 */
#include "store/zookeeper/zookeeper.h"

#include <string.h>

enum {
    TRANSACTION_BYTES = 512 * 1024, /* half of what a server takes by default */
    OPERATION_BYTES = 32,           /* beside its path, data and access list */
    PACKET_BYTES = 1024 * 1024,
};

/* The operations that come before the batch's own. */
enum {
    TAKE_LOCK,
    CHECK_EPOCH,
    CHECK_NOT_LATE,
    MAX_GUARDS,
};

struct Batch {
    ZkStore *self;
    GArray *operations; /* of zoo_op_t */
};

Batch *batch_new(ZkStore *self)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){self, g_array_new(false, true, sizeof(zoo_op_t))};
    return batch;
}

void batch_free(Batch *batch)
{
    g_array_unref(batch->operations);
    g_free(batch);
}

static zoo_op_t *append(GArray *operations)
{
    g_array_set_size(operations, operations->len + 1);
    return &g_array_index(operations, zoo_op_t, operations->len - 1);
}

static int size_of(GBytes *data)
{
    return data != NULL ? (int)g_bytes_get_size(data) : -1;
}

static const char *bytes_of(GBytes *data)
{
    return data == NULL ? NULL : size_of(data) == 0 ? "" : g_bytes_get_data(data, NULL);
}

void batch_create(Batch *batch, const char *path, GBytes *data)
{
    zoo_create_op_init(append(batch->operations), path, bytes_of(data), size_of(data),
                       batch->self->acl, ZOO_PERSISTENT, NULL, 0);
}

void batch_set(Batch *batch, const char *path, GBytes *data, int32_t version, struct Stat *stat)
{
    zoo_set_op_init(append(batch->operations), path, bytes_of(data), size_of(data), version, stat);
}

void batch_delete(Batch *batch, const char *path)
{
    zoo_delete_op_init(append(batch->operations), path, -1);
}

/* ---- Running ---- */

static const char *path_of(const zoo_op_t *operation)
{
    return operation->check_op.path; /* every kind begins with its path */
}

static size_t bytes_on_wire(const ZkStore *self, const zoo_op_t *operation)
{
    size_t size = OPERATION_BYTES + strlen(self->settings->chroot) + strlen(path_of(operation));
    if (operation->type == ZOO_SETDATA_OP) {
        return size + (size_t)MAX(operation->set_op.datalen, 0);
    }
    if (operation->type == ZOO_CREATE_OP) {
        return size + (size_t)MAX(operation->create_op.datalen, 0) +
               zk_acl_bytes(self->settings->acl);
    }
    return size;
}

bool fail_as_fenced(const ZkStore *self, GError **error)
{
    return fail(error, ERROR_DENIED, "another ResourceManager has claimed the store %s",
                self->store.place);
}

typedef struct {
    const zoo_op_t *operations;
    size_t count;
    size_t bytes;
    size_t guards; /* how many of them it gets */
} Transaction;

static bool fail_transaction(ZkStore *self, const Transaction *transaction, int result,
                             size_t culprit, const char *path, GError **error)
{
    if (zk_is_unanswered(result)) {
        link_fail(self->link, error, result, "write to", self->root);
        if (transaction->bytes >= PACKET_BYTES) {
            g_prefix_error(error, "with a record of %zu bytes, which jute.maxbuffer must allow: ",
                           transaction->bytes);
        }
        return false;
    }
    bool is_guard = culprit < transaction->guards;
    if (is_guard && culprit == CHECK_NOT_LATE && result == ZBADVERSION) {
        self->breaks_settled = -1; /* an earlier try to settle has arrived late */
        return link_fail(self->link, error, ZOPERATIONTIMEOUT, "write to", self->root);
    }
    if (is_guard && (result == ZNOAUTH || result == ZBADVERSION)) {
        if (self->has_epoch) {
            return fail_as_fenced(self, error);
        }
        /* If the root's access list is still ours, it is one that does not let us in. */
        if (!claim_verify(self, error)) {
            return false;
        }
    }
    return link_fail(self->link, error, result, "write", path);
}

static bool run_transaction(ZkStore *self, const Transaction *transaction, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *lock = znode_node(self, arena, LOCK_NODE);
    size_t count = transaction->guards + transaction->count + 1;
    zoo_op_t *all = arena_array(arena, zoo_op_t, count + MAX_GUARDS);
    zoo_create_op_init(&all[TAKE_LOCK], lock, "", 0, self->acl, ZOO_PERSISTENT, NULL, 0);
    zoo_check_op_init(&all[CHECK_EPOCH], znode_node(self, arena, EPOCH_NODE),
                      self->epoch_node_version);
    zoo_check_op_init(&all[CHECK_NOT_LATE], znode_node(self, arena, WEFT_NODE),
                      self->weft_node_version);
    memcpy(all + transaction->guards, transaction->operations, transaction->count * sizeof *all);
    zoo_delete_op_init(&all[count - 1], lock, -1);
    size_t culprit = 0;
    int result = link_multi(self->link, all, count, &culprit);
    return result == ZOK ||
           fail_transaction(self, transaction, result, culprit, path_of(&all[culprit]), error);
}

static bool run_with_guards(Batch *batch, size_t guards, GError **error)
{
    for (size_t next = 0; next < batch->operations->len;) {
        Transaction transaction = {
            .operations = &g_array_index(batch->operations, zoo_op_t, next),
            .guards = guards,
        };
        for (; next < batch->operations->len; next++, transaction.count++) {
            size_t bytes = bytes_on_wire(batch->self, &transaction.operations[transaction.count]);
            if (transaction.count > 0 && transaction.bytes + bytes > TRANSACTION_BYTES) {
                break;
            }
            transaction.bytes += bytes;
        }
        if (!run_transaction(batch->self, &transaction, error)) {
            return false;
        }
    }
    return true;
}

bool batch_run(Batch *batch, GError **error)
{
    return run_with_guards(batch, batch->self->has_epoch ? MAX_GUARDS : TAKE_LOCK + 1, error);
}

bool batch_settle(ZkStore *self, GError **error)
{
    if (!self->has_epoch || self->breaks_settled == link_breaks(self->link)) {
        return true;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Batch) batch = batch_new(self);
    struct Stat stat = {0};
    batch_set(batch, znode_node(self, arena, WEFT_NODE), self->weft_node_data, -1, &stat);
    if (!run_with_guards(batch, CHECK_EPOCH + 1, error)) {
        return false;
    }
    self->weft_node_version = stat.version;
    self->breaks_settled = link_breaks(self->link);
    return true;
}
