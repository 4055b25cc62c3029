/* The renewal of applications' tokens. */
#include "auth/credentials.h"
#include "kdc.h"
#include "os/clock.h"
#include "realm.h"
#include "rm/describe.h"
#include "rm/journal/state.h"
#include "rm/tokens/dtutil.h"
#include "rm/tokens/holding.h"
#include "rm/tokens/trust.h"
#include "test.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define RM "yarn.resourcemanager."
#define KMS "kms://https@localhost:9600/kms"

enum {
    RECOVERED = 8
};

static const char *diagnostics_of(const Realm *realm, const App *app)
{
    return describe_diagnostics(realm->site->rm, app, realm->arena);
}

static bool says(const Realm *realm, const App *app, const char *part)
{
    return strstr(diagnostics_of(realm, app), part) != NULL;
}

/* Until only that many applications hold tokens, and every cancellation is over. */
static void await_holders(Realm *realm, guint count)
{
    const Renewer *renewer = realm->site->rm->renewer;
    realm_await(realm, g_hash_table_size(renewer->holdings) == count &&
                           list_is_empty(&renewer->cancelling));
}

static Pb__AppSpec *managed(Pb__AppSpec *spec)
{
    spec->unmanaged = false;
    proto_set(spec, max_attempts, 2);
    return spec;
}

TEST(renewer, renews_at_submission_while_it_runs_and_after_a_restart_and_then_cancels)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    realm->renewal_ms = 100;
    const Pb__AppSpec *spec = realm_spec(realm, realm_token(realm, "rm"), NULL);
    const App *app = realm_submit(realm, spec);
    g_assert_true(g_str_has_prefix(realm->calls->str, "renew 1, "));
    g_assert_false(says(realm, app, "Warning"));
    realm->renewal_ms = 3600000;
    realm_await(realm, realm_count(realm, "renew 1") >= 2);
    realm_restart(realm);
    g_string_truncate(realm->calls, 0);
    const Renewer *renewer = realm->site->rm->renewer;
    g_autoptr(GList) renewals = g_hash_table_get_values(renewer->renewals);
    realm_await(realm, ((const Renewal *)renewals->data)->state == RENEWAL_GOOD);
    realm_kill(realm, spec);
    await_holders(realm, 0);
    g_assert_true(g_str_has_suffix(realm->calls->str, "renew 1, cancel 1, "));
}

TEST(renewer, a_bad_token_fails_the_application_before_its_master_starts)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    realm_add_node(realm);
    Pb__Token *bad = realm_token(realm, "rm");
    bad->password = blob_of("evil", 4);
    const App *app =
        realm_submit(realm, managed(realm_spec(realm, bad, realm_token(realm, "rm"), NULL)));
    g_assert_cmpint(app->state, ==, APP_FAILED);
    g_assert_cmpuint(app->attempts->len, ==, 1);
    assert_contains(app->diagnostics,
                    "Failed to renew token: the HDFS_DELEGATION_TOKEN 1 of alice at 127.0.0.1:");
    assert_contains(app->diagnostics, "token 1 is not in the cache");
    app = realm_submit(realm, managed(realm_spec(realm, realm_token(realm, "bob"), NULL)));
    assert_contains(app->diagnostics, "another is its renewer");
    await_holders(realm, 0);
    g_assert_cmpint(realm->launches, ==, 0);
    g_assert_cmpint(realm_count(realm, "cancel"), ==, 0);
}

TEST(renewer, what_has_no_renewer_is_left_alone)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Pb__Token *other = realm_token(realm, "rm");
    other->kind = "HBASE_AUTH_TOKEN";
    const Pb__AppSpec *spec = realm_spec(realm, realm_token(realm, ""), other, NULL);
    g_assert_false(says(realm, realm_submit(realm, spec), "Warning"));
    realm_kill(realm, spec);
    await_holders(realm, 0);
    g_assert_cmpstr(realm->calls->str, ==, "");
}

