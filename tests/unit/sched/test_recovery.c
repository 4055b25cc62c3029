/* Taking over from an earlier ResourceManager: stories, and what holds after any history. */
#include "core/exit_status.h"
#include "sched/chaos.h"
#include "sched/recovery.h"
#include "sched/rig_restart.h"

#include <string.h>

#define ROOMY "maximum-am-resource-percent=1 "

static const Node *node_at(const Rig *rig, guint index)
{
    return rig->nodes->pdata[index];
}

/* Its master is on the first node, and its two workers on the second. */
static App *start_job(Rig *rig, AppOptions options)
{
    rig_node(rig, 1024, 8);
    options.master_mb = 1024;
    App *app = rig_submit(rig, options);
    rig_node(rig, 4096, 8);
    rig_round(rig);
    rig_ask(rig, app, 1, 2, 1024);
    rig_round(rig);
    return app;
}

TEST(recovery, nothing_is_granted_until_the_nodes_are_back_and_new_ids_have_the_epoch)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    const App *before = start_job(old, (AppOptions){0});
    g_autoptr(Rig) rig = rig_restart(old, "");
    App *app = rig_recovered(rig, before);
    rig_return(rig, old, node_at(old, 1));
    rig_round(rig);
    rig_ask(rig, app, 2, 1, 1024);
    g_assert_cmpint(app->container_count, ==, 2);
    g_assert_cmpint(rig_wait(rig, app)->kind, ==, WAIT_RECOVERY);

    rig_return(rig, old, node_at(old, 0));
    cluster_nodes_are_back(rig->cluster, rig->now);
    g_assert_cmpint(app->container_count, ==, 4);
    const Container *newest = list_last(&app->containers, Container, in_app);
    g_assert_cmpint(newest->id.number >> CONTAINER_EPOCH_SHIFT, ==, 1);
}

static size_t count_node_news(const Rig *rig, const App *app)
{
    g_autoptr(Arena) arena = arena_new();
    MasterNews news;
    g_assert_true(cluster_allocate(rig->cluster, app_attempt(app), &(MasterCall){0}, rig->now,
                                   arena, &news, NULL));
    return news.changed_node_count;
}

TEST(recovery, masters_hear_of_a_new_node_but_not_of_those_that_come_back)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    const App *before = start_job(old, (AppOptions){0});
    g_autoptr(Rig) rig = rig_restart(old, "");
    App *app = rig_recovered(rig, before);
    rig_return(rig, old, node_at(old, 0));
    rig_round(rig);
    rig_return(rig, old, node_at(old, 1));
    g_assert_cmpuint(count_node_news(rig, app), ==, 0);

    cluster_nodes_are_back(rig->cluster, rig->now);
    rig_node(rig, 1024, 8);
    g_assert_cmpuint(count_node_news(rig, app), ==, 1);
}

TEST(recovery, the_wait_for_nodes_has_an_end_and_a_late_one_is_still_adopted)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    const App *before = start_job(old, (AppOptions){0});
    g_autoptr(Rig) rig = rig_restart(old, "");
    rig_pass(rig, cluster_config(rig->cluster)->settle_ms - 1);
    g_assert_true(cluster_is_recovering(rig->cluster));
    rig_pass(rig, 1);
    g_assert_false(cluster_is_recovering(rig->cluster));
    rig_return(rig, old, node_at(old, 1));
    g_assert_cmpint(rig_recovered(rig, before)->container_count, ==, 2);
}

TEST(recovery, there_is_no_wait_if_nothing_can_be_running)
{
    g_autoptr(Rig) old = rig_new("");
    rig_app(old, .master_mb = 1024);
    g_autoptr(Rig) rig = rig_restart(old, "");
    g_assert_false(cluster_is_recovering(rig->cluster));
}

TEST(recovery, a_master_that_was_never_started_is_granted_again_as_the_same_attempt)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    App *before = rig_app(old, .master_mb = 1024);
    g_array_set_size(fake_node(rig_node(old, 4096, 8))->containers, 0);
    g_assert_cmpint(app_attempt(before)->state, ==, ATTEMPT_ALLOCATED);

    g_autoptr(Rig) rig = rig_restart(old, "");
    rig_return(rig, old, node_at(old, 0));
    cluster_nodes_are_back(rig->cluster, rig->now);
    rig_round(rig);
    const App *app = rig_recovered(rig, before);
    g_assert_cmpint(app->state, ==, APP_RUNNING);
    g_assert_cmpint(app->attempts->len, ==, 1);
}

