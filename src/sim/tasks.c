#include "sim/tasks.h"

#include "core/exit_status.h"
#include "sim/draw.h"
#include "sim/job.h"
#include "sim/machines.h"

/* The tasks of one TaskGroup. The group's index is the request id of their ask. */
typedef struct {
    Tasks *tasks;
    size_t index;
    uint64_t key;
    int32_t count;
    int32_t started; /* each for the first time */
    GQueue reruns;   /* of Rerun */
    bool is_open;    /* the master asks for what is left */
    int64_t opened;
    Alarm delay;
    Link in_changed;
    Resource granted; /* the size, as the scheduler has rounded it */
} Batch;

typedef struct {
    int32_t number;
    int64_t since;
} Rerun;

typedef struct {
    Alarm end;
    Batch *batch;
    int32_t number; /* in its batch */
    int64_t container;
    int64_t started;
    Node *node;
    Link link;
} Task;

struct Tasks {
    Job *job;
    Player *player;
    uint64_t key;
    size_t first;   /* the index of the present stage's first group */
    Batch *batches; /* of that stage */
    size_t batch_count;
    int64_t unfinished; /* tasks of that stage */
    List changed;       /* of Batch.in_changed: their asks are to be sent */
    List running;       /* of Task.link */
    GHashTable *by_container;
    GArray *releases; /* of ContainerId */
};

static const TaskGroup *group_of(const Batch *batch)
{
    return &batch->tasks->job->group->groups[batch->index];
}

static int32_t wanted(const Batch *batch)
{
    return batch->count - batch->started + (int32_t)batch->reruns.length;
}

static void note_change(Batch *batch)
{
    list_append(&batch->tasks->changed, &batch->in_changed);
    job_wake(batch->tasks->job);
}

/* After wanted() has changed by `change` in an open batch, or the batch has opened or closed. */
static void count_wanted(const Batch *batch, int32_t change)
{
    Waiter *waiter = &batch->tasks->job->waiter;
    int32_t after = batch->is_open ? wanted(batch) : 0;
    waiter->asks += (after > 0) - (after - change > 0);
    reasons_count(batch->tasks->player, waiter, change);
}

/* ---- Stages ---- */

static void open_batch(void *context, void *subject)
{
    Player *player = context;
    Batch *batch = subject;
    batch->is_open = true;
    batch->opened = player->now;
    count_wanted(batch, wanted(batch));
    note_change(batch);
    watch_note_start(&player->watch, player->now, 0);
}

static void close_batch(Batch *batch)
{
    alarm_cancel(&batch->tasks->player->alarms, &batch->delay);
    link_remove(&batch->in_changed);
    if (batch->is_open) {
        batch->is_open = false;
        count_wanted(batch, -wanted(batch));
    }
}

static void free_batches(Tasks *tasks)
{
    for (size_t i = 0; i < tasks->batch_count; i++) {
        close_batch(&tasks->batches[i]);
        g_queue_clear_full(&tasks->batches[i].reruns, g_free);
    }
    g_clear_pointer(&tasks->batches, g_free);
    tasks->first += tasks->batch_count;
    tasks->batch_count = 0;
}

static void draw_stage(Tasks *tasks)
{
    const AppGroup *app = tasks->job->group;
    size_t end = tasks->first;
    while (end < app->group_count && app->groups[end].stage == app->groups[tasks->first].stage) {
        end++;
    }
    tasks->batch_count = end - tasks->first;
    tasks->batches = g_new(Batch, tasks->batch_count);
    for (size_t index = tasks->first; index < end; index++) {
        uint64_t key = draw_key(tasks->key, index);
        int32_t count = (int32_t)draw_from(key, app->groups[index].count);
        tasks->batches[index - tasks->first] =
            (Batch){.tasks = tasks, .index = index, .key = key, .count = count};
        tasks->unfinished += count;
    }
}

bool tasks_are_done(const Tasks *tasks)
{
    return tasks->first == tasks->job->group->group_count;
}

void tasks_resume(Tasks *tasks)
{
    Player *player = tasks->player;
    while (tasks->unfinished == 0 && !tasks_are_done(tasks)) {
        free_batches(tasks);
        draw_stage(tasks);
    }
    for (size_t i = 0; i < tasks->batch_count; i++) {
        Batch *batch = &tasks->batches[i];
        int64_t delay_ms = group_of(batch)->delay_ms;
        if (wanted(batch) > 0 && delay_ms == 0) {
            open_batch(player, batch);
        } else if (wanted(batch) > 0) {
            watch_note_start(&player->watch, player->now, delay_ms);
            alarm_set(&player->alarms, &batch->delay, player->now + delay_ms, open_batch, batch);
        }
    }
}

/* ---- Running ---- */

static void stop_task(Task *task)
{
    Tasks *tasks = task->batch->tasks;
    job_hold(tasks->job, task->node, &task->batch->granted, -1);
    alarm_cancel(&tasks->player->alarms, &task->end);
    g_hash_table_remove(tasks->by_container, GSIZE_TO_POINTER(task->container));
    link_remove(&task->link);
    g_free(task);
}

static void finish_task(void *context, void *subject)
{
    Player *player = context;
    Task *task = subject;
    Tasks *tasks = task->batch->tasks;
    const ContainerId id = {app_attempt(tasks->job->app)->id, task->container};
    g_array_append_val(tasks->releases, id);
    stop_task(task);
    watch_note_advance(&player->watch, player->now);
    job_wake(tasks->job);
    if (--tasks->unfinished == 0) {
        tasks_resume(tasks);
    }
}