TEST(renewer, a_shared_token_goes_with_its_last_holder_unless_one_keeps_it)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Pb__Token *shared = realm_token(realm, "rm");
    Pb__Token *kept = realm_token(realm, "rm");
    Pb__AppSpec *specs[] = {realm_spec(realm, shared, shared, NULL), realm_spec(realm, kept, NULL),
                            realm_spec(realm, shared, kept, NULL)};
    proto_set(specs[1], cancel_tokens, false);
    for (int i = 0; i < 3; i++) {
        realm_submit(realm, specs[i]);
    }
    for (guint i = 0; i < 3; i++) {
        g_assert_cmpstr(realm->calls->str, ==, "renew 1, renew 2, ");
        realm_kill(realm, specs[i]);
        await_holders(realm, 2 - i);
    }
    g_assert_cmpstr(realm->calls->str, ==, "renew 1, renew 2, cancel 1, ");
}

TEST(renewer, a_new_holder_calls_off_a_cancellation_that_is_still_due)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Pb__Token *token = realm_token(realm, "rm");
    const Pb__AppSpec *first = realm_spec(realm, token, NULL);
    realm_submit(realm, first);
    realm->is_away = true;
    realm_kill(realm, first);
    realm_await(realm, realm_count(realm, "away") > 0);
    const App *second = realm_submit(realm, realm_spec(realm, token, NULL));
    realm->is_away = false;
    await_holders(realm, 1);
    realm_await(realm, !says(realm, second, "Warning"));
    g_assert_cmpint(realm_count(realm, "cancel"), ==, 0);
}

TEST(renewer, the_operator_may_have_every_token_cancelled)
{
    g_autoptr(Realm) realm = realm_new(PAIRS(RM "delegation-token.always-cancel", "true"));
    Pb__AppSpec *spec = realm_spec(realm, realm_token(realm, "rm"), NULL);
    proto_set(spec, cancel_tokens, false);
    realm_submit(realm, spec);
    realm_kill(realm, spec);
    await_holders(realm, 0);
    g_assert_cmpstr(realm->calls->str, ==, "renew 1, cancel 1, ");
}

TEST(renewer, a_master_waits_for_a_namenode_that_is_away_and_a_running_one_is_only_warned)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    realm_add_node(realm);
    realm->is_away = true;
    realm->renewal_ms = 100;
    const App *app =
        realm_submit(realm, managed(realm_spec(realm, realm_token(realm, "rm"), NULL)));
    realm_await(realm, realm_count(realm, "away") >= 3);
    assert_contains(diagnostics_of(realm, app), "the master waits for that: NameNode 127.0.0.1:");
    g_assert_cmpint(realm->launches, ==, 0);
    realm->is_away = false;
    realm_await(realm, app->launched != 0);

    realm->is_away = true;
    realm_await(realm, says(realm, app, "cannot be renewed: NameNode"));
    AppId id = app->id;
    realm_restart(realm);
    app = cluster_find_app(realm->site->rm->cluster, id);
    realm_await(realm, says(realm, app, "cannot be renewed: NameNode"));
    realm->is_away = false;
    realm_await(realm, !says(realm, app, "Warning"));
    g_assert_false(app_has_ended(app));
}

TEST(renewer, patience_with_a_namenode_ends)
{
    g_autoptr(Realm) realm =
        realm_new(PAIRS(RM "delegation-token-renewer.thread-retry-max-attempts", "2"));
    realm->is_away = true;
    const App *app = realm_submit(realm, realm_spec(realm, realm_token(realm, "rm"), NULL));
    realm_await(realm, app->state == APP_FAILED);
    assert_contains(app->diagnostics, "it is a standby");
}

static void await_push(void *gate)
{
    g_async_queue_pop(gate);
}

TEST(renewer, nothing_is_cancelled_before_the_end_is_stored)
{
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_autoptr(Realm) realm = realm_new(NULL);
    ResourceManager *rm = realm->site->rm;
    realm->renewal_ms = 100;
    App *app = realm_submit(realm, realm_spec(realm, realm_token(realm, "rm"), NULL));
    worker_submit(rm->journal->worker, &(JobSteps){.work = await_push}, gate);
    cluster_kill_app(rm->cluster, app, "killed", rm_event_time(rm));
    g_string_truncate(realm->calls, 0);
    realm_await(realm, realm->calls->len > 0);
    g_assert_cmpstr(realm->calls->str, ==, "renew 1, ");
    g_async_queue_push(gate, gate);
    realm_await(realm, realm_count(realm, "cancel 1") == 1);
}

