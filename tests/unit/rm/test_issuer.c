/* The ResourceManager's own delegation tokens, and those for clients of masters. */
#include "auth/hmac.h"
#include "kdc.h"
#include "os/clock.h"
#include "realm.h"
#include "rm/journal/state.h"
#include "rm/tokens/issuer.h"
#include "test.h"

#include <sqlite3.h>

#define TOKEN "yarn.resourcemanager.delegation.token."
#define RENEW "renewDelegationToken"
#define CANCEL "cancelDelegationToken"

static DelegationClaims claims_of(const Realm *realm, const Pb__Token *token)
{
    DelegationClaims claims;
    g_assert_true(delegation_read(realm->arena, token->kind, token->identifier, &claims, NULL));
    return claims;
}

/* With nothing but the token. Afterwards calls are alice's again. */
static void *call_with(Realm *realm, const Pb__Token *token, const char *method,
                       const void *request)
{
    realm_become(realm, NULL);
    void *reply =
        site_call_by(realm->site, PORT_CLIENT, &RPC_CLIENT_PROTOCOL, token, method, request);
    realm_become(realm, "alice");
    return reply;
}

static bool logs_in(Realm *realm, const Pb__Token *token)
{
    return call_with(realm, token, "getClusterMetrics", NULL) != NULL;
}

static Pb__Token *with_wrong_password(const Realm *realm, const Pb__Token *token)
{
    Pb__Token *copy = token_copy(realm->arena, token);
    copy->password.data[0] ^= 1;
    return copy;
}

static void *query_store(Realm *realm, const char *sql)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    sqlite3_open(arena_printf(realm->arena, "%s/weft/store/store.db", realm->site->directory),
                 &database);
    sqlite3_busy_timeout(database, 60000);
    g_assert_cmpint(sqlite3_prepare_v2(database, sql, -1, &statement, NULL), ==, SQLITE_OK);
    char *text = sqlite3_step(statement) == SQLITE_ROW
                     ? arena_strdup(realm->arena, (const char *)sqlite3_column_text(statement, 0))
                     : NULL;
    sqlite3_finalize(statement);
    sqlite3_close(database);
    return text;
}

TEST(issuer, a_token_logs_in_as_its_owner_and_gets_no_other)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Site *site = realm->site;
    Pb__Token *token = realm_get_token(realm, "bob@" KDC_REALM);
    DelegationClaims claims = claims_of(realm, token);
    g_assert_cmpstr(claims.owner, ==, "alice@" KDC_REALM);
    g_assert_cmpstr(claims.renewer, ==, "bob");
    g_assert_cmpint(claims.max_time - claims.issue_time, ==, 604800000);

    const Pb__AppSpec *spec = site_new_spec(site);
    Pb__SubmitRequest *submission = proto_new(realm->arena, submit_request);
    proto_set(submission, spec, proto_encode(realm->arena, spec));
    g_assert_nonnull(call_with(realm, token, "submitApplication", submission));
    g_assert_cmpstr(site_report(site, spec->app)->user, ==, "alice");

    Pb__NewTokenRequest *wish = proto_new(realm->arena, new_token_request);
    wish->renewer = "alice";
    g_assert_null(call_with(realm, token, "getDelegationToken", wish));
    assert_failed(site, ERROR_DENIED, "issued only after a Kerberos login");
    Pb__TokenRequest *request = proto_new(realm->arena, token_request);
    request->token = realm_get_token(realm, "alice");
    g_assert_null(call_with(realm, token, RENEW, request));
    assert_failed(site, ERROR_DENIED, "renewed only after a Kerberos login");
    g_assert_null(call_with(realm, token, CANCEL, request));
    assert_failed(site, ERROR_DENIED, "cancelled only after a Kerberos login");

    realm_become(realm, NULL);
    g_assert_null(
        site_call_by(site, PORT_ADMIN, &RPC_ADMIN_PROTOCOL, token, "refreshQueues", NULL));
    g_assert_false(logs_in(realm, with_wrong_password(realm, token)));
    g_assert_error(site->error, WEFT_ERROR, ERROR_BAD_TOKEN);
    claims.owner = "rm";
    token->identifier =
        proto_encode(realm->arena, delegation_claims_to_proto(realm->arena, &claims));
    g_assert_false(logs_in(realm, token));
    assert_failed(site, ERROR_BAD_TOKEN, "delegation token 1 of rm is unknown");
}

