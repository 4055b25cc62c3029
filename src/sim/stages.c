#include "sim/stages.h"

#include "core/exit_status.h"
#include "sim/actor.h"
#include "sim/draw.h"
#include "sim/machines.h"

/* The tasks of one TaskGroup. The group's index is the request id of their ask. */
typedef struct {
    Stages *stages;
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
    Appointment end;
    Batch *batch;
    int32_t number; /* in its batch */
    int64_t container;
    int64_t started;
    Node *node;
    Link link;
} Task;

struct Stages {
    Actor *actor;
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
    return &batch->stages->actor->group->groups[batch->index];
}

static int32_t wanted(const Batch *batch)
{
    return batch->count - batch->started + (int32_t)batch->reruns.length;
}

static void note_change(Batch *batch)
{
    list_append(&batch->stages->changed, &batch->in_changed);
    actor_wake(batch->stages->actor);
}

/* After wanted() has changed by `change` in an open batch, or the batch has opened or closed. */
static void count_wanted(const Batch *batch, int32_t change)
{
    Waiter *waiter = &batch->stages->actor->waiter;
    int32_t after = batch->is_open ? wanted(batch) : 0;
    waiter->asks += (after > 0) - (after - change > 0);
    reasons_count(batch->stages->player, waiter, change);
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
    alarm_cancel(&batch->stages->player->alarms, &batch->delay);
    link_remove(&batch->in_changed);
    if (batch->is_open) {
        batch->is_open = false;
        count_wanted(batch, -wanted(batch));
    }
}

static void free_batches(Stages *stages)
{
    for (size_t i = 0; i < stages->batch_count; i++) {
        close_batch(&stages->batches[i]);
        g_queue_clear_full(&stages->batches[i].reruns, g_free);
    }
    g_clear_pointer(&stages->batches, g_free);
    stages->first += stages->batch_count;
    stages->batch_count = 0;
}

static void draw_stage(Stages *stages)
{
    const AppGroup *app = stages->actor->group;
    size_t end = stages->first;
    while (end < app->group_count && app->groups[end].stage == app->groups[stages->first].stage) {
        end++;
    }
    stages->batch_count = end - stages->first;
    stages->batches = g_new(Batch, stages->batch_count);
    for (size_t i = 0; i < stages->batch_count; i++) {
        size_t index = stages->first + i;
        uint64_t key = draw_key(stages->key, index);
        int32_t count = (int32_t)draw_from(key, app->groups[index].count);
        stages->batches[i] = (Batch){.stages = stages, .index = index, .key = key, .count = count};
        stages->unfinished += count;
    }
}

bool stages_are_done(const Stages *stages)
{
    return stages->first == stages->actor->group->group_count;
}