TEST(renewer, tokens_last_while_a_node_has_logs_to_upload)
{
    g_autoptr(Realm) realm = realm_new(PAIRS("yarn.log-aggregation-enable", "true"));
    realm_add_node(realm);
    const Pb__AppSpec *spec = realm_spec(realm, realm_token(realm, "rm"), NULL);
    const App *app = realm_submit(realm, spec);
    realm_kill(realm, spec);
    Holding *holding = g_hash_table_lookup(realm->site->rm->renewer->holdings, &app->id);
    int64_t first = holding->release_time;
    g_assert_cmpint(first, >=, app->finished + 600000);
    realm_await(realm, loop_now(realm->site->loop) + 600000 > first);

    Pb__HeartbeatRequest *request = proto_new(realm->arena, heartbeat_request);
    request->status = proto_new(realm->arena, node_status);
    proto_append(realm->arena, request->status, keep_alive_apps, spec->app);
    realm_heartbeat(realm, request);
    g_assert_cmpint(holding->release_time, >, first);
    g_assert_cmpstr(realm->calls->str, ==, "renew 1, ");
    holding->release_time = 0;
    timer_start(holding->review, 0);
    realm_await(realm, realm_count(realm, "cancel 1") == 1);
}

TEST(renewer, diagnostics_warn_before_the_maximum_life_ends)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    realm->max_life_ms = 200;
    const Pb__AppSpec *spec = realm_spec(realm, realm_token(realm, "rm"), NULL);
    const App *app = realm_submit(realm, spec);
    realm_await(realm, says(realm, app, "its maximum life at"));
    assert_contains(site_report(realm->site, spec->app)->diagnostics,
                    "Warning: the HDFS_DELEGATION_TOKEN 1 of alice");
    g_assert_cmpstr(realm->calls->str, ==, "renew 1, ");
}

TEST(renewer, the_resourcemanagers_own_kind_needs_its_password_too)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Pb__Token *token = realm_get_token(realm, "alice");
    Pb__Token *forged = token_copy(realm->arena, token);
    forged->password.data[0] ^= 1;
    assert_contains(realm_submit(realm, realm_spec(realm, forged, NULL))->diagnostics,
                    "has a wrong password");
    const Pb__AppSpec *spec = realm_spec(realm, token, NULL);
    g_assert_false(app_has_ended(realm_submit(realm, spec)));
    realm_kill(realm, spec);
    await_holders(realm, 0);
    g_assert_null(realm_send_token(realm, "renewDelegationToken", token));
    assert_failed(realm->site, ERROR_BAD_TOKEN, "is unknown");
}

TEST(renewer, an_application_has_only_so_many_tokens_of_such_a_size)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Pb__Credentials *credentials = proto_new(realm->arena, credentials);
    for (int i = 0; i <= RENEWER_MAX_TOKENS; i++) {
        Pb__Token *token = realm_token(realm, "rm");
        token->service = arena_printf(realm->arena, "%d", i);
        credentials_put_token(realm->arena, credentials, token);
    }
    Pb__AppSpec *spec = site_new_spec(realm->site);
    proto_set(spec->master_launch, credentials, credentials_encode(realm->arena, credentials));
    g_assert_false(site_submit(realm->site, spec));
    assert_contains(realm->site->error->message, "at most 256 tokens");
    Pb__Token *large = realm_token(realm, "rm");
    large->password =
        blob_of(arena_calloc(realm->arena, RENEWER_MAX_TOKEN_BYTES, 1), RENEWER_MAX_TOKEN_BYTES);
    g_assert_false(site_submit(realm->site, realm_spec(realm, large, NULL)));
    assert_contains(realm->site->error->message, "more than 16384 bytes");
}

