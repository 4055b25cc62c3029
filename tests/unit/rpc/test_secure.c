/* Logins by Kerberos and by token at each level of protection, in both roles, with a real KDC. */
#include "kdc.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "raw_peer.h"
#include "rpc/proxy_users.h"
#include "scratch.h"
#include "test.h"

#include <sys/mman.h>
#include <unistd.h>

#define RM "rm/localhost"
#define REALM "@WEFT.TEST"
#define ALL_LEVELS "authentication,integrity,privacy"

static const AttemptId ATTEMPT = {{1700000000000, 7}, 2};
static const char *const LEVELS[] = {"authentication", "integrity", "privacy"};

/* With a NULL principal it has no login. */
static RpcSecurity *security_with(const char *principal, const char *setting, const char *value)
{
    kdc_start();
    const char *pairs[] = {"hadoop.security.authentication", "kerberos", setting, value, NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_COMMAND, NULL);
    g_autoptr(KerberosLogin) login = principal != NULL ? kdc_login(principal) : NULL;
    g_autoptr(GError) error = NULL;
    RpcSecurity *security = rpc_security_new(conf, login, &error);
    g_assert_no_error(error);
    return security;
}

static RpcSecurity *security_of(const char *principal, const char *levels)
{
    return security_with(principal, "hadoop.rpc.protection", levels);
}

static RpcClient *connect_with(Rig *rig, RpcClientOptions options)
{
    options.address = rig->address;
    options.protocol = &RPC_CLIENT_PROTOCOL;
    options.server_principal = options.server_principal != NULL ? options.server_principal : RM;
    return rpc_client_new(rig->loop, rig->resolver, &options);
}

static Outcome log_in(Rig *rig, RpcClientOptions options)
{
    g_autoptr(RpcClient) client = connect_with(rig, options);
    return rig_echo(rig, client, "who am I");
}

static void assert_caller(Outcome outcome, const char *user, RpcLogin way)
{
    g_assert_cmpstr(outcome.message, ==, NULL);
    g_assert_cmpstr(outcome.rig->last_caller.user, ==, user);
    g_assert_cmpint(outcome.rig->last_caller.login, ==, way);
}

/* Sends the log to a file, and returns the descriptor that it had. */
static int trap_log(void)
{
    int real = dup(STDERR_FILENO);
    int file = memfd_create("log", 0);
    dup2(file, STDERR_FILENO);
    close(file);
    log_set_level(LOG_LEVEL_WARN);
    return real;
}

static void assert_refusal_logged(int real, const char *cause)
{
    char text[2048] = "";
    ssize_t size = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    dup2(real, STDERR_FILENO);
    close(real);
    log_set_level(LOG_LEVEL_ERROR);
    assert_contains(text, "from 127.0.0.1:");
    assert_contains(text, cause);
    g_assert_true(strchr(text, '\n') == text + size - 1);
}

static void assert_refused(Rig *rig, RpcClientOptions options, ErrorCode code, const char *cause)
{
    int handled = rig->handled;
    int real = trap_log();
    Outcome outcome = log_in(rig, options);
    assert_refusal_logged(real, cause);
    outcome_assert_error(outcome, code, cause);
    g_assert_cmpint(rig->handled, ==, handled);
}

/* Several at once, and both a request and a reply that take many wrapped frames. */
static void assert_carries_calls(Rig *rig, RpcClient *client)
{
    g_autofree char *long_name = g_strnfill(200 * 1000, 'n');
    Outcome first = {.rig = rig};
    start_echo(client, "first", outcome_record, &first);
    g_assert_true(g_str_equal(outcome_echoed(rig_echo(rig, client, long_name)), long_name));
    g_assert_cmpstr(outcome_echoed(first), ==, "first");
    outcome_assert_error(rig_echo(rig, client, "fail"), ERROR_NO_SUCH_APP, "as you wish");
}

