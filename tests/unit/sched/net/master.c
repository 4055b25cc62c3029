/*
 * An application master, which calls as Hadoop's client does. It runs each of its tasks until that
 * succeeds, and then finishes. So it never finishes if an ask, a grant or an end is lost.
 */
#include "sched/chaos_labels.h"
#include "sched/chaos_queues.h"
#include "sched/net/world.h"

enum {
    CALL_INTERVAL_MS = 1000,
    MOST_TASKS = 6, /* of each kind */
};

typedef struct {
    Entry entry;
    Want *want; /* NULL if it is not to be run again */
    bool is_given_up;
    bool is_release_news;
    Link link;
} Task;

static Task *find_task(const Master *master, const Token *token)
{
    list_for_each (&master->tasks, Task, link, task) {
        if (task->entry.token == token) {
            return task;
        }
    }
    return NULL;
}

static void want_again(Task *task)
{
    if (task->want != NULL) {
        task->want->line.count++;
        task->want->is_news = true;
        task->want = NULL;
    }
}

static void give_up(Task *task)
{
    want_again(task);
    task->is_release_news |= !task->is_given_up;
    task->is_given_up = task->entry.token->is_released = true;
}

static void drop(Master *master, Task *task)
{
    if (task->entry.token->holder == master) {
        task->entry.token->holder = NULL;
    }
    link_remove(&task->link);
}

static Task *hold(Master *master, const Entry *entry)
{
    Task *task = world_new(master->peer.world, Task);
    task->entry = *entry;
    entry->token->holder = master;
    list_append(&master->tasks, &task->link);
    return task;
}

/* ---- What it asks ---- */

static Want any_want(World *world, int index)
{
    static const int64_t SIZES[] = {512, 1024, 1024, 1024, 2048, 3000, 4096};
    Chaos *chaos = world->chaos;
    Want want = {.line = {.priority = index, .place = "*", .relax_locality = true}};
    want.line.count = chaos_below(chaos, MOST_TASKS + 1);
    if (world->is_crowded && index == 0) {
        want.line.count += MOST_TASKS;
        want.line.size = resource_of(1024, 1);
        return want;
    }
    want.line.size.amount[RESOURCE_MEMORY] = chaos_pick(chaos, SIZES);
    want.line.size.amount[RESOURCE_VCORES] = 1 + chaos_below(chaos, 2);
    want.line.size.amount[RESOURCE_FIRST_CUSTOM] = world_chance(world, 8);
    want.line.label = chaos_expression(chaos_any_expression(chaos));
    if (world_chance(world, 25)) {
        want.near = world->hosts[chaos_below(chaos, world->host_count)];
        want.line.relax_locality = world_chance(world, 50);
    }
    return want;
}

/* Settles for containers that any cluster can give. */
static void be_modest(Master *master)
{
    master->is_modest = true;
    for (Want *want = master->wants; want < master->wants + MASTER_WANTS; want++) {
        want->line.size = resource_of(1024, 1);
        want->line.label = "";
        want->line.relax_locality = true;
        want->is_news = true;
    }
}

static void say_all_again(Master *master)
{
    for (Want *want = master->wants; want < master->wants + MASTER_WANTS; want++) {
        want->is_news = true;
    }
    list_for_each (&master->tasks, Task, link, task) {
        task->is_release_news = task->is_given_up;
    }
}

static void add_asks(Master *master, MasterCall *call)
{
    AskLine *lines = arena_array(master->peer.world->arena, AskLine, (size_t)3 * MASTER_WANTS);
    call->asks = lines;
    for (Want *want = master->wants; want < master->wants + MASTER_WANTS; want++) {
        if (!want->is_news) {
            continue;
        }
        want->is_news = false;
        AskLine line = lines[call->ask_count++] = want->line;
        if (want->near != NULL) {
            line.label = NULL;
            line.place = want->near->rack;
            lines[call->ask_count++] = line;
            line.place = want->near->name;
            line.relax_locality = true;
            lines[call->ask_count++] = line;
        }
    }
}

static void add_releases(Master *master, MasterCall *call)
{
    ContainerId *ids =
        arena_array(master->peer.world->arena, ContainerId, list_length(&master->tasks));
    call->releases = ids;
    list_for_each (&master->tasks, Task, link, task) {
        if (task->is_release_news) {
            task->is_release_news = false;
            ids[call->release_count++] = task->entry.token->id;
        }
    }
}

static void add_change(Master *master, MasterCall *call)
{
    World *world = master->peer.world;
    list_for_each (&master->tasks, Task, link, task) {
        if (world_chance(world, 8)) {
            SizeChange *change = world_new(world, SizeChange);
            *change = (SizeChange){task->entry.token->id, task->entry.version,
                                   world_chance(world, 60), task->entry.size, NULL};
            change->size.amount[RESOURCE_MEMORY] += change->is_increase ? 1024 : -1024;
            call->changes = change;
            call->change_count = 1;
            return;
        }
    }
}

/* In place of a real master's timeout, the witness says which ends nobody will report. */
static void review_tasks(Master *master)
{
    World *world = master->peer.world;
    bool is_calm = world_is_calm(world);
    list_for_each (&master->tasks, Task, link, task) {
        bool is_lost = is_calm && !task->entry.token->is_owed;
        if (is_lost && task->is_given_up) {
            drop(master, task);
        } else if (is_lost || (!is_calm && world_chance(world, 3))) {
            give_up(task);
        }
    }
}