/* ---- Whom it calls ---- */

TEST(renewer, a_service_that_the_configuration_does_not_name_is_not_called)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    HostPort address = {.host = "127.0.0.1"};
    int listener = net_listen(&address, NULL);
    Pb__Token *token = realm_token(realm, "rm");
    token->service = arena_strdup(realm->arena, host_port_text(&address).text);
    const Pb__AppSpec *spec = realm_spec(realm, token, NULL);
    assert_contains(diagnostics_of(realm, realm_submit(realm, spec)),
                    "is not renewed, since its service is not in weft.tokens.renewed-services");
    realm_kill(realm, spec);
    await_holders(realm, 0);
    g_assert_cmpint(accept(listener, NULL, NULL), ==, -1);
    close(listener);
}

TEST(trust, goes_by_the_configuration)
{
    static const char HDFS[] = "HDFS_DELEGATION_TOKEN";
    const struct {
        const char *kind;
        const char *service;
        const char *listed;
        bool is_trusted;
    } cases[] = {
        {HDFS, "localhost:8020", "", true},
        {HDFS, "127.0.0.1:8020", "", true},
        {HDFS, "127.0.0.1:8021", "", false},
        {HDFS, "127.0.0.9:8020", "", false},
        {HDFS, "localhost", "", false},
        {HDFS, "127.0.0.2:9000", "", true},
        {HDFS, "127.0.0.3:9000", "", true},
        {HDFS, "ha-hdfs:one", "", true},
        {HDFS, "ha-hdfs:localhost", "", false},
        {HDFS, KMS, "", false},
        {HDFS, "127.0.0.1:7", "localhost:7", true},
        {HDFS, "127.0.0.9:7", "*", true},
        {"kms-dt", KMS, "", true},
        {"kms-dt", KMS "/more", "", false},
        {"kms-dt", "127.0.0.1:8020", "", false},
        {"OzoneToken", KMS, "", false},
        {"OzoneToken", "om", "om", true},
        {"OzoneToken", "-keytab", "*", false},
        {"OzoneToken", "a\nb", "*", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Conf) conf =
            conf_from_pairs(PAIRS("fs.defaultFS", "hdfs://localhost", "dfs.ha.namenodes.one", "a",
                                  "dfs.namenode.rpc-address.one.a", "127.0.0.2:9000",
                                  "yarn.nodemanager.remote-app-log-dir",
                                  "hdfs://127.0.0.3:9000/logs", "hadoop.security.key.provider.path",
                                  KMS, "weft.tokens.renewed-services", cases[i].listed),
                            ROLE_RESOURCEMANAGER, NULL);
        Pb__Token token = PB__TOKEN__INIT;
        token.kind = cases[i].kind;
        token.service = cases[i].service;
        bool is_trusted = !cases[i].is_trusted;
        g_assert_true(token_check_service(conf, &token, &is_trusted, NULL));
        g_assert_cmpstr(is_trusted == cases[i].is_trusted ? "" : token.service, ==, "");
    }
}

/* ---- `hadoop dtutil` ---- */

/* It notes its verb, the mode of the token's directory and the file's magic; then runs `script`. */
static void give_hadoop(Realm *realm, const char *script)
{
    Site *site = realm->site;
    const char *program =
        site_write(site, "hadoop",
                   arena_printf(realm->arena,
                                "#!/bin/sh\ncd %s\necho \"$1 $2 $4 $5 $6 $7 $8 $(stat -c %%a "
                                "\"${9%%/*}\") $(head -c 4 \"$9\")\" >>said\n"
                                "echo \"${9%%/*}\" >place\n%s\n",
                                site->directory, script));
    site_stop(site);
    site_start_with_store(site, PAIRS("weft.fs.hadoop-command", program,
                                      "hadoop.security.key.provider.path", KMS,
                                      "weft.tokens.dtutil.max-children", "1"));
}

static Pb__Token *kms_token(Realm *realm)
{
    Pb__Token *token = realm_token(realm, "rm");
    token->kind = "kms-dt";
    token->service = KMS;
    return token;
}

