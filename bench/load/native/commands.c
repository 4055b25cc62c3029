#include "commands.h"

#include "answer.h"
#include "master.h"
#include "os/clock.h"
#include "pacer.h"
#include "proto/client.pb-c.h"

#include <string.h>

enum {
    POLL_US = 2000,
    LONGEST_PROBE_US = 120 * G_USEC_PER_SEC,
};

struct Crowd {
    const Setup *setup;
    RpcClient *client;
    Nodes *nodes;
    GPtrArray *masters;
    Pacer *pacer;
};

Crowd *crowd_new(const Setup *setup)
{
    Crowd *crowd = g_new(Crowd, 1);
    *crowd = (Crowd){
        .setup = setup,
        .client = setup_connect(setup, setup->client_port, &RPC_CLIENT_PROTOCOL, NULL),
        .nodes = nodes_new(setup),
        .masters = g_ptr_array_new_with_free_func((GDestroyNotify)master_free),
    };
    return crowd;
}

void crowd_free(Crowd *crowd)
{
    pacer_free(crowd->pacer);
    g_ptr_array_unref(crowd->masters);
    nodes_free(crowd->nodes);
    rpc_client_free(crowd->client);
    g_free(crowd);
}

static int number(const char *word, int64_t max)
{
    gint64 value = 0;
    GError *error = NULL;
    g_ascii_string_to_signed(word, 10, 0, max, &value, &error);
    give_up_on(error, "a command");
    return (int)value;
}

static Master *master_named(const Crowd *crowd, const char *word)
{
    guint index = number(word, INT32_MAX);
    if (index >= crowd->masters->len) {
        give_up("there is no application %u", index);
    }
    return crowd->masters->pdata[index];
}

static json_t *count_listed(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Pb__NodeCountsReply *reply =
        setup_call(crowd->setup, crowd->client, "getClusterMetrics", NULL, arena, &error);
    bool has_answered = reply != NULL && reply->counts != NULL;
    return json_pack("{si}", "nodes", has_answered ? reply->counts->total : -1);
}

static json_t *register_nodes(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    nodes_register(crowd->nodes);
    return json_object();
}

static json_t *submit(Crowd *crowd, char **words)
{
    g_ptr_array_add(crowd->masters,
                    master_submit(crowd->setup, crowd->nodes, crowd->client, words[0]));
    return json_object();
}

static json_t *attach(Crowd *crowd, char **words)
{
    return json_pack("{sb}", "attached",
                     master_attach(master_named(crowd, words[0]), crowd->client));
}

static void give_turn(int index, void *data)
{
    const Crowd *crowd = data;
    master_heartbeat(crowd->masters->pdata[index]);
}

static json_t *beat(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    nodes_beat(crowd->nodes);
    if (crowd->pacer == NULL && crowd->masters->len > 0) {
        crowd->pacer = pacer_new(crowd->setup->loop, (int)crowd->masters->len,
                                 crowd->setup->master_ms, give_turn, crowd);
    }
    return json_object();
}

static json_t *ask(Crowd *crowd, char **words)
{
    guint total = number(words[0], INT32_MAX);
    for (guint i = 0; i < crowd->masters->len; i++) {
        master_ask(crowd->masters->pdata[i], (int)((total + i) / crowd->masters->len), false);
    }
    return json_object();
}

static json_t *keep_asking(Crowd *crowd, char **words)
{
    int count = number(words[1], INT32_MAX);
    for (int i = 0, masters = number(words[0], crowd->masters->len); i < masters; i++) {
        master_keep_asking(crowd->masters->pdata[i], count);
    }
    return json_object();
}

static json_t *withdraw(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    for (guint i = 0; i < crowd->masters->len; i++) {
        master_withdraw(crowd->masters->pdata[i]);
    }
    return json_object();
}

static void do_nothing(G_GNUC_UNUSED void *data)
{
}

/* The timer only makes sure that the loop wakes. It is coarse, and the heartbeats come sooner. */
static void pause_between_polls(Loop *loop)
{
    g_autoptr(Timer) timer = timer_new(loop, do_nothing, NULL);
    timer_repeat(timer, 1);
    for (int64_t end = clock_monotonic_us() + POLL_US; clock_monotonic_us() < end;) {
        loop_step(loop);
    }
}

static json_t *probe(Crowd *crowd, char **words)
{
    Master *master = master_named(crowd, words[0]);
    int64_t began = clock_monotonic_us();
    int64_t before = master_granted(master);
    int calls = 1;
    master_ask(master, 1, strcmp(words[1], "brief") == 0);
    for (master_allocate(master); master_granted(master) == before; master_allocate(master)) {
        calls++;
        if (clock_monotonic_us() - began > LONGEST_PROBE_US) {
            give_up("one ask on a cluster with room waited for two minutes");
        }
        pause_between_polls(crowd->setup->loop);
    }
    double seconds = (double)(clock_monotonic_us() - began) / G_USEC_PER_SEC;
    return json_pack("{sfsi}", "seconds", seconds, "calls", calls);
}

static json_t *count_all(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    json_int_t granted = 0;
    json_int_t completed = 0;
    for (guint i = 0; i < crowd->masters->len; i++) {
        granted += master_granted(crowd->masters->pdata[i]);
        completed += master_completed(crowd->masters->pdata[i]);
    }
    return json_pack("{sIsIsI}", "heartbeats", (json_int_t)nodes_waits(crowd->nodes)->count,
                     "granted", granted, "completed", completed);
}

static json_t *count_each(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    json_t *granted = json_array();
    json_t *completed = json_array();
    for (guint i = 0; i < crowd->masters->len; i++) {
        json_array_append_new(granted, json_integer(master_granted(crowd->masters->pdata[i])));
        json_array_append_new(completed, json_integer(master_completed(crowd->masters->pdata[i])));
    }
    return json_pack("{soso}", "granted", granted, "completed", completed);
}

static json_t *count_waits(Crowd *crowd, G_GNUC_UNUSED char **words)
{
    const Histogram *waits = nodes_waits(crowd->nodes);
    json_t *buckets = json_pack("{sI}", "+Inf", (json_int_t)waits->count);
    int64_t so_far = 0;
    for (int i = 0; i < HISTOGRAM_BOUNDS; i++) {
        g_autofree char *bound = g_strdup_printf("%g", (double)HISTOGRAM_BOUNDS_US[i] / 1e6);
        so_far += waits->buckets[i];
        json_object_set_new(buckets, bound, json_integer(so_far));
    }
    return buckets;
}

static const struct {
    const char *name;
    guint arguments;
    json_t *(*run)(Crowd *crowd, char **words);
} COMMANDS[] = {
    {"listed", 0, count_listed},
    {"register", 0, register_nodes},
    {"submit", 1, submit},
    {"attach", 1, attach},
    {"beat", 0, beat},
    {"ask", 1, ask},
    {"keep-asking", 2, keep_asking},
    {"withdraw", 0, withdraw},
    {"probe", 2, probe},
    {"counts", 0, count_all},
    {"each", 0, count_each},
    {"waits", 0, count_waits},
};

void crowd_obey(Crowd *crowd, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (g_strv_length(words) == COMMANDS[i].arguments + 1 &&
            strcmp(words[0], COMMANDS[i].name) == 0) {
            answer(COMMANDS[i].run(crowd, words + 1));
            return;
        }
    }
    give_up("no such command: %s", line);
}
