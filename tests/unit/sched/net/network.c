/* Carries calls and replies, and loses, repeats and delays them. It also keeps the time. */
#include "sched/net/world.h"

#include <inttypes.h>

enum {
    USUAL_DELAY_MS = 20,
    LONG_DELAY_MS = 4000,
    TIMEOUT_MS = 600,
    ANY_EPOCH = -1,
};

typedef struct {
    Peer *caller;
    uint32_t call;
    uint32_t step;
    int64_t epoch; /* of the ResourceManager that it is for */
    Serve *serve;
    Accept *accept;
    const void *body;
    Alarm arrival;
} Message;

void world_print(const World *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_test_message("%6" PRId64 " %s", world_now(world) - RIG_START, text);
}

static void post(World *world, const Message *message, AlarmFunc *arrive)
{
    const Weather *weather = world_is_calm(world) ? &(Weather){0} : &world->weather;
    if (world_now(world) < message->caller->cut_until || world_chance(world, weather->lost)) {
        return;
    }
    for (int copies = 1 + world_chance(world, weather->repeated); copies > 0; copies--) {
        Message *copy = arena_memdup(world->arena, message, sizeof *message);
        int longest = world_chance(world, weather->delayed) ? LONG_DELAY_MS : USUAL_DELAY_MS;
        alarm_set(&world->alarms, &copy->arrival,
                  world_now(world) + chaos_below(world->chaos, longest), arrive, copy);
    }
}

static void deliver_reply(G_GNUC_UNUSED void *world, void *subject)
{
    const Message *reply = subject;
    if (reply->call == reply->caller->call) {
        net_hang_up(reply->caller);
        reply->accept(reply->caller, reply->body);
    }
}

static void deliver_request(void *context, void *subject)
{
    World *world = context;
    Message message = *(const Message *)subject;
    if (message.epoch != ANY_EPOCH &&
        (message.epoch != world->epoch || world_now(world) < world->deaf_until)) {
        return;
    }
    message.body = message.serve(world, message.body, message.step != message.caller->step);
    if (message.body != NULL) {
        post(world, &message, deliver_reply);
    }
}

static void wake(G_GNUC_UNUSED void *world, void *subject)
{
    Peer *peer = subject;
    peer->wake(peer);
}

static void call(Peer *peer, int64_t epoch, Serve *serve, const void *request, Accept *accept)
{
    World *world = peer->world;
    Message message = {
        .caller = peer,
        .call = ++peer->call,
        .step = peer->step,
        .epoch = epoch,
        .serve = serve,
        .accept = accept,
        .body = request,
    };
    alarm_set(&world->alarms, &peer->timer, world_now(world) + TIMEOUT_MS, wake, peer);
    post(world, &message, deliver_request);
}

void net_call_manager(Peer *peer, Serve *serve, const void *request, Accept *accept)
{
    call(peer, peer->world->epoch, serve, request, accept);
}

void net_call_host(Peer *peer, Serve *serve, const void *request, Accept *accept)
{
    call(peer, ANY_EPOCH, serve, request, accept);
}

void net_hang_up(Peer *peer)
{
    peer->call++;
    peer->step++;
    alarm_cancel(&peer->world->alarms, &peer->timer);
}

void net_sleep(Peer *peer, int64_t ms)
{
    net_hang_up(peer);
    alarm_set(&peer->world->alarms, &peer->timer, world_now(peer->world) + ms, wake, peer);
}

void net_run(World *world, int64_t ms)
{
    Rig *rig = world->chaos->rig;
    int64_t end = rig->now + ms;
    for (;;) {
        int64_t tick = cluster_next_tick(rig->cluster);
        int64_t due = MIN(tick, alarms_next(&world->alarms));
        if (due > end) {
            break;
        }
        rig->now = MAX(rig->now, due);
        if (tick <= rig->now) {
            cluster_tick(rig->cluster, rig->now);
            rig_audit(rig);
        } else {
            alarms_ring(&world->alarms, rig->now);
        }
    }
    rig->now = end;
}