/* It does not wait for the reply. */
static RpcClient *begin_submission_of(Realm *realm, const Pb__AppSpec *spec)
{
    Pb__SubmitRequest *request = proto_new(realm->arena, submit_request);
    proto_set(request, spec, proto_encode(realm->arena, spec));
    RpcClient *client = site_client(realm->site, PORT_CLIENT, NULL);
    rpc_client_call(client, "submitApplication", request, NULL, NULL);
    return client;
}

static RpcClient *begin_submission(Realm *realm, Pb__Token *token)
{
    return begin_submission_of(realm, realm_spec(realm, token, NULL));
}

static char *read_file(const Realm *realm, const char *name)
{
    g_autofree char *text = NULL;
    g_file_get_contents(arena_printf(realm->arena, "%s/%s", realm->site->directory, name), &text,
                        NULL, NULL);
    return g_strchomp(arena_strdup(realm->arena, proto_text(text)));
}

TEST(dtutil, renews_and_cancels_other_kinds_one_at_a_time_from_a_private_directory)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    give_hadoop(realm,
                "mkdir lock || exit 1; sleep 0.02; rmdir lock\n"
                "date -u -d +2hours \"+INFO Renewedkms-dt:$8 until %-m/%-d/%y, %-I:%M %p\" >&2");
    const Pb__AppSpec *spec = realm_spec(realm, kms_token(realm), kms_token(realm), NULL);
    int64_t before = clock_wall_ms();
    g_assert_false(app_has_ended(realm_submit(realm, spec)));
    g_autoptr(GList) renewals = g_hash_table_get_values(realm->site->rm->renewer->renewals);
    g_assert_cmpint(((const Renewal *)renewals->data)->expiry_time, >,
                    before + INT64_C(118) * 60 * 1000);
    realm_kill(realm, spec);
    await_holders(realm, 0);
#define SAID(verb) \
    "dtutil -keytab -principal rm/localhost@" KDC_REALM " " verb " -alias " KMS " 700 HDTS"
    g_assert_cmpstr(read_file(realm, "said"), ==,
                    SAID("renew") "\n" SAID("renew") "\n" SAID("cancel") "\n" SAID("cancel"));
    g_assert_false(g_file_test(read_file(realm, "place"), G_FILE_TEST_EXISTS));
}

/* The new one brings a token of its own, or that of the recovered one with this index. */
static void submit_during_recovery(int index)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    give_hadoop(realm, "true");
    Pb__Token *tokens[RECOVERED + 1];
    for (int i = 0; i <= RECOVERED; i++) {
        tokens[i] = kms_token(realm);
    }
    for (int i = 0; i < RECOVERED; i++) {
        realm_submit(realm, realm_spec(realm, tokens[i], NULL));
    }
    /* From now on a renewal ends only if it is one of the first three. */
    give_hadoop(realm, arena_printf(realm->arena,
                                    "until [ -e go ]; do sleep 0.01; done\n"
                                    "[ $(wc -l <said) -le %d ] || exec sleep 100",
                                    RECOVERED + 3));
    G_GNUC_UNUSED g_autoptr(RpcClient) client = begin_submission(realm, tokens[index]);
    const Renewer *renewer = realm->site->rm->renewer;
    realm_await(realm, g_hash_table_size(renewer->holdings) == RECOVERED + 1);
    g_autoptr(GList) holdings = g_hash_table_get_values(renewer->holdings);
    site_write(realm->site, "go", "");
    for (const GList *each = holdings; each != NULL; each = each->next) {
        realm_await(realm, ((const Holding *)each->data)->is_admitted);
    }
}

TEST(dtutil, a_new_application_does_not_wait_for_all_that_were_recovered)
{
    submit_during_recovery(RECOVERED);
    submit_during_recovery(RECOVERED / 2);
}

/* Of the only token, once a try has got as far as to hang. */
static const Renewal *await_hanging_try(Realm *realm)
{
    realm_await(realm, *read_file(realm, "hangs") != '\0');
    g_autoptr(GList) renewals = g_hash_table_get_values(realm->site->rm->renewer->renewals);
    g_assert_cmpuint(g_list_length(renewals), ==, 1);
    return renewals->data;
}

