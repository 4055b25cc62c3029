/* The work of an event does not grow with what waits. It is counted as questions to the policy. */
#include "sched/rig.h"

#include "sched/cluster/state.h"
#include "sched/policy.h"

#define CAPACITY "root.queues=default root.default.capacity=100 "
#define FAIR "fair.root.queues=default "

enum {
    MANY = 300,
    FEW_QUESTIONS = 20,
};

static const Policy *real;
static Policy counting;
static int questions;

static bool count_admit_master(const Claim *claim, Refusal *refusal)
{
    questions++;
    return real->admit_master(claim, refusal);
}

static HeapKey count_rank_app(const Claim *claim)
{
    questions++;
    return real->rank_app(claim);
}

static void start_counting(Rig *rig)
{
    real = rig->cluster->engine.policy;
    counting = *real;
    counting.admit_master = count_admit_master;
    counting.rank_app = count_rank_app;
    rig->cluster->engine.policy = &counting;
    questions = 0;
}

/* Without the rig's round and audit, which take a look at everything. */
static App *submit(Rig *rig, const char *user, int64_t master_mb)
{
    const AskLine master = {
        .place = "*", .size = resource_of(master_mb, 1), .count = 1, .relax_locality = true};
    const Submission submission = {
        .id = {1, ++rig->apps_submitted},
        .user = user,
        .queue.name = "default",
        .master = &master,
        .master_lines = 1,
        .edge = g_new0(FakeMaster, 1),
    };
    App *app = cluster_submit(rig->cluster, &submission, rig->now, NULL);
    g_assert_cmpint(app->state, ==, APP_ACCEPTED);
    return app;
}

static void submit_many(Rig *rig, App **apps, bool by_one_user, int64_t master_mb)
{
    for (int i = 0; i < MANY; i++) {
        apps[i] =
            submit(rig, by_one_user ? "alice" : arena_printf(rig->arena, "u%d", i), master_mb);
    }
}

/* The limit has room for two, and part of a third. */
static void check_line_at_master_limit(const char *settings, bool by_one_user)
{
    g_autoptr(Rig) rig = rig_new(settings);
    rig_node(rig, 10240, 10);
    App *apps[MANY];
    submit_many(rig, apps, by_one_user, 2048);
    g_assert_cmpint(cluster_totals(rig->cluster).container_count, ==, 2);

    start_counting(rig);
    submit(rig, "alice", 2048);
    cluster_kill_app(rig->cluster, apps[0], "", rig->now);
    g_assert_cmpint(questions, <, FEW_QUESTIONS);
    g_assert_cmpint(apps[2]->container_count, ==, 1);
    g_assert_cmpint(apps[3]->container_count, ==, 0);
    g_assert_cmpint(submit(rig, "alice", 1024)->container_count, ==, 1);
    rig_audit(rig);
}

TEST(growth, masters_at_a_limit_are_not_all_tried_again)
{
    check_line_at_master_limit(CAPACITY "maximum-am-resource-percent=0.5", false);
    check_line_at_master_limit(
        CAPACITY "maximum-am-resource-percent=1 root.default.user-limit-factor=0.5", true);
    check_line_at_master_limit(FAIR, false);
}

TEST(growth, a_master_that_fits_nowhere_does_not_hold_up_its_line)
{
    g_autoptr(Rig) rig = rig_new(FAIR "fair.root.default.maxAMShare=1");
    rig_node(rig, 8192, 8);
    rig_node(rig, 2048, 8);
    App *apps[MANY];
    submit_many(rig, apps, true, 5120);
    g_assert_cmpint(apps[0]->container_count, ==, 1);
    g_assert_cmpint(rig_wait(rig, apps[MANY - 1])->kind, ==, WAIT_NO_ROOM);
    rig_audit(rig);
}

TEST(growth, held_applications_start_in_order_past_a_user_at_their_limit)
{
    g_autoptr(Rig) rig = rig_new(CAPACITY "maximum-am-resource-percent=1 "
                                          "root.default.max-parallel-apps=2 "
                                          "user.alice.max-parallel-apps=1");
    rig_node(rig, 8192, 8);
    App *alices[MANY];
    App *others[MANY];
    submit_many(rig, alices, true, 1024);
    submit_many(rig, others, false, 1024);
    cluster_kill_app(rig->cluster, others[0], "", rig->now);
    g_assert_cmpint(others[1]->container_count, ==, 1);
    cluster_kill_app(rig->cluster, alices[0], "", rig->now);
    g_assert_cmpint(alices[1]->container_count, ==, 1);
    g_assert_cmpint(cluster_totals(rig->cluster).container_count, ==, 2);
    rig_audit(rig);
}

static void check_joining_node(const char *settings)
{
    g_autoptr(Rig) rig = rig_new(settings);
    rig_node(rig, 1024 * 1024, 1024);
    App *apps[MANY];
    for (int i = 0; i < MANY; i++) {
        apps[i] = submit(rig, "alice", 1024);
    }
    rig_round(rig);
    const AskLine more = {1, 0, "*", resource_of(1024, 1), 1000, true, NULL};
    for (int i = 0; i < MANY; i++) {
        MasterNews news;
        g_assert_true(cluster_allocate(rig->cluster, app_attempt(apps[i]),
                                       &(MasterCall){.asks = &more, .ask_count = 1}, rig->now,
                                       rig->arena, &news, NULL));
    }
    start_counting(rig);
    const Node *node = rig_node(rig, 1024, 1);
    g_assert_cmpint(node->container_count, ==, 1);
    g_assert_cmpint(questions, <, FEW_QUESTIONS);
}

TEST(growth, a_node_that_joins_does_not_reorder_every_application)
{
    check_joining_node(CAPACITY "maximum-am-resource-percent=1");
    check_joining_node(FAIR);
}

TEST(growth, many_nodes_expire_over_several_ticks)
{
    enum {
        NODES = 3000
    };
    g_autoptr(Rig) rig = rig_new("");
    rig->cluster->listener.node_forgotten = NULL; /* these are not the rig's */
    for (int port = 0; port < NODES; port++) {
        const NodeRegistration registration = {.host = "n",
                                               .port = port,
                                               .rack = "/r",
                                               .capacity = resource_of(1024, 1),
                                               .status.healthy = true};
        cluster_register_node(rig->cluster, &registration, rig->now, NULL);
    }
    rig->now += RIG_EXPIRY_MS;
    int ticks = 0;
    for (; cluster_next_tick(rig->cluster) <= rig->now; ticks++) {
        cluster_tick(rig->cluster, rig->now);
        rig_audit(rig);
    }
    g_assert_cmpint(ticks, >, 1);
    g_assert_cmpint(cluster_totals(rig->cluster).nodes[NODE_LOST], ==, NODES);
}