TEST(recovery, a_master_that_its_node_has_lost_uses_up_no_attempt_and_runs_at_most_once)
{
    for (int attempts = 1; attempts <= 2; attempts++) {
        g_autoptr(Rig) old = rig_new(ROOMY);
        const App *before = start_job(old, (AppOptions){.attempts = attempts});
        g_array_set_size(fake_node(node_at(old, 0))->containers, 0);
        g_autoptr(Rig) rig = rig_restart(old, "");
        rig_return(rig, old, node_at(old, 0));
        const App *app = rig_recovered(rig, before);
        g_assert_cmpint(app->state, ==, attempts == 1 ? APP_FAILED : APP_ACCEPTED);
        g_assert_cmpint(((Attempt *)app->attempts->pdata[0])->master_exit_status, ==,
                        EXIT_STATUS_ABORTED);
    }
}

TEST(recovery, a_master_hears_of_inherited_containers_whose_node_returns_after_it)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    const App *before = start_job(old, (AppOptions){.attempts = 2, .keeps_containers = true});
    rig_finish(old, rig_master(old, before), 1);
    rig_round(old);
    g_autoptr(Rig) rig = rig_restart(old, "");
    rig_round(rig);
    rig_return(rig, old, node_at(old, 1));
    rig_round(rig);
    rig_round(rig);
    g_assert_cmpint(fake_master(rig_recovered(rig, before))->inherited, ==, 2);
}

TEST(recovery, a_lost_node_that_returns_has_nothing_adopted_a_second_time)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    const App *before = start_job(old, (AppOptions){0});
    g_autoptr(Rig) rig = rig_restart(old, "");
    rig_return(rig, old, node_at(old, 0));
    Node *node = rig_return(rig, old, node_at(old, 1));
    fake_node(node)->is_silent = true;
    rig_pass(rig, RIG_EXPIRY_MS + RIG_HEARTBEAT_MS);
    const ContainerTerms terms[] = {{.size = resource_of(1024, 1)}, {.size = resource_of(1024, 1)}};
    g_autoptr(GArray) both = g_array_new(FALSE, FALSE, sizeof(ContainerTerms));
    fake_node(node)->terms = g_array_append_vals(both, terms, G_N_ELEMENTS(terms));
    fake_node(node)->is_silent = false;
    rig_reregister(rig, node, node->capacity);
    rig_pass(rig, INT64_C(3) * RIG_HEARTBEAT_MS);
    g_assert_cmpint(fake_master(rig_recovered(rig, before))->ended, ==, 2);
    g_assert_cmpint(fake_node(node)->containers->len, ==, 0);
}

TEST(recovery, limits_that_have_shrunk_take_nothing_away_and_running_applications_keep_their_turn)
{
    g_autoptr(Rig) old = rig_new(ROOMY "root.queues=a root.a.capacity=100");
    const App *waiting = rig_app(old, .queue = "a", .user = "bob");
    const App *running = start_job(old, (AppOptions){.queue = "a"});
    g_autoptr(Rig) rig =
        rig_restart(old, "root.a.max-parallel-apps=1 root.a.maximum-applications=1 "
                         "root.a.state=STOPPED yarn.scheduler.maximum-allocation-mb=1024");
    rig_return(rig, old, node_at(old, 0));
    rig_return(rig, old, node_at(old, 1));
    cluster_nodes_are_back(rig->cluster, rig->now);
    g_assert_cmpint(rig_recovered(rig, running)->container_count, ==, 3);
    g_assert_cmpint(rig_wait(rig, rig_recovered(rig, waiting))->kind, ==, WAIT_PARALLEL_APPS);
}

TEST(recovery, an_application_whose_queue_has_gone_is_killed_with_the_cause)
{
    g_autoptr(Rig) old = rig_new(ROOMY);
    const App *before = start_job(old, (AppOptions){0});
    g_autoptr(Rig) rig = rig_restart(old, "root.queues=other root.other.capacity=100");
    const App *app = rig_recovered(rig, before);
    g_assert_cmpint(app->state, ==, APP_KILLED);
    g_assert_nonnull(strstr(app->diagnostics, "unknown queue: root.default"));
    const Node *node = rig_return(rig, old, node_at(old, 1));
    rig_round(rig);
    g_assert_cmpint(fake_node(node)->containers->len, ==, 0);
}

