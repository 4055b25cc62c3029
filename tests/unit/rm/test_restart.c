/* The moments around a restart that only a store which stands still can show. */
#include "rm/journal/state.h"
#include "site.h"
#include "test.h"

#include <sqlite3.h>

/* ---- The store ---- */

static void await_push(void *gate)
{
    g_async_queue_pop(gate);
    g_async_queue_unref(gate);
}

/* No further call to the store begins until let_go(). */
static GAsyncQueue *stall_store(Site *site)
{
    GAsyncQueue *gate = g_async_queue_new();
    worker_submit(site->rm->journal->worker, &(JobSteps){.work = await_push},
                  g_async_queue_ref(gate));
    return gate;
}

static void let_go(GAsyncQueue *gate)
{
    g_async_queue_push(gate, gate);
    g_async_queue_unref(gate);
}

static void await_store(Site *site)
{
    while (!journal_has_stored(site->rm->journal, journal_newest_batch(site->rm->journal))) {
        loop_step(site->loop);
    }
}

static void restart(Site *site)
{
    await_store(site);
    site_stop(site);
    site_start(site, NULL);
}

static sqlite3 *open_store(Site *site, const char *sql)
{
    sqlite3 *database = NULL;
    const char *path = arena_printf(site->arena, "%s/weft/store/store.db", site->directory);
    g_assert_cmpint(sqlite3_open(path, &database), ==, SQLITE_OK);
    sqlite3_busy_timeout(database, 60000);
    g_assert_cmpint(sqlite3_exec(database, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    return database;
}

/* ---- Applications ---- */

static App *find_app(const Site *site, const Pb__AppSpec *spec)
{
    AppId id;
    g_assert_true(app_id_from_proto(spec->app, &id, NULL));
    return cluster_find_app(site->rm->cluster, id);
}

static Pb__KillRequest *kill_request(Site *site, const Pb__AppSpec *spec)
{
    Pb__KillRequest *request = proto_new(site->arena, kill_request);
    request->app = spec->app;
    return request;
}

static Pb__AppSpec *submit_and_kill(Site *site)
{
    Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    g_assert_nonnull(
        site_call(site, PORT_CLIENT, "forceKillApplication", kill_request(site, spec)));
    return spec;
}

/* ---- Calls about an ended application that has yet to be loaded ---- */

typedef struct {
    int replies;
    int errors;
} Tally;

static void count_outcome(const GError *error, void *data)
{
    Tally *tally = data;
    *(error == NULL ? &tally->replies : &tally->errors) += 1;
}

static void count_answer(G_GNUC_UNUSED const void *reply, const GError *error, void *tally)
{
    count_outcome(error, tally);
}

/* Returns once the daemon has read a report, a kill and a resubmission, and has answered none. */
static RpcClient *call_about(Site *site, const Pb__AppSpec *spec, Tally *tally)
{
    RpcClient *client = site_client(site, PORT_CLIENT, NULL);
    Pb__AppRequest *report = proto_new(site->arena, app_request);
    report->app = spec->app;
    Pb__SubmitRequest *submit = proto_new(site->arena, submit_request);
    proto_set(submit, spec, proto_encode(site->arena, spec));
    rpc_client_call(client, "getApplicationReport", report, count_answer, tally);
    rpc_client_call(client, "forceKillApplication", kill_request(site, spec), count_answer, tally);
    rpc_client_call(client, "submitApplication", submit, count_answer, tally);
    Tally last = {0};
    rpc_client_call(client, "getApplications", NULL, count_answer, &last);
    while (last.replies == 0) {
        loop_step(site->loop);
    }
    g_assert_null(find_app(site, spec));
    g_assert_cmpint(tally->replies + tally->errors, ==, 0);
    return client;
}

/* Frees the client. */
static void await_answers(Site *site, RpcClient *client, const Tally *tally)
{
    while (tally->replies + tally->errors < 3) {
        loop_step(site->loop);
    }
    rpc_client_free(client);
}

TEST(restart, calls_about_an_ended_application_wait_until_it_is_loaded)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    const Pb__AppSpec *spec = submit_and_kill(site);
    int64_t finished = find_app(site, spec)->finished;
    restart(site);
    GAsyncQueue *gate = stall_store(site);
    Tally abandoned = {0};
    rpc_client_free(call_about(site, spec, &abandoned));
    Tally tally = {0};
    RpcClient *client = call_about(site, spec, &tally);
    let_go(gate);
    await_answers(site, client, &tally);
    g_assert_cmpint(tally.replies, ==, 3);
    g_assert_cmpint(find_app(site, spec)->state, ==, APP_KILLED);
    g_assert_cmpint(find_app(site, spec)->finished, ==, finished);
}

TEST(restart, a_submission_that_the_predecessor_never_stored_is_taken_after_the_loading)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    submit_and_kill(site);
    const Pb__AppSpec *spec = site_new_spec(site);
    restart(site);
    GAsyncQueue *gate = stall_store(site);
    Tally tally = {0};
    RpcClient *client = call_about(site, spec, &tally);
    let_go(gate);
    await_answers(site, client, &tally);
    g_assert_cmpint(tally.errors, ==, 2);
    restart(site);
    g_assert_cmpint(find_app(site, spec)->state, ==, APP_ACCEPTED);
}

