#include "rm/journal/commits.h"

struct Commits {
    Journal *journal;
    GArray *gathering; /* of Change */
    GArray *writing;   /* the batch before that, until it is stored; or NULL */
    uint64_t stored;   /* the number of the last that is */
    bool is_busy;      /* the worker has a job of ours */
    Timer *next_job;
    Timer *verification;
    List waits; /* of StoreWait.link */
};

/* With no changes, it only asks whether the store is still ours. */
typedef struct {
    Commits *commits;
    Store *store;
    GArray *changes;
    GError *error;
} Write;

static void write_changes(void *data)
{
    Write *write = data;
    if (write->changes != NULL) {
        store_commit(write->store, write->changes, &write->error);
    } else {
        store_verify(write->store, &write->error);
    }
}

/* One at a time, since a callback may end or begin other waits. */
static void call_back(List *due, const GError *error)
{
    for (StoreWait *wait; (wait = list_first(due, StoreWait, link)) != NULL;) {
        link_remove(&wait->link);
        wait->done(error, wait->data);
    }
}

static void end_waits(Commits *commits, uint64_t up_to, const GError *error)
{
    List due;
    list_init(&due);
    list_for_each (&commits->waits, StoreWait, link, wait) {
        if (wait->batch <= up_to) {
            list_append(&due, &wait->link);
        }
    }
    call_back(&due, error);
}

static void shed_replies(Commits *commits, const GError *outage)
{
    size_t count = 0;
    list_for_each (&commits->waits, StoreWait, link, wait) {
        count += wait->is_reply;
    }
    List due;
    list_init(&due);
    list_for_each (&commits->waits, StoreWait, link, wait) {
        if (wait->is_reply && count > MAX_HELD_REPLIES) {
            list_append(&due, &wait->link);
            count--;
        }
    }
    call_back(&due, outage);
}

static void conclude(void *data)
{
    const Write *write = data;
    Commits *commits = write->commits;
    commits->is_busy = false;
    if (g_error_matches(write->error, WEFT_ERROR, ERROR_UNREACHABLE)) {
        shed_replies(commits, write->error);
    }
    if (!journal_take_outcome(commits->journal, write->error, commits->next_job)) {
        return;
    }
    if (commits->gathering->len > 0) {
        timer_soon(commits->next_job);
    }
    if (write->changes != NULL) {
        g_clear_pointer(&commits->writing, g_array_unref);
        end_waits(commits, ++commits->stored, NULL);
    }
}

static void write_free(void *data)
{
    Write *write = data;
    g_clear_pointer(&write->changes, g_array_unref);
    g_clear_error(&write->error);
    g_free(write);
}

static void start_job(void *data)
{
    Commits *commits = data;
    if (commits->is_busy) {
        return;
    }
    if (commits->writing == NULL && commits->gathering->len > 0) {
        commits->writing = commits->gathering;
        commits->gathering = changes_new();
    }
    commits->is_busy = true;
    Write *write = g_new(Write, 1);
    *write = (Write){commits, commits->journal->store,
                     commits->writing != NULL ? g_array_ref(commits->writing) : NULL, NULL};
    worker_submit(commits->journal->worker, &(JobSteps){write_changes, conclude, write_free},
                  write);
}

Commits *commits_new(Journal *journal)
{
    Loop *loop = journal->rm->loop;
    Commits *commits = g_new(Commits, 1);
    *commits = (Commits){
        .journal = journal,
        .gathering = changes_new(),
        .next_job = timer_new(loop, start_job, commits),
        .verification = timer_new(loop, start_job, commits),
    };
    list_init(&commits->waits);
    if (store_verify_interval_ms(journal->store) > 0) {
        timer_repeat(commits->verification, store_verify_interval_ms(journal->store));
    }
    return commits;
}

void commits_free(Commits *commits)
{
    if (commits == NULL) {
        return;
    }
    g_autoptr(GError) error = rm_stopping_error();
    end_waits(commits, UINT64_MAX, error);
    timer_free(commits->verification);
    timer_free(commits->next_job);
    g_clear_pointer(&commits->writing, g_array_unref);
    g_array_unref(commits->gathering);
    g_free(commits);
}

uint64_t commits_add(Commits *commits, Change change)
{
    g_array_append_val(commits->gathering, change);
    if (!timer_is_pending(commits->next_job)) {
        timer_soon(commits->next_job);
    }
    return journal_newest_batch(commits->journal);
}

uint64_t journal_newest_batch(const Journal *journal)
{
    const Commits *commits = journal->commits;
    return commits == NULL
               ? 0
               : commits->stored + (commits->writing != NULL) + (commits->gathering->len > 0);
}

bool journal_has_stored(const Journal *journal, uint64_t batch)
{
    return batch == 0 || batch <= journal->commits->stored;
}

void journal_await(Journal *journal, StoreWait *wait)
{
    list_append(&journal->commits->waits, &wait->link);
}

static void send_reply(const GError *error, void *call)
{
    rpc_call_finish(call, error);
}

void journal_hold_reply(Journal *journal, RpcCall *call, uint64_t batch)
{
    if (journal_has_stored(journal, batch)) {
        return;
    }
    /* The reply points into the cluster, which goes on changing. */
    rpc_call_reply_encoded(call, proto_encode(call->arena, call->reply));
    rpc_call_defer(call);
    StoreWait wait = {.done = send_reply, .data = call, .batch = batch, .is_reply = true};
    journal_await(journal, arena_memdup(call->arena, &wait, sizeof wait));
}

void journal_finish_call(Journal *journal, RpcCall *call, uint64_t batch)
{
    if (journal_has_stored(journal, batch)) {
        rpc_call_finish(call, NULL);
    } else {
        journal_hold_reply(journal, call, batch);
    }
}