TEST(recovery, a_waiting_master_is_not_started_without_its_label_but_a_running_one_goes_on)
{
    g_autoptr(Rig) old = rig_new(ROOMY "yarn.node-labels.enabled=true root.queues=default "
                                       "root.default.capacity=100 "
                                       "root.default.accessible-node-labels.gpu.capacity=100");
    cluster_add_labels(old->cluster, &(NodeLabel){"gpu", true}, 1, old->now);
    rig_label(old, rig_node(old, 1024, 8), "gpu");
    const App *running = rig_app(old, .master_mb = 1024, .master_label = "gpu");
    const App *waiting = rig_app(old, .master_mb = 1024, .master_label = "gpu");
    g_autoptr(Rig) rig = rig_restart(old, "root.default.accessible-node-labels=other");
    rig_return(rig, old, node_at(old, 0));
    g_assert_cmpint(rig_recovered(rig, running)->container_count, ==, 1);
    g_assert_cmpint(rig_recovered(rig, waiting)->state, ==, APP_KILLED);
    g_assert_nonnull(strstr(rig_recovered(rig, waiting)->diagnostics, "gpu"));
}

TEST(recovery, the_end_of_an_attempt_is_followed_up_if_only_that_was_stored)
{
    static const struct {
        AttemptState stored;
        int attempts;
        AppState outcome;
    } CASES[] = {
        {ATTEMPT_FAILED, 1, APP_FAILED},
        {ATTEMPT_FAILED, 2, APP_ACCEPTED},
        {ATTEMPT_KILLED, 2, APP_KILLED},
        {ATTEMPT_FINISHED, 2, APP_FINISHED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Rig) rig = rig_new("");
        const AskLine master = {.place = "*", .size = resource_of(1024, 1)};
        const Submission submission = {
            .id = {1, 1},
            .user = "ann",
            .queue.name = "default",
            .master = &master,
            .master_lines = 1,
            .max_attempts = CASES[i].attempts,
        };
        const PastAttempt attempt = {.number = 7, .state = CASES[i].stored};
        const PastApp past = {.expires = TIME_NEVER, .attempts = &attempt, .attempt_count = 1};
        cluster_begin_recovery(rig->cluster, 1, true, rig->now);
        const App *app = cluster_recover_app(rig->cluster, &submission, &past, rig->now);
        rig_audit(rig);
        g_assert_cmpint(app->state, ==, CASES[i].outcome);
        g_assert_cmpint(app_attempt(app)->id.number, ==, app_has_ended(app) ? 7 : 8);
        g_assert_true(cluster_find_attempt(rig->cluster, app_attempt(app)->id) == app_attempt(app));
    }
}

/* ---- After any history ---- */

enum {
    STEPS = 80,
    RESTARTS = 3,
};

static int adopted_in_all_seeds;

/* A refresh may have dropped a queue that is still in use, and a restart ends that use. */
static void assert_work_goes_on(const Rig *rig, const App *before)
{
    const App *app = cluster_find_app(rig->cluster, before->id);
    if (before->state == APP_FINISHING || app == NULL || app->state == APP_KILLED) {
        return;
    }
    list_for_each (&before->containers, Container, in_app, was) {
        const Container *container = cluster_find_container(rig->cluster, was->id);
        if (was->state == CONTAINER_RUNNING) {
            g_assert_nonnull(container);
            g_assert_cmpstr(container->node->name, ==, was->node->name);
            g_assert_true(resource_equal(container->size, was->size));
            g_assert_true(container->is_master == was->is_master);
            adopted_in_all_seeds++;
        }
    }
}

static void restart(Chaos *chaos)
{
    g_autoptr(Rig) old = chaos->rig;
    for (guint i = 0; i < old->nodes->len; i++) {
        Node *node = old->nodes->pdata[i];
        if (node_is_active(node)) {
            rig_beat(old, node); /* so that the old cluster knows what still runs */
        }
    }
    Rig *rig = chaos->rig = rig_restart(old, "");
    for (guint i = 0; i < old->nodes->len; i++) {
        rig_return(rig, old, old->nodes->pdata[i]);
    }
    list_for_each (cluster_apps(old->cluster), App, in_cluster, app) {
        assert_work_goes_on(rig, app);
    }
    int32_t last = 0;
    list_for_each (cluster_apps(rig->cluster), App, in_cluster, app) {
        g_assert_cmpint(app->id.number, >, last);
        last = app->id.number;
    }
    rig_round(rig);
}

static void restart_now_and_then(Chaos *chaos)
{
    for (int round = 0; round <= RESTARTS; round++) {
        if (round > 0) {
            restart(chaos);
        }
        for (int i = 0; i < STEPS; i++) {
            chaos_crowd(chaos);
        }
    }
}

TEST(recovery, every_running_container_is_adopted_and_the_books_balance_after_any_history)
{
    chaos_run(restart_now_and_then);
    g_assert_true(adopted_in_all_seeds > 0 || g_getenv("WEFT_SEED") != NULL);
}