void stages_resume(Stages *stages)
{
    Player *player = stages->player;
    while (stages->unfinished == 0 && !stages_are_done(stages)) {
        free_batches(stages);
        draw_stage(stages);
    }
    for (size_t i = 0; i < stages->batch_count; i++) {
        Batch *batch = &stages->batches[i];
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
    Stages *stages = task->batch->stages;
    actor_hold(stages->actor, task->node, &task->batch->granted, -1);
    calendar_cancel(stages->player->calendar, &task->end);
    g_hash_table_remove(stages->by_container, GSIZE_TO_POINTER(task->container));
    link_remove(&task->link);
    g_free(task);
}

static void finish_task(void *context, void *subject)
{
    Player *player = context;
    Task *task = subject;
    Stages *stages = task->batch->stages;
    const ContainerId id = {app_attempt(stages->actor->app)->id, task->container};
    g_array_append_val(stages->releases, id);
    stop_task(task);
    watch_note_advance(&player->watch, player->now);
    actor_wake(stages->actor);
    if (--stages->unfinished == 0) {
        stages_resume(stages);
    }
}

static void lose_task(Task *task, const Loss *loss)
{
    Batch *batch = task->batch;
    const Player *player = batch->stages->player;
    if (loss != NULL) {
        actor_note_loss(batch->stages->actor, *loss, false, &batch->granted, task->started);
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

static void start_task(Stages *stages, const Container *container)
{
    Player *player = stages->player;
    Batch *batch = &stages->batches[(size_t)container->request_id - stages->first];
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
    list_append(&stages->running, &task->link);
    g_hash_table_insert(stages->by_container, GSIZE_TO_POINTER(task->container), task);
    count_wanted(batch, -1);
    if (wanted(batch) == 0 && group->places[0] != NULL) {
        note_change(batch); /* the places that were not taken are withdrawn */
    }
    int64_t ms = draw_from(draw_key(batch->key, (uint64_t)task->number), group->duration_ms);
    calendar_set(player->calendar, &task->end, player->now, ms, finish_task, task);
    watch_note_start(&player->watch, player->now, ms);
    actor_hold(stages->actor, task->node, &batch->granted, +1);
    actor_note_grant(stages->actor, false, since);
}

void stages_suspend(Stages *stages, const Loss *loss)
{
    list_for_each (&stages->running, Task, link, task) {
        lose_task(task, loss);
    }
    for (size_t i = 0; i < stages->batch_count; i++) {
        close_batch(&stages->batches[i]);
    }
    g_array_set_size(stages->releases, 0);
}

/* ---- The allocate call ---- */

/* As Hadoop's client does, it asks for the rack of each host too. */
static size_t write_ask(const Batch *batch, AskLine *lines)
{
    const Player *player = batch->stages->player;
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

static MasterCall write_call(Stages *stages)
{
    size_t most = 0;
    list_for_each (&stages->changed, Batch, in_changed, batch) {
        most += 1 + 2 * (size_t)g_strv_length((char **)group_of(batch)->places);
    }
    AskLine *lines = arena_alloc(stages->player->scratch, most * sizeof *lines);
    MasterCall call = {
        .asks = lines,
        .releases = (const ContainerId *)stages->releases->data,
        .release_count = stages->releases->len,
        .is_brief = true,
    };
    list_for_each (&stages->changed, Batch, in_changed, batch) {
        call.ask_count += write_ask(batch, lines + call.ask_count);
        link_remove(&batch->in_changed);
    }
    return call;
}

static void take_end(Stages *stages, const Container *container)
{
    Task *task = g_hash_table_lookup(stages->by_container, GSIZE_TO_POINTER(container->id.number));
    if (task != NULL) {
        Loss loss =
            container->exit_status == EXIT_STATUS_PREEMPTED ? LOST_TO_PREEMPTION : LOST_WITH_NODE;
        lose_task(task, &loss);
    }
}

bool stages_allocate(Stages *stages, GError **error)
{
    Player *player = stages->player;
    arena_reset(player->scratch);
    const MasterCall call = write_call(stages);
    MasterNews news;
    if (!cluster_allocate(player->cluster, app_attempt(stages->actor->app), &call,
                          player_time(player), player->scratch, &news, error)) {
        return false;
    }
    if (call.release_count > 0) {
        g_array_set_size(stages->releases, 0);
    }
    link_remove(&stages->actor->in_due); /* the grants that woke it are in this news */
    for (size_t i = 0; i < news.granted_count; i++) {
        start_task(stages, news.granted[i]);
    }
    for (size_t i = 0; i < news.ended_count; i++) {
        take_end(stages, news.ended[i]);
    }
    return true;
}

Stages *stages_new(Actor *actor, uint64_t key)
{
    Stages *stages = g_new(Stages, 1);
    *stages = (Stages){
        .actor = actor,
        .player = actor->player,
        .key = key,
        .by_container = g_hash_table_new(NULL, NULL),
        .releases = g_array_new(FALSE, FALSE, sizeof(ContainerId)),
    };
    list_init(&stages->changed);
    list_init(&stages->running);
    return stages;
}

void stages_free(Stages *stages)
{
    stages_suspend(stages, NULL);
    free_batches(stages);
    g_hash_table_unref(stages->by_container);
    g_array_unref(stages->releases);
    g_free(stages);
}