TEST(issuer, the_renewer_renews_and_it_or_the_owner_cancels)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Site *site = realm->site;
    const Pb__Token *first = realm_get_token(realm, "bob");
    const Pb__Token *second = realm_get_token(realm, "bob");
    const Pb__Token *fixed = realm_get_token(realm, "");
    g_assert_null(realm_get_token(realm, "bob@ELSEWHERE.TEST"));
    assert_failed(site, ERROR_DENIED, "the token's renewer");
    g_assert_null(realm_send_token(realm, RENEW, first));
    assert_failed(site, ERROR_DENIED, "alice may not renew delegation token 1");
    g_assert_nonnull(realm_send_token(realm, CANCEL, second));
    g_assert_false(logs_in(realm, second));

    realm_become(realm, "rm/localhost");
    g_assert_nonnull(realm_send_token(realm, RENEW, first));
    g_assert_null(realm_send_token(realm, RENEW, fixed));
    assert_failed(site, ERROR_DENIED, "has no renewer");
    g_assert_null(realm_send_token(realm, CANCEL, first));
    assert_failed(site, ERROR_DENIED, "may not cancel");

    realm_become(realm, "bob");
    int64_t before = clock_wall_ms();
    const Pb__RenewalReply *reply = realm_send_token(realm, RENEW, first);
    g_assert_cmpint((int64_t)reply->expiry_time, >=, before + 86400000);
    g_assert_null(realm_send_token(realm, RENEW, with_wrong_password(realm, first)));
    assert_failed(site, ERROR_BAD_TOKEN, "has a wrong password");
    g_assert_nonnull(realm_send_token(realm, CANCEL, first));
    g_assert_null(realm_send_token(realm, RENEW, first));
    assert_failed(site, ERROR_BAD_TOKEN, "is unknown");
}

TEST(issuer, a_proxy_user_gets_one_for_another_and_the_url_form_is_checked_whole)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    realm_become(realm, "bob");
    realm->site->real_user = "bob";
    const Pb__Token *token = realm_get_token(realm, "rm");
    Issuer *issuer = realm->site->rm->issuer;
    DelegationClaims claims;
    g_assert_true(issuer_verify_text(issuer, realm->arena, token_to_text(realm->arena, token),
                                     &claims, NULL));
    g_assert_cmpstr(claims.owner, ==, "alice");
    g_assert_cmpstr(claims.real_user, ==, "bob@" KDC_REALM);
    const char *wrong = token_to_text(realm->arena, with_wrong_password(realm, token));
    g_assert_false(issuer_verify_text(issuer, realm->arena, wrong, &claims, NULL));
}

TEST(issuer, tokens_and_keys_expire_and_leave_the_store)
{
    g_autoptr(Realm) realm = realm_new(PAIRS(
        TOKEN "max-lifetime", "1", "yarn.resourcemanager.delegation.key.update-interval", "1"));
    Site *site = realm->site;
    const Pb__Token *first = realm_get_token(realm, "alice");
    realm_await(realm, clock_wall_ms() > claims_of(realm, first).max_time);
    const Pb__Token *second = realm_get_token(realm, "alice");
    g_assert_cmpint(claims_of(realm, second).key_id, ==, claims_of(realm, first).key_id + 1);
    g_assert_false(logs_in(realm, first));
    assert_failed(site, ERROR_BAD_TOKEN, "expired at");
    g_assert_null(realm_send_token(realm, RENEW, first));
    assert_failed(site, ERROR_BAD_TOKEN, "reached its maximum life");

    realm_await(realm, clock_wall_ms() > claims_of(realm, second).max_time + 1);
    issuer_sweep(site->rm->issuer);
    realm_restart(realm);
    g_assert_cmpstr(
        query_store(
            realm,
            "SELECT count(*) FROM (SELECT 1 FROM tokens UNION ALL SELECT 1 FROM token_keys)"),
        ==, "0");
    g_assert_cmpint(claims_of(realm, realm_get_token(realm, "")).number, ==, 3);
}