TEST(restart, calls_that_wait_for_the_loading_fail_when_the_daemon_stops)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    const Pb__AppSpec *spec = submit_and_kill(site);
    restart(site);
    GAsyncQueue *gate = stall_store(site);
    Tally tally = {0};
    RpcClient *client = call_about(site, spec, &tally);
    let_go(gate);
    site_stop(site);
    await_answers(site, client, &tally);
    g_assert_cmpint(tally.errors, ==, 3);
}

TEST(restart, the_store_keeps_only_the_newest_ended_applications)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(
        site, PAIRS("yarn.resourcemanager.state-store.max-completed-applications", "2"));
    const Pb__AppSpec *specs[3];
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        specs[i] = submit_and_kill(site);
    }
    g_assert_nonnull(site_report(site, specs[0]->app));
    await_store(site);
    site_stop(site);
    site_start_with_store(site, NULL); /* which would load all three */
    g_assert_null(site_report(site, specs[0]->app));
    assert_failed(site, ERROR_NO_SUCH_APP, "doesn't exist");
    g_assert_cmpint(site_report(site, specs[1]->app)->state, ==, PB__APP_STATE__APP_KILLED);
    g_assert_cmpint(site_report(site, specs[2]->app)->state, ==, PB__APP_STATE__APP_KILLED);
}

/* ---- Orders to nodes ---- */

TEST(restart, a_node_hears_of_no_finish_that_is_not_stored)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    site_add_node(site, 1);
    const Pb__Token *token = site_start_master(site);
    g_assert_cmpuint(site_allocate(site, token, 0, 1)->n_granted, ==, 1);
    const App *app = cluster_find_app(site->rm->cluster, (AppId){site->rm->cluster_time, 1});
    GAsyncQueue *gate = stall_store(site);
    g_assert_true(cluster_unregister_master(site->rm->cluster, app_attempt(app), RESULT_SUCCEEDED,
                                            NULL, NULL, rm_event_time(site->rm), NULL));
    g_assert_cmpuint(site_heartbeat(site, 1, 1)->n_finished_apps, ==, 0);
    let_go(gate);
    await_store(site);
    g_assert_cmpuint(site_heartbeat(site, 1, 2)->n_finished_apps, ==, 1);
}

/* ---- Attempts ---- */

static Pb__AppSpec *submit_with_window(Site *site)
{
    Pb__AppSpec *spec = site_new_spec(site);
    spec->unmanaged = false;
    proto_set(spec, max_attempts, 2);
    proto_set(spec, failures_validity_ms, 1);
    g_assert_true(site_submit(site, spec));
    return spec;
}