TEST(secure, kerberos_and_tokens_work_at_each_level)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LEVELS); i++) {
        g_autoptr(RpcSecurity) server = security_of(RM, LEVELS[i]);
        g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
        g_autoptr(Rig) rig = rig_new();
        rig_serve(rig, (RpcServerOptions){.security = server});
        g_autoptr(RpcClient) client =
            connect_with(rig, (RpcClientOptions){.security = alice, .user = "root"});
        assert_carries_calls(rig, client);
        g_assert_cmpstr(rig->last_caller.user, ==, "alice");
        g_assert_cmpstr(rig->last_caller.principal, ==, "alice" REALM);
        g_assert_cmpint(rig->last_caller.login, ==, RPC_LOGIN_KERBEROS);

        rpc_server_free(rig->server);
        rig_serve(rig, (RpcServerOptions){.security = server, .token_keys = rig->keys});
        const Pb__Token *token = master_token_new(rig->arena, rig->keys, ATTEMPT);
        g_autoptr(RpcClient) holder =
            connect_with(rig, (RpcClientOptions){.security = alice, .token = token});
        assert_carries_calls(rig, holder);
        g_assert_cmpint(rig->last_caller.login, ==, RPC_LOGIN_TOKEN);
        outcome_assert_error(log_in(rig, (RpcClientOptions){.security = alice}), ERROR_DENIED,
                             "takes only tokens");
    }
}

static bool find_delegation(Arena *arena G_GNUC_UNUSED, Blob identifier, RpcDelegation *found,
                            void *data G_GNUC_UNUSED, GError **error)
{
    *found = (RpcDelegation){"bob" REALM, "oozie/host" REALM, blob_of("secret", 6)};
    return identifier.len == 1 || fail(error, ERROR_BAD_TOKEN, "that token has expired");
}

static Pb__Token *delegation_token(Rig *rig)
{
    Pb__Token *token = proto_new(rig->arena, token);
    token->identifier = blob_of("1", 1);
    token->password = blob_of("secret", 6);
    return token;
}

TEST(secure, no_side_goes_below_its_level)
{
    g_autoptr(RpcSecurity) server = security_of(RM, "integrity");
    g_autoptr(RpcSecurity) alice = security_of("alice", "privacy,authentication");
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server, .find_delegation = find_delegation});
    const Pb__Token *tokens[] = {NULL, delegation_token(rig)};
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++) {
        outcome_assert_error(log_in(rig, (RpcClientOptions){.security = alice, .token = tokens[i]}),
                             ERROR_DENIED, "authentication or privacy, and the peer integrity");
    }
    assert_refused(rig, (RpcClientOptions){.user = "root"}, ERROR_DENIED,
                   "SIMPLE authentication is not enabled");
}

TEST(secure, a_delegation_token_comes_before_a_ticket)
{
    g_autoptr(RpcSecurity) server = security_of(RM, "privacy");
    g_autoptr(RpcSecurity) alice = security_of("alice", "privacy");
    g_autoptr(RpcSecurity) ticketless = security_of(NULL, "privacy");
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server, .find_delegation = find_delegation});
    Pb__Token *token = delegation_token(rig);
    RpcClientOptions options = {.security = alice, .token = token};
    assert_caller(log_in(rig, options), "bob", RPC_LOGIN_TOKEN);
    g_assert_cmpstr(rig->last_caller.real_user, ==, "oozie");
    assert_caller(log_in(rig, (RpcClientOptions){.security = alice}), "alice", RPC_LOGIN_KERBEROS);
    outcome_assert_error(log_in(rig, (RpcClientOptions){.security = ticketless}), ERROR_DENIED,
                         "neither a ticket nor a token");
    token->password.len--;
    assert_refused(rig, options, ERROR_BAD_TOKEN, "password is wrong");
    token->identifier = blob_of("22", 2);
    assert_refused(rig, options, ERROR_BAD_TOKEN, "has expired");
}

