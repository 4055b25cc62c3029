/* Who a server takes its caller to be. */
#include "proto/client.pb-c.h"
#include "raw_peer.h"
#include "test.h"

static const AttemptId ATTEMPT = {{1700000000000, 7}, 2};

static Outcome log_in(Rig *rig, const char *user, const Pb__Token *token)
{
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, user, token);
    return rig_echo(rig, client, "who am I");
}

static const char *user_in(Outcome outcome)
{
    g_assert_cmpstr(outcome.message, ==, NULL);
    return ((const Pb__QueueReply *)outcome.reply)->queue->path;
}

static bool admit_second_attempts(const LoginClaims *claims, void *data G_GNUC_UNUSED,
                                  GError **error)
{
    return claims->attempt.number == 2 || fail(error, ERROR_BAD_TOKEN, "that attempt has ended");
}

static Rig *rig_taking(LoginTokenKind kind)
{
    Rig *rig = rig_new();
    rig_serve(rig, (RpcServerOptions){
                       .token_keys = rig->keys,
                       .token_kind = kind,
                       .admit_token = admit_second_attempts,
                   });
    return rig;
}

TEST(logins, a_name_is_shortened_and_must_be_plain_text)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autofree char *long_name = g_strnfill(256, 'a');
    g_assert_cmpstr(user_in(log_in(rig, "zoë/host@REALM", NULL)), ==, "zoë");
    const char *bad_names[] = {NULL, "", "/etc", "two\nlines", "\xff", long_name};
    for (size_t i = 0; i < G_N_ELEMENTS(bad_names); i++) {
        outcome_assert_error(log_in(rig, bad_names[i], NULL), ERROR_DENIED, "a user's name must");
    }
}

TEST(logins, a_port_without_tokens_has_a_token_holder_name_itself)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    const Pb__Token *token = master_token_new(rig->arena, rig->keys, ATTEMPT);
    g_assert_cmpstr(user_in(log_in(rig, "alice", token)), ==, "alice");
}

TEST(logins, a_master_is_its_attempt)
{
    g_autoptr(Rig) rig = rig_taking(LOGIN_TOKEN_MASTER);
    Outcome outcome = log_in(rig, "root", master_token_new(rig->arena, rig->keys, ATTEMPT));
    g_assert_cmpstr(user_in(outcome), ==, "appattempt_1700000000000_0007_000002");
    g_assert_true(attempt_id_equal(&rig->last_token.attempt, &ATTEMPT));
    g_assert_cmpint(rig->last_token.key_id, ==, key_ring_newest_id(rig->keys));
}

TEST(logins, a_node_token_names_the_user_and_the_node)
{
    g_autoptr(Rig) rig = rig_taking(LOGIN_TOKEN_NODE);
    const Pb__Token *token = node_token_new(rig->arena, rig->keys, ATTEMPT, "n1", 45454, "alice");
    g_assert_cmpstr(user_in(log_in(rig, NULL, token)), ==, "alice");
    g_assert_cmpstr(rig->last_token.user, ==, "alice");
    g_assert_cmpstr(rig->last_token.node, ==, "n1:45454");
}

TEST(logins, forged_and_unwelcome_tokens_reach_no_handler)
{
    g_autoptr(Rig) rig = rig_taking(LOGIN_TOKEN_MASTER);
    Pb__Token *ended = master_token_new(rig->arena, rig->keys, (AttemptId){ATTEMPT.app, 1});
    outcome_assert_error(log_in(rig, NULL, ended), ERROR_BAD_TOKEN, "that attempt has ended");

    Pb__Token *forged = master_token_new(rig->arena, rig->keys, ATTEMPT);
    forged->password = ended->password;
    outcome_assert_error(log_in(rig, NULL, forged), ERROR_BAD_TOKEN, "password is wrong");
    forged->identifier = blob_of("junk", 4);
    outcome_assert_error(log_in(rig, NULL, forged), ERROR_BAD_TOKEN, "malformed");

    outcome_assert_error(log_in(rig, "root", NULL), ERROR_DENIED, "takes only tokens");
    g_assert_cmpint(rig->handled, ==, 0);
}

TEST(logins, a_token_lasts_one_roll_and_a_client_takes_its_successor)
{
    g_autoptr(Rig) rig = rig_taking(LOGIN_TOKEN_MASTER);
    const Pb__Token *old = master_token_new(rig->arena, rig->keys, ATTEMPT);
    key_ring_announce(rig->keys);
    key_ring_activate(rig->keys);
    g_assert_nonnull(log_in(rig, NULL, old).reply);

    key_ring_announce(rig->keys);
    key_ring_activate(rig->keys);
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, NULL, old);
    outcome_assert_error(rig_echo(rig, client, "old"), ERROR_BAD_TOKEN, "too old");
    rpc_client_set_token(client, master_token_new(rig->arena, rig->keys, ATTEMPT));
    g_assert_cmpstr(outcome_echoed(rig_echo(rig, client, "new")), ==, "new");
}

TEST(logins, sasl_cannot_be_skipped)
{
    g_autoptr(Rig) rig = rig_taking(LOGIN_TOKEN_MASTER);
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    ((IpcPreamble *)channel_output(&peer->channel)->data)->login = IPC_LOGIN_SASL;
    raw_peer_call(peer, 1, "getQueueInfo", (Blob){0});
    raw_peer_assert_refused(peer, "before the login was complete");
    g_assert_cmpint(rig->handled, ==, 0);
}