TEST(issuer, their_number_is_limited_in_all_and_for_each_user)
{
    g_autoptr(Realm) realm =
        realm_new(PAIRS("weft.tokens.max-issued", "3", "weft.tokens.max-issued-per-user", "2"));
    const Pb__Token *first = realm_get_token(realm, "");
    g_assert_nonnull(realm_get_token(realm, ""));
    realm_restart(realm);
    g_assert_null(realm_get_token(realm, ""));
    assert_contains(realm->site->error->message, "weft.tokens.max-issued-per-user");
    g_assert_nonnull(realm_send_token(realm, CANCEL, first));
    g_assert_nonnull(realm_get_token(realm, ""));
    realm_become(realm, "bob");
    g_assert_nonnull(realm_get_token(realm, ""));
    g_assert_null(realm_get_token(realm, ""));
    assert_contains(realm->site->error->message, "3 delegation tokens are out already");
}

TEST(issuer, an_answer_means_that_it_is_stored_and_damage_costs_only_that_token)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Site *site = realm->site;
    const Pb__Token *tokens[4];
    for (int i = 0; i < 4; i++) {
        tokens[i] = realm_get_token(realm, "alice");
        g_assert_true(
            journal_has_stored(site->rm->journal, journal_newest_batch(site->rm->journal)));
    }
    g_assert_nonnull(realm_send_token(realm, CANCEL, tokens[3]));
    site_stop(site);
    query_store(realm, "UPDATE tokens SET record = x'ff' WHERE number = 2");
    site_start(site, NULL);
    for (int i = 0; i < 4; i++) {
        g_assert_cmpint(logs_in(realm, tokens[i]), ==, i % 2 == 0);
    }
    DelegationClaims next = claims_of(realm, realm_get_token(realm, ""));
    g_assert_cmpint(next.number, ==, 5);
    g_assert_cmpint(next.key_id, ==, 2);

    site_stop(site);
    query_store(realm, "UPDATE token_keys SET record = x'01' WHERE number = 1");
    site_start(site, NULL);
    g_assert_false(logs_in(realm, tokens[0]));
}

TEST(issuer, an_open_cluster_issues_them_to_whoever_asks)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    Pb__NewTokenRequest *request = proto_new(site->arena, new_token_request);
    request->renewer = "yarn/host@ANY.TEST";
    const Pb__NewTokenReply *reply = site_call(site, PORT_CLIENT, "getDelegationToken", request);
    g_assert_nonnull(site_call_by(site, PORT_CLIENT, &RPC_CLIENT_PROTOCOL, reply->token,
                                  "getClusterMetrics", NULL));
    const Pb__AppSpec *spec = site_new_spec(site);
    g_assert_true(site_submit(site, spec));
    g_assert_null(site_report(site, spec->app)->client_token);
}

TEST(client_tokens, viewers_get_one_that_the_masters_key_verifies_across_a_restart)
{
    g_autoptr(Realm) realm = realm_new(NULL);
    Site *site = realm->site;
    site_configure(site, "capacity-scheduler.xml",
                   PAIRS(CAPACITY_PREFIX "root.queues", "default",
                         CAPACITY_PREFIX "root.default.capacity", "100",
                         CAPACITY_PREFIX "root.acl_administer_queue", " "));
    const Pb__AppSpec *spec = site_new_spec(site);
    realm_submit(realm, spec);
    const Pb__AppReport *report = site_report(site, spec->app);
    const Pb__Token *token = report->client_token;
    g_assert_cmpstr(token->kind, ==, "YARN_CLIENT_TOKEN");
    const Pb__ClientTokenId *id =
        proto_decode(realm->arena, client_token_id, token->identifier, NULL);
    g_assert_cmpstr(id->client, ==, "alice");
    g_assert_cmpint(id->attempt->number, ==, 1);

    realm_restart(realm);
    const Pb__RegisterMasterReply *reply =
        site_call_as_master(site, report->master_token, "registerApplicationMaster", NULL);
    HmacKey key;
    Password password;
    hmac_set_key(&key, reply->client_key);
    hmac_sign(&key, token->identifier, password.bytes);
    g_assert_cmpmem(token->password.data, token->password.len, password.bytes,
                    sizeof password.bytes);

    realm_become(realm, "bob");
    g_assert_null(site_report(site, spec->app)->client_token);
    realm_become(realm, "alice");
    realm_kill(realm, spec);
    g_assert_null(site_report(site, spec->app)->client_token);
}