TEST(secure, a_client_falls_back_to_its_name_only_if_allowed)
{
    g_autoptr(RpcSecurity) strict = security_of("alice", "privacy");
    g_autoptr(RpcSecurity) lax =
        security_with("alice", "ipc.client.fallback-to-simple-auth-allowed", "true");
    for (int takes_tokens = 0; takes_tokens <= 1; takes_tokens++) {
        g_autoptr(Rig) rig = rig_new();
        rig_serve(rig,
                  (RpcServerOptions){.find_delegation = takes_tokens ? find_delegation : NULL});
        outcome_assert_error(log_in(rig, (RpcClientOptions){.security = strict}), ERROR_DENIED,
                             "fallback-to-simple-auth-allowed");
        g_assert_cmpint(rig->handled, ==, 0);
        assert_caller(log_in(rig, (RpcClientOptions){.security = lax}), "alice", RPC_LOGIN_SIMPLE);
    }
}

TEST(secure, the_server_must_be_the_one_that_is_configured)
{
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    g_strlcpy(rig->address.host, "127.0.0.2", sizeof rig->address.host);
    rig_serve(rig, (RpcServerOptions){.security = server});
    RpcClientOptions options = {.security = alice, .server_principal = "nn/localhost"};
    outcome_assert_error(log_in(rig, options), ERROR_DENIED, "should be nn/localhost");
    options.server_principal = "rm/_HOST" REALM;
    outcome_assert_error(log_in(rig, options), ERROR_DENIED,
                         "localhost is not a name of 127.0.0.2");
    options.server_pattern = "rm/*" REALM;
    assert_caller(log_in(rig, options), "alice", RPC_LOGIN_KERBEROS);

    rpc_server_free(rig->server);
    rig->address = (HostPort){.host = "127.0.0.1"};
    rig_serve(rig, (RpcServerOptions){.security = server});
    options.server_pattern = NULL;
    assert_caller(log_in(rig, options), "alice", RPC_LOGIN_KERBEROS);
}

static const ProxyUsers *proxy_users_in(void *data)
{
    return data;
}

TEST(secure, a_proxy_is_judged_by_the_name_that_it_proved)
{
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
    g_autoptr(RpcSecurity) bob = security_of("bob", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    const char *const pairs[] = {"hadoop.proxyuser.alice.users", "*",
                                 "hadoop.proxyuser.alice.hosts", "*", NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
    g_autoptr(ProxyUsers) proxies = proxy_users_load(conf, ROLE_RESOURCEMANAGER);
    rig_serve(rig, (RpcServerOptions){
                       .security = server, .proxy_users = proxy_users_in, .admit_data = proxies});
    RpcClientOptions options = {.security = alice, .user = "carol", .real_user = "alice"};
    assert_caller(log_in(rig, options), "carol", RPC_LOGIN_KERBEROS);
    g_assert_cmpstr(rig->last_caller.real_principal, ==, "alice" REALM);
    options.security = bob;
    assert_refused(rig, options, ERROR_DENIED, "bob is not allowed to impersonate carol");
    options = (RpcClientOptions){.security = alice, .user = "eve@OTHER", .real_user = "alice"};
    assert_refused(rig, options, ERROR_DENIED, "eve@OTHER");
}

TEST(secure, a_principal_that_no_rule_admits_is_refused)
{
    g_autoptr(RpcSecurity) server =
        security_with(RM, "hadoop.security.auth_to_local", "RULE:[2:$1]");
    g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server});
    assert_refused(rig, (RpcClientOptions){.security = alice}, ERROR_DENIED, "alice" REALM);
}