static void lose_task(Task *task, const Loss *loss)
{
    Batch *batch = task->batch;
    const Player *player = batch->tasks->player;
    if (loss != NULL) {
        job_note_loss(batch->tasks->job, *loss, false, &batch->granted, task->started);
    }
    Rerun *rerun = g_new(Rerun, 1);
    *rerun = (Rerun){task->number, player->now};
    g_queue_push_tail(&batch->reruns, rerun);
    count_wanted(batch, +1);
    note_change(batch);
    stop_task(task);
}

/* Takes the task that has waited longest, and says since when. */
static int32_t take_wanted(Batch *batch, int64_t *since)
{
    *since = batch->opened;
    if (batch->started < batch->count) {
        return batch->started++;
    }
    g_autofree Rerun *rerun = g_queue_pop_head(&batch->reruns);
    *since = MAX(*since, rerun->since);
    return rerun->number;
}

static void start_task(Tasks *tasks, const Container *container)
{
    Player *player = tasks->player;
    Batch *batch = &tasks->batches[(size_t)container->request_id - tasks->first];
    const TaskGroup *group = group_of(batch);
    if (batch->started == 0) {
        batch->granted = *container->size;
    }
    int64_t since = 0;
    Task *task = g_new(Task, 1);
    *task = (Task){
        .batch = batch,
        .number = take_wanted(batch, &since),
        .container = container->id.number,
        .started = player->now,
        .node = container->node,
    };
    list_append(&tasks->running, &task->link);
    g_hash_table_insert(tasks->by_container, GSIZE_TO_POINTER(task->container), task);
    count_wanted(batch, -1);
    if (wanted(batch) == 0 && group->places[0] != NULL) {
        note_change(batch); /* the places that were not taken are withdrawn */
    }
    int64_t ms = draw_from(draw_key(batch->key, (uint64_t)task->number), group->duration_ms);
    alarm_set(&player->alarms, &task->end, player->now + ms, finish_task, task);
    watch_note_start(&player->watch, player->now, ms);
    job_hold(tasks->job, task->node, &batch->granted, +1);
    job_note_grant(tasks->job, false, since);
}

void tasks_suspend(Tasks *tasks, const Loss *loss)
{
    list_for_each (&tasks->running, Task, link, task) {
        lose_task(task, loss);
    }
    for (size_t i = 0; i < tasks->batch_count; i++) {
        close_batch(&tasks->batches[i]);
    }
    g_array_set_size(tasks->releases, 0);
}

/* ---- The allocate call ---- */

/* As Hadoop's client does, it asks for the rack of each host too. */
static size_t write_ask(const Batch *batch, AskLine *lines)
{
    const Player *player = batch->tasks->player;
    const TaskGroup *group = group_of(batch);
    AskLine line = {
        .priority = group->priority,
        .request_id = (int64_t)batch->index,
        .place = "*",
        .size = player_size(player, group->size),
        .count = wanted(batch),
        .relax_locality = true,
        .label = group->label,
    };
    size_t count = 0;
    lines[count++] = line;
    line.label = NULL;
    for (const char *const *place = group->places; *place != NULL; place++) {
        line.place = *place;
        lines[count++] = line;
        line.place = machines_rack_of(player, *place);
        if (line.place != NULL) {
            lines[count++] = line;
        }
    }
    return count;
}

static MasterCall write_call(Tasks *tasks)
{
    size_t most = 0;
    list_for_each (&tasks->changed, Batch, in_changed, batch) {
        most += 1 + 2 * (size_t)g_strv_length((char **)group_of(batch)->places);
    }
    AskLine *lines = arena_alloc(tasks->player->scratch, most * sizeof *lines);
    MasterCall call = {
        .asks = lines,
        .releases = (const ContainerId *)tasks->releases->data,
        .release_count = tasks->releases->len,
    };
    list_for_each (&tasks->changed, Batch, in_changed, batch) {
        call.ask_count += write_ask(batch, lines + call.ask_count);
        link_remove(&batch->in_changed);
    }
    return call;
}

static void take_end(Tasks *tasks, const Container *container)
{
    Task *task = g_hash_table_lookup(tasks->by_container, GSIZE_TO_POINTER(container->id.number));
    if (task != NULL) {
        Loss loss =
            container->exit_status == EXIT_STATUS_PREEMPTED ? LOST_TO_PREEMPTION : LOST_WITH_NODE;
        lose_task(task, &loss);
    }
}

bool tasks_allocate(Tasks *tasks, GError **error)
{
    Player *player = tasks->player;
    arena_reset(player->scratch);
    const MasterCall call = write_call(tasks);
    MasterNews news;
    if (!cluster_allocate(player->cluster, app_attempt(tasks->job->app), &call, player_time(player),
                          player->scratch, &news, error)) {
        return false;
    }
    g_array_set_size(tasks->releases, 0);
    link_remove(&tasks->job->in_due); /* the grants that woke it are in this news */
    for (size_t i = 0; i < news.granted_count; i++) {
        start_task(tasks, news.granted[i]);
    }
    for (size_t i = 0; i < news.ended_count; i++) {
        take_end(tasks, news.ended[i]);
    }
    return true;
}

Tasks *tasks_new(Job *job, uint64_t key)
{
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){
        .job = job,
        .player = job->player,
        .key = key,
        .by_container = g_hash_table_new(NULL, NULL),
        .releases = g_array_new(FALSE, FALSE, sizeof(ContainerId)),
    };
    list_init(&tasks->changed);
    list_init(&tasks->running);
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    tasks_suspend(tasks, NULL);
    free_batches(tasks);
    g_hash_table_unref(tasks->by_container);
    g_array_unref(tasks->releases);
    g_free(tasks);
}
