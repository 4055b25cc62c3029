#include "nm/state.h"

#include "core/hash.h"
#include "nm/database.h"
#include "os/log.h"
#include "os/worker.h"

#include <string.h>

/* Beside Hadoop's yarn-nm-state, which is never opened. */
#define DIRECTORY "weft-nm-state"

enum {
    RETRY_MS = 1000
};

typedef struct {
    StateSyncFunc done;
    void *data;
} Waiter;

typedef struct {
    GHashTable *changes; /* a set of Rows, with the last for each record */
    GArray *waiters;
} Batch;

struct State {
    GPtrArray *found; /* the Rows that were there at the start */
    WorkerPool *worker;
    Timer *timer;
    Batch next;
    GError *trouble;
    bool is_writing;

    /* The worker's, while it writes. */
    Database *database;
    Batch writing;
    GError *outcome;
};

static guint row_hash(gconstpointer row)
{
    return hash_string(((const Row *)row)->name);
}

static gboolean row_equal(gconstpointer left, gconstpointer right)
{
    const Row *a = left;
    const Row *b = right;
    return strcmp(a->name, b->name) == 0 && strcmp(a->kind, b->kind) == 0;
}

static Batch batch_new(void)
{
    return (Batch){g_hash_table_new_full(row_hash, row_equal, row_free, NULL),
                   g_array_new(FALSE, FALSE, sizeof(Waiter))};
}

static void batch_finish(Batch batch, const GError *error)
{
    for (guint i = 0; i < batch.waiters->len; i++) {
        const Waiter *waiter = &g_array_index(batch.waiters, Waiter, i);
        waiter->done(error, waiter->data);
    }
    g_array_unref(batch.waiters);
    g_hash_table_unref(batch.changes);
}

static gboolean keep_unless_replaced(gpointer row, G_GNUC_UNUSED gpointer same, gpointer later)
{
    return !g_hash_table_contains(later, row) && g_hash_table_add(later, row);
}

static void take_back_changes(State *state)
{
    g_hash_table_foreach_steal(state->writing.changes, keep_unless_replaced, state->next.changes);
}

static void write_batch(void *data)
{
    State *state = data;
    if (g_hash_table_size(state->writing.changes) > 0 &&
        !database_write(state->database, state->writing.changes, &state->outcome)) {
        g_prefix_error(&state->outcome, "The NodeManager cannot store its state: ");
    }
}

static void note_outcome(State *state)
{
    if (state->outcome != NULL && state->trouble == NULL) {
        log_warn("%s", state->outcome->message);
    } else if (state->outcome == NULL && state->trouble != NULL) {
        log_info("The NodeManager can store its state again");
    }
    g_clear_error(&state->trouble);
    state->trouble = g_steal_pointer(&state->outcome);
}

static void on_written(void *data)
{
    State *state = data;
    state->is_writing = false;
    note_outcome(state);
    if (state->next.waiters->len > 0 || g_hash_table_size(state->next.changes) > 0) {
        timer_soon(state->timer);
    } else if (state->trouble != NULL) {
        timer_start(state->timer, RETRY_MS);
    }
    if (state->trouble != NULL) {
        take_back_changes(state);
    }
    batch_finish(state->writing, state->trouble);
}

static void begin_write(void *data)
{
    State *state = data;
    if (!state->is_writing) {
        state->is_writing = true;
        state->writing = state->next;
        state->next = batch_new();
        worker_submit(state->worker, &(JobSteps){.work = write_batch, .done = on_written}, state);
    }
}

State *state_open(Loop *loop, const char *parent, GError **error)
{
    g_autofree char *directory = g_build_filename(parent, DIRECTORY, NULL);
    Database *database = database_open(directory, STATE_VERSION, error);
    if (database == NULL) {
        return NULL;
    }
    GPtrArray *found = database_read(database, error);
    if (found == NULL) {
        database_close(database);
        return NULL;
    }
    State *state = g_new(State, 1);
    *state = (State){
        .found = found,
        .worker = worker_pool_new(loop, 1),
        .timer = timer_new(loop, begin_write, state),
        .next = batch_new(),
        .database = database,
    };
    return state;
}

void state_close(State *state)
{
    if (state == NULL) {
        return;
    }
    g_autoptr(GError) closed =
        g_error_new(WEFT_ERROR, ERROR_NODE_NOT_READY, "The NodeManager is shutting down");
    worker_pool_free(state->worker);
    if (state->is_writing) { /* whether or not it was written, it can be written again */
        take_back_changes(state);
        batch_finish(state->writing, closed);
        g_clear_error(&state->outcome);
    }
    state->writing = state->next;
    write_batch(state);
    note_outcome(state);
    batch_finish(state->writing, closed);
    database_close(state->database);
    g_clear_error(&state->trouble);
    timer_free(state->timer);
    g_ptr_array_unref(state->found);
    g_free(state);
}

GArray *state_take(State *state, const char *kind, const ProtobufCMessageDescriptor *type,
                   Arena *arena)
{
    GArray *records = g_array_new(FALSE, FALSE, sizeof(StateRecord));
    size_t count;
    g_autofree Row **rows = (Row **)g_ptr_array_steal(state->found, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(rows[i]->kind, kind) != 0) {
            g_ptr_array_add(state->found, rows[i]);
            continue;
        }
        StateRecord record = {.name = arena_strdup(arena, rows[i]->name)};
        if (rows[i]->value != NULL) {
            record.message = proto_decode_as(arena, type, blob_of_bytes(rows[i]->value), NULL);
        }
        if (record.message == NULL) {
            log_warn("The stored record of %s %.100s is damaged", kind, record.name);
        }
        g_array_append_val(records, record);
        row_free(rows[i]);
    }
    return records;
}

void state_put(State *state, const char *kind, const char *name, const void *message)
{
    if (state != NULL) {
        g_hash_table_add(state->next.changes,
                         row_new(kind, name, message != NULL ? proto_encode_bytes(message) : NULL));
        timer_soon(state->timer);
    }
}

void state_sync(State *state, StateSyncFunc done, void *data)
{
    if (state == NULL) {
        done(NULL, data);
        return;
    }
    g_array_append_vals(state->next.waiters, &(Waiter){done, data}, 1);
    timer_soon(state->timer);
}

const char *state_trouble(const State *state)
{
    return state != NULL && state->trouble != NULL ? state->trouble->message : NULL;
}