TEST(dtutil, a_new_applications_retry_is_still_in_its_users_turn)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    give_hadoop(realm, "if mkdir tried; then echo java.net.ConnectException >&2; exit 1; fi\n"
                       "echo yes >hangs; exec sleep 100");
    G_GNUC_UNUSED g_autoptr(RpcClient) client = begin_submission(realm, kms_token(realm));
    const Renewal *renewal = await_hanging_try(realm);
    g_assert_cmpint(renewal->state, ==, RENEWAL_AWAY);
    g_assert_true(renewal->is_awaited);
}

TEST(dtutil, a_recovered_token_has_a_users_turn_if_any_holder_has_yet_to_run)
{
    const struct {
        bool runs[2];
        bool is_awaited;
    } cases[] = {{{false, true}, true}, {{true, false}, true}, {{true, true}, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Realm) realm = realm_new(NULL);
        give_hadoop(realm, "true");
        Pb__Token *token = kms_token(realm);
        for (size_t n = 0; n < G_N_ELEMENTS(cases[i].runs); n++) {
            Pb__AppSpec *spec = realm_spec(realm, token, NULL);
            proto_set(spec, unmanaged, cases[i].runs[n]);
            realm_submit(realm, spec);
        }
        give_hadoop(realm, "echo yes >hangs; exec sleep 100");
        g_assert_cmpint(await_hanging_try(realm)->is_awaited, ==, cases[i].is_awaited);
    }
}

TEST(dtutil, a_good_token_is_not_renewed_in_the_turn_of_one_who_waits_for_another)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    give_hadoop(realm, "exec sleep 100");
    realm->renewal_ms = 100;
    Pb__Token *shared = realm_token(realm, "rm");
    realm_submit(realm, realm_spec(realm, shared, NULL));
    const Renewer *renewer = realm->site->rm->renewer;
    g_autoptr(GList) renewals = g_hash_table_get_values(renewer->renewals);

    const Pb__AppSpec *spec = realm_spec(realm, shared, kms_token(realm), NULL);
    G_GNUC_UNUSED g_autoptr(RpcClient) client = begin_submission_of(realm, spec);
    realm_await(realm, g_hash_table_size(renewer->holdings) == 2);
    int before = realm_count(realm, "renew 1");
    realm_await(realm, realm_count(realm, "renew 1") > before + 1);
    g_assert_false(((const Renewal *)renewals->data)->is_awaited);
}

TEST(dtutil, its_failure_is_the_applications_cause)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    give_hadoop(realm,
                "printf 'java.io.IOException: no\\n\\tat A\\nCaused by: "
                "SecretManager$InvalidToken: gone from /v1?token=AB\\n\\tat B\\n' >&2; exit 1");
    assert_contains(
        realm_submit(realm, realm_spec(realm, kms_token(realm), NULL))->diagnostics,
        "ended with status 1: Caused by: SecretManager$InvalidToken: gone from /v1?token=***");
    unlink(arena_printf(realm->arena, "%s/hadoop", realm->site->directory));
    assert_contains(realm_submit(realm, realm_spec(realm, kms_token(realm), NULL))->diagnostics,
                    "this needs `hadoop dtutil`");
}

TEST(dtutil, one_that_hangs_shows_in_diagnostics_and_ends_with_the_daemon)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    give_hadoop(realm, "echo $$ >pid; exec sleep 100");
    G_GNUC_UNUSED g_autoptr(RpcClient) client = begin_submission(realm, kms_token(realm));
    realm_await(realm, *read_file(realm, "pid") != '\0');
    ResourceManager *rm = realm->site->rm;
    g_autoptr(GList) holdings = g_hash_table_get_values(rm->renewer->holdings);
    Holding *holding = holdings->data;
    holding->since -= RENEWER_MAX_REPLY_DELAY_MS;
    assert_contains(diagnostics_of(realm, cluster_find_app(rm->cluster, holding->app)),
                    "is yet to be renewed, and the master waits for that");
    site_stop(realm->site);
    g_assert_false(g_file_test(arena_printf(realm->arena, "/proc/%s", read_file(realm, "pid")),
                               G_FILE_TEST_EXISTS));
    g_assert_false(g_file_test(read_file(realm, "place"), G_FILE_TEST_EXISTS));
}