TEST(secure, a_port_may_be_for_one_principal_on_its_own_host)
{
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(RpcSecurity) node = security_of("nm/localhost", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    RpcServerOptions options = {
        .security = server, .client_principal = "nm/_HOST", .checks_client_host = true};
    rig_serve(rig, options);
    assert_caller(log_in(rig, (RpcClientOptions){.security = node}), "nm", RPC_LOGIN_KERBEROS);
    assert_refused(rig, (RpcClientOptions){.security = server}, ERROR_DENIED,
                   "only for nm/_HOST" REALM);
}

TEST(secure, a_node_is_refused_away_from_the_host_in_its_principal)
{
    kdc_admin("addprinc -randkey nm/127.0.0.9\nktadd -k %s nm/127.0.0.9", kdc_keytab());
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(RpcSecurity) node = security_of("nm/127.0.0.9", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    RpcServerOptions options = {.security = server, .client_principal = "nm/_HOST"};
    rig_serve(rig, options);
    assert_caller(log_in(rig, (RpcClientOptions){.security = node}), "nm", RPC_LOGIN_KERBEROS);
    rpc_server_free(rig->server);
    options.checks_client_host = true;
    rig_serve(rig, options);
    assert_refused(rig, (RpcClientOptions){.security = node}, ERROR_DENIED,
                   "own host: 127.0.0.9 is not a name of 127.0.0.1");
}

static void try_foreigner(KerberosLogin *login)
{
    const char *rules = "RULE:[2:$1@$0](.*@" KDC_FOREIGN_REALM ")s/@.*/_guest/ DEFAULT";
    g_autoptr(RpcSecurity) strict = security_of(RM, "authentication");
    g_autoptr(RpcSecurity) welcoming = security_with(RM, "hadoop.security.auth_to_local", rules);
    const RpcSecurity foreigner = {.is_secure = true, .login = login};
    RpcClientOptions options = {.security = &foreigner, .server_principal = RM REALM};
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = strict});
    assert_refused(rig, options, ERROR_DENIED, "it is of a foreign realm");

    rpc_server_free(rig->server);
    rig_serve(rig, (RpcServerOptions){.security = welcoming});
    assert_caller(log_in(rig, options), "nm_guest", RPC_LOGIN_KERBEROS);

    rpc_server_free(rig->server);
    rig_serve(rig, (RpcServerOptions){.security = welcoming, .client_principal = "nm/_HOST"});
    assert_refused(rig, options, ERROR_DENIED, "the caller is nm/localhost@" KDC_FOREIGN_REALM);
}

TEST(secure, a_trusted_realm_needs_a_rule_and_its_nodes_are_not_ours)
{
    kdc_with_foreigner("nm/localhost", try_foreigner);
}

static RpcSecurity *with_new_keys(const char *keytab)
{
    kdc_admin("addprinc -randkey rekeyed/localhost\nktadd -k %s rekeyed/localhost", keytab);
    g_autoptr(Conf) conf = conf_from_pairs(
        (const char *[]){"hadoop.security.authentication", "kerberos", NULL}, ROLE_COMMAND, NULL);
    g_autoptr(KerberosLogin) login =
        kerberos_login_from_keytab("rekeyed/localhost", NULL, keytab, NULL);
    return rpc_security_new(conf, login, NULL);
}

TEST(secure, a_daemon_gets_a_new_ticket_once_the_server_has_new_keys)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(RpcSecurity) node = security_of("nm/localhost", ALL_LEVELS);
    RpcClientOptions options = {.security = node, .server_principal = "rekeyed/localhost"};
    g_autoptr(RpcSecurity) before = with_new_keys(scratch_path(scratch, "old"));
    g_autoptr(RpcSecurity) after = NULL;
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = before});
    assert_caller(log_in(rig, options), "nm", RPC_LOGIN_KERBEROS);

    rpc_server_free(rig->server);
    after = with_new_keys(scratch_path(scratch, "new"));
    rig_serve(rig, (RpcServerOptions){.security = after});
    outcome_assert_error(log_in(rig, options), ERROR_DENIED, "out of date");
    while (log_in(rig, options).message != NULL) {
        g_usleep(10 * 1000);
    }
}

/* ---- A peer that makes its own frames ---- */

static RawPeer *begin_raw(Rig *rig, const RpcSecurity *security, const Pb__Token *token)
{
    RawPeer *peer = raw_peer_new(rig);
    peer->login.security = security;
    peer->login.server_principal = RM;
    client_login_set_token(&peer->login, token);
    client_login_begin(&peer->login, channel_output(&peer->channel));
    return peer;
}

/* The client's answer to the server's next step, which is not sent. It lies in the rig's arena. */
static Blob next_step(RawPeer *peer)
{
    g_assert_cmpint(raw_peer_await_reply(peer)->status, ==, PB__IPC_REPLY__STATUS__SUCCESS);
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(GError) error = NULL;
    client_login_continue(&peer->login, peer->rig->arena, peer->body, out, &error);
    g_assert_no_error(error);
    return blob_copy(peer->rig->arena, blob_of(out->data, out->len));
}