static void fail_attempts(Site *site, const Pb__AppSpec *spec, int count)
{
    for (App *app = find_app(site, spec); count > 0; count--) {
        Attempt *attempt = app_attempt(app);
        cluster_fail_attempt(site->rm->cluster, attempt, "", rm_event_time(site->rm));
        while (loop_now(site->loop) <= attempt->finished + app->failure_window_ms) {
            g_assert_nonnull(site_report(site, spec->app));
        }
    }
}

TEST(restart, attempts_from_before_the_failure_window_leave_the_store)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    const Pb__AppSpec *spec = submit_with_window(site);
    for (int failures = 5; failures <= 10; failures += 5) {
        fail_attempts(site, spec, 5);
        restart(site);
        const GPtrArray *attempts = find_app(site, spec)->attempts;
        g_assert_cmpuint(attempts->len, ==, 3);
        g_assert_cmpint(((Attempt *)attempts->pdata[0])->id.number, ==, failures - 1);
        g_assert_cmpint(((Attempt *)attempts->pdata[2])->id.number, ==, failures + 1);
    }
}

TEST(restart, an_unmanaged_application_that_was_stored_without_its_attempt_gets_one_stored)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    sqlite3_close(open_store(site, "DELETE FROM attempts"));
    restart(site);
    int64_t started = app_attempt(find_app(site, spec))->started;
    while (loop_now(site->loop) == started) {
        g_assert_nonnull(site_report(site, spec->app));
    }
    restart(site);
    g_assert_cmpint(app_attempt(find_app(site, spec))->started, ==, started);
}

/* ---- Damage ---- */

TEST(restart, damaged_keys_and_notes_on_nodes_cost_no_application)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    site_add_node(site, 1);
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    const Pb__Token *old = site_report(site, spec->app)->master_token;
    await_store(site);
    sqlite3_close(open_store(site, "UPDATE cluster SET master_keys = x'ff';"
                                   "UPDATE notes SET record = x'ff' WHERE name LIKE 'node %'"));
    restart(site);
    g_assert_null(site_call_as_master(site, old, "registerApplicationMaster", NULL));
    g_assert_error(site->error, WEFT_ERROR, ERROR_BAD_TOKEN);
    const Pb__Token *token = site_report(site, spec->app)->master_token;
    restart(site);
    g_assert_nonnull(site_call_as_master(site, token, "registerApplicationMaster", NULL));
    site_add_node(site, 1);
}

/* ---- An outage ---- */

TEST(restart, the_oldest_replies_fail_when_too_many_wait_for_a_store_that_is_away)
{
    g_autoptr(Site) site = site_new();
    site_start_with_store(site, NULL);
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    sqlite3 *locker = open_store(site, "BEGIN IMMEDIATE");
    cluster_kill_app(site->rm->cluster, find_app(site, spec), "", rm_event_time(site->rm));
    Tally tallies[3] = {{0}}; /* of one that is no reply, of the oldest reply, and of the rest */
    StoreWait *waits = arena_array(site->arena, StoreWait, MAX_HELD_REPLIES + 2);
    for (int i = 0; i < MAX_HELD_REPLIES + 2; i++) {
        waits[i] = (StoreWait){.done = count_outcome,
                               .data = &tallies[MIN(i, 2)],
                               .batch = journal_newest_batch(site->rm->journal),
                               .is_reply = i > 0};
        journal_await(site->rm->journal, &waits[i]);
    }
    while (site->rm->journal->outage == NULL) {
        loop_step(site->loop);
    }
    g_assert_cmpint(tallies[1].errors, ==, 1);
    sqlite3_close(locker);
    await_store(site);
    g_assert_cmpint(tallies[0].replies, ==, 1);
    g_assert_cmpint(tallies[2].replies, ==, MAX_HELD_REPLIES);
}