TEST(dtutil, times_are_read_as_each_java_writes_them)
{
    const char *const cases[][2] = {
        {"Renewedkms-dt:s until 1/31/30 11:59 PM\n", "2030-01-31T23:59:00Z"},
        {"x\nRenewedkms-dt:s until 12/1/30, 12:05 AM\ny\n", "2030-12-01T00:05:00Z"},
        {"Renewedkms-dt:s until 2/3/31, 12:00\u202fPM", "2031-02-03T12:00:00Z"},
        {"Renewedkms-dt:s until 2/30/31, 1:00 PM", "1970-01-01T00:00:00Z"},
        {"", "1970-01-01T00:00:00Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TimeText time = delegation_time_text(dtutil_read_expiry(cases[i][0]));
        g_assert_cmpstr(time.text, ==, cases[i][1]);
    }
}

/* ---- New tokens for nodes ---- */

/* The number of the token that a node which knows of none is sent, or 0. */
static int32_t system_token_of(Realm *realm, int64_t *sequence)
{
    Pb__HeartbeatRequest *request = proto_new(realm->arena, heartbeat_request);
    proto_set(request, token_sequence, *sequence);
    const Pb__HeartbeatReply *reply = realm_heartbeat(realm, request);
    *sequence = reply->token_sequence;
    if (reply->n_app_credentials == 0) {
        return 0;
    }
    const Pb__Token *token =
        credentials_decode(realm->arena, reply->app_credentials[0]->credentials, NULL)
            ->tokens[0]
            ->token;
    DelegationClaims claims;
    g_assert_true(delegation_read(realm->arena, token->kind, token->identifier, &claims, NULL));
    g_assert_cmpstr(token->service, ==, realm->service);
    return claims.number;
}

#define WITH_PRIVILEGES                                                                        \
    PAIRS(RM "proxy-user-privileges.enabled", "true", RM "nodemanagers.heartbeat-interval-ms", \
          "10", "yarn.scheduler.skip.node.multiplier", "10000")

TEST(system_tokens, an_application_without_one_gets_one_which_ends_with_it)
{
    g_autoptr(Realm) realm = realm_new(WITH_PRIVILEGES);
    realm_add_node(realm);
    const Pb__AppSpec *spec = managed(realm_spec(realm, NULL));
    realm_submit(realm, spec);
    realm_await(realm, realm->launches > 0);
    int64_t sequence = 0;
    g_assert_cmpint(system_token_of(realm, &sequence), ==, 1);
    g_assert_cmpint(system_token_of(realm, &sequence), ==, 0);
    g_autoptr(GList) renewals = g_hash_table_get_values(realm->site->rm->renewer->renewals);
    realm_await(realm, ((const Renewal *)renewals->data)->state == RENEWAL_GOOD);
    realm_kill(realm, spec);
    await_holders(realm, 0);
    g_assert_cmpstr(realm->calls->str, ==, "get alice, renew 1, cancel 1, ");
}

TEST(system_tokens, one_that_nears_its_maximum_life_is_followed_by_another)
{
    g_autoptr(Realm) realm = realm_new(WITH_PRIVILEGES);
    realm_add_node(realm);
    realm->max_life_ms = 100;
    realm_submit(realm, realm_spec(realm, realm_token(realm, "rm"), NULL));
    realm_await(realm, realm_count(realm, "get alice") >= 1);
    realm->max_life_ms = 3600000;
    int32_t lasting = realm->last_number + 1;
    realm_await(realm, realm_count(realm, arena_printf(realm->arena, "renew %d,", lasting)) == 1);
    int64_t sequence = 0;
    g_assert_cmpint(system_token_of(realm, &sequence), ==, lasting);
    g_assert_cmpint(realm_count(realm, "cancel"), ==, 0);
}