static void send_blob(RawPeer *peer, Blob bytes)
{
    raw_peer_send(peer, bytes.data, bytes.len);
}

/* Gives the last step, which is the context, unsent. */
static Blob finish_raw(RawPeer *peer)
{
    Blob step = next_step(peer);
    while (!peer->login.is_complete) {
        send_blob(peer, step);
        step = next_step(peer);
    }
    return step;
}

static void assert_raw_refused(RawPeer *peer, const char *cause)
{
    int real = trap_log();
    raw_peer_await_hang_up(peer);
    assert_refusal_logged(real, cause);
    g_assert_cmpint(peer->rig->handled, ==, 0);
}

TEST(secure, a_ticket_is_refused_if_replayed_altered_or_for_another)
{
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(RpcSecurity) other = security_of("nn/localhost", ALL_LEVELS);
    g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server});
    g_autoptr(RawPeer) honest = begin_raw(rig, alice, NULL);
    Blob ticket = next_step(honest);
    send_blob(honest, ticket);
    next_step(honest);

    g_autoptr(RawPeer) replayer = begin_raw(rig, alice, NULL);
    Blob fresh = next_step(replayer);
    send_blob(replayer, ticket);
    assert_raw_refused(replayer, "replay");

    g_autoptr(RawPeer) forger = begin_raw(rig, alice, NULL);
    Blob forged = next_step(forger);
    forged.data[forged.len / 2] ^= 1;
    send_blob(forger, forged);
    assert_raw_refused(forger, "cannot decrypt ticket");

    rpc_server_free(rig->server);
    rig_serve(rig, (RpcServerOptions){.security = other});
    g_autoptr(RawPeer) stray = begin_raw(rig, alice, NULL);
    raw_peer_await_reply(stray);
    send_blob(stray, fresh);
    assert_raw_refused(stray, RM);
}

TEST(secure, a_crowd_of_logins_waits_and_none_is_turned_away)
{
    enum {
        CROWD = KERBEROS_MAX_WAITING_STEPS + 50
    };
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server});
    RawPeer *peers[CROWD];
    Blob tickets[CROWD];
    for (int i = 0; i < CROWD; i++) {
        peers[i] = begin_raw(rig, alice, NULL);
        tickets[i] = next_step(peers[i]);
    }
    for (int i = 0; i < CROWD; i++) {
        send_blob(peers[i], tickets[i]);
    }
    for (int i = 0; i < CROWD; i++) {
        if (i % 10 != 9) { /* who leaves without an answer must hold up nobody */
            g_assert_cmpuint(next_step(peers[i]).len, >, 0);
        }
        raw_peer_free(peers[i]);
    }
}

/* NULL if the ticket has expired even before the client could use it. */
static RawPeer *prepare_brief_ticket(Rig *rig, const RpcSecurity *security, GByteArray *step)
{
    g_autoptr(RawPeer) peer = begin_raw(rig, security, NULL);
    peer->login.server_principal = "brief/localhost";
    raw_peer_await_reply(peer);
    g_autoptr(GError) error = NULL;
    if (!client_login_continue(&peer->login, rig->arena, peer->body, step, &error)) {
        assert_contains(error->message, "expired");
        return NULL;
    }
    return g_steal_pointer(&peer);
}

TEST(secure, a_ticket_is_refused_once_it_has_expired)
{
    g_autoptr(RpcSecurity) alice = security_of("alice", ALL_LEVELS);
    kdc_admin("addprinc -randkey -maxlife 1s brief/localhost\nktadd -k %s brief/localhost",
              kdc_keytab());
    g_autoptr(RpcSecurity) server = security_of("brief/localhost", ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server});
    g_autoptr(GByteArray) step = g_byte_array_new();
    g_autoptr(RawPeer) peer = NULL;
    while (peer == NULL) {
        peer = prepare_brief_ticket(rig, alice, step);
    }
    for (time_t expired = time(NULL) + 2; time(NULL) < expired;) {
        g_usleep(20 * 1000);
    }
    /* Otherwise Kerberos allows for clocks that differ by five minutes. */
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "strict", "[libdefaults]\nclockskew = 0\n");
    const char *usual = arena_strdup(rig->arena, g_getenv("KRB5_CONFIG"));
    g_setenv("KRB5_CONFIG",
             arena_printf(rig->arena, "%s:%s", scratch_path(scratch, "strict"), usual), TRUE);
    raw_peer_send(peer, step->data, step->len);
    assert_raw_refused(peer, "expired");
    g_setenv("KRB5_CONFIG", usual, TRUE);
}