static const MasterRequest *next_request(Master *master)
{
    World *world = master->peer.world;
    MasterRequest *request = world_new(world, MasterRequest);
    *request = (MasterRequest){master->job, master->attempt, master->response_id, {0}};
    if (master->state != MASTER_WORKING) {
        return request;
    }
    review_tasks(master);
    if (!world_is_calm(world)) {
        add_change(master, &request->call);
    } else if (!master->is_modest) {
        be_modest(master);
    }
    if (master->job->is_confused) {
        say_all_again(master);
    }
    add_asks(master, &request->call);
    add_releases(master, &request->call);
    return request;
}

/* ---- What it is told ---- */

static void on_started(G_GNUC_UNUSED World *world, Token *token, bool has_started)
{
    if (!has_started && token->holder != NULL) {
        give_up(find_task(token->holder, token));
    }
}

static void take_grant(Master *master, const Entry *grant, int64_t epoch)
{
    World *world = master->peer.world;
    Token *token = grant->token;
    Want *want = &master->wants[token->terms.priority];
    witness_grant(master, token, want->line.count > 0);
    Task *task = hold(master, grant);
    if (want->line.count == 0) {
        give_up(task);
        return;
    }
    task->want = want;
    want->line.count--;
    if (world_is_calm(world) || !world_chance(world, 5)) { /* or else it has to expire */
        host_send_token(world, grant, epoch, on_started);
    }
}

static void take_inheritance(Master *master, const MasterReply *reply)
{
    entries_for_each (reply->inherited, entry) {
        if (find_task(master, entry->token) == NULL) {
            hold(master, entry);
        }
    }
}

static void take_news(Master *master, const MasterReply *reply)
{
    World *world = master->peer.world;
    entries_for_each (reply->granted, grant) {
        take_grant(master, grant, reply->epoch);
    }
    take_inheritance(master, reply);
    entries_for_each (reply->resized, change) {
        Task *task = find_task(master, change->token);
        if (task != NULL) {
            task->entry = *change;
        }
        if (change->has_grown && world_chance(world, 80)) {
            host_send_token(world, change, reply->epoch, NULL);
        }
    }
    entries_for_each (reply->warned, victim) {
        Task *task = find_task(master, victim->token);
        if (task != NULL && world_chance(world, 10)) {
            give_up(task);
        }
    }
    entries_for_each (reply->ended, end) {
        Task *task = find_task(master, end->token);
        if (task != NULL) {
            if (end->exit_status != 0) {
                want_again(task);
            }
            drop(master, task);
        }
    }
}

static bool is_done(const Master *master)
{
    for (const Want *want = master->wants; want < master->wants + MASTER_WANTS; want++) {
        if (want->line.count > 0) {
            return false;
        }
    }
    return list_is_empty(&master->tasks);
}

static void leave(Master *master, int32_t exit_status)
{
    master_kill(master);
    if (master->container != NULL) {
        host_end_process(master->container->host, master->container, exit_status);
    }
}

static void go_on(Master *master, const MasterReply *reply)
{
    master->response_id = reply->response_id;
    if (master->state == MASTER_FINISHING) {
        witness_finish(master->peer.world, master);
        leave(master, 0);
    } else if (master->state == MASTER_REGISTERING) {
        master->state = MASTER_WORKING;
        take_inheritance(master, reply);
        say_all_again(master);
    } else {
        take_news(master, reply);
        if (is_done(master)) {
            master->state = MASTER_FINISHING;
        } else {
            net_sleep(&master->peer, CALL_INTERVAL_MS);
        }
    }
}

static void on_reply(Peer *peer, const void *message)
{
    Master *master = (Master *)peer;
    const MasterReply *reply = message;
    master->request = NULL;
    net_sleep(peer, 0);
    switch (reply->action) {
    case MASTER_GO_ON:
        go_on(master, reply);
        break;
    case MASTER_REFUSED:
        be_modest(master);
        say_all_again(master);
        net_sleep(peer, CALL_INTERVAL_MS);
        break;
    case MASTER_OUT_OF_SEQUENCE:
        master->response_id = reply->response_id;
        say_all_again(master);
        break;
    case MASTER_NOT_REGISTERED:
        master->state = MASTER_REGISTERING;
        break;
    case MASTER_UNWANTED:
        leave(master, 1);
        break;
    }
}

static void wake(Peer *peer)
{
    static Serve *const METHODS[] = {
        [MASTER_REGISTERING] = manager_register_master,
        [MASTER_WORKING] = manager_allocate,
        [MASTER_FINISHING] = manager_finish_master,
    };
    Master *master = (Master *)peer;
    if (master->request == NULL) {
        master->request = next_request(master);
    }
    net_call_manager(peer, METHODS[master->state], master->request, on_reply);
}

Master *master_new(World *world, Job *job, AttemptId attempt, Token *container)
{
    Master *master = world_new(world, Master);
    *master = (Master){
        .peer = {.world = world, .wake = wake},
        .job = job,
        .attempt = attempt,
        .container = container,
    };
    list_init(&master->tasks);
    for (int i = 0; i < MASTER_WANTS; i++) {
        master->wants[i] = any_want(world, i);
    }
    g_ptr_array_add(world->masters, master);
    net_sleep(&master->peer, chaos_below(world->chaos, CALL_INTERVAL_MS / 2));
    return master;
}

void master_kill(Master *master)
{
    master->state = MASTER_GONE;
    net_hang_up(&master->peer);
    list_for_each (&master->tasks, Task, link, task) {
        drop(master, task);
    }
}