typedef enum {
    FAULT_BARE,
    FAULT_ALTERED,
    FAULT_REPLAYED,
    FAULT_HUGE,
    FAULT_COUNT,
} Fault;

static void commit_fault(RawPeer *peer, Fault fault)
{
    Blob context = finish_raw(peer);
    context.data[context.len - 10] ^= fault == FAULT_ALTERED;
    send_blob(peer, context);
    if (fault == FAULT_BARE) {
        raw_peer_call(peer, 1, "getQueueInfo", (Blob){0});
    } else if (fault == FAULT_REPLAYED) {
        send_blob(peer, context);
    } else if (fault == FAULT_HUGE) {
        raw_peer_send(peer, peer->login.way == RPC_LOGIN_TOKEN ? "\0\x80\0\1" : "\3\0\0\0",
                      IPC_LENGTH_SIZE);
    }
}

TEST(secure, after_a_protected_login_only_genuine_frames_count)
{
    static const char *const CAUSES[FAULT_COUNT] = {"lacks the protection", "message", "message",
                                                    "larger than the limit"};
    g_autoptr(RpcSecurity) server = security_of(RM, ALL_LEVELS);
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.security = server, .find_delegation = find_delegation});
    for (size_t level = 1; level < G_N_ELEMENTS(LEVELS); level++) {
        g_autoptr(RpcSecurity) alice = security_of("alice", LEVELS[level]);
        for (int i = 0; i < 2 * FAULT_COUNT; i++) {
            g_autoptr(RawPeer) peer = begin_raw(rig, alice, i % 2 ? delegation_token(rig) : NULL);
            commit_fault(peer, i / 2);
            assert_raw_refused(peer, CAUSES[i / 2]);
        }
    }
}

TEST(secure, a_token_cannot_act_for_another)
{
    g_autoptr(Rig) rig = rig_new();
    rig_serve(rig, (RpcServerOptions){.find_delegation = find_delegation});
    g_autoptr(RawPeer) peer = begin_raw(rig, NULL, delegation_token(rig));
    finish_raw(peer);
    Pb__IpcRequest header = client_login_header(&peer->login, IPC_ID_CONTEXT);
    Pb__IpcContext *context = proto_new(rig->arena, ipc_context);
    context->user = proto_new_as(rig->arena, &pb__ipc_context__user__descriptor);
    context->user->effective = "root";
    frame_put(channel_output(&peer->channel), (const void *[]){&header, context, NULL}, NULL);
    assert_raw_refused(peer, "that of bob, and cannot act for root");
}

TEST(secure, either_side_may_go_away_at_any_step_of_a_login)
{
    g_autoptr(RpcSecurity) server = security_of(RM, "privacy");
    g_autoptr(RpcSecurity) node = security_of("nm/localhost", "privacy");
    g_autoptr(Rig) rig = rig_new();
    RpcServerOptions options = {
        .security = server, .client_principal = "nm/_HOST", .checks_client_host = true};
    rig_serve(rig, options);
    Outcome outcome = {0};
    for (int steps = 1; !outcome.done; steps++) {
        outcome = (Outcome){.rig = rig};
        RpcClient *client =
            connect_with(rig, (RpcClientOptions){.security = node, .server_principal = "rm/_HOST"});
        start_echo(client, "hello", outcome_record, &outcome);
        for (int i = 0; i < steps && !outcome.done; i++) {
            loop_step(rig->loop);
        }
        rpc_client_free(client);
        rpc_server_free(rig->server);
        rig_serve(rig, options);
    }
    g_assert_cmpstr(outcome_echoed(outcome), ==, "hello");
}
