/* A client's failures, and what its callbacks may do. */
#include "rig.h"
#include "test.h"

#include <poll.h>
#include <unistd.h>

typedef struct {
    Outcome outcome;
    RpcClient *client;
    Outcome *other;
} Reaction;

static void free_client(const void *reply, const GError *error, void *data)
{
    Reaction *reaction = data;
    rpc_client_free(reaction->client);
    outcome_record(reply, error, &reaction->outcome);
}

static void forget_other(const void *reply, const GError *error, void *data)
{
    Reaction *reaction = data;
    rpc_client_forget(reaction->client, reaction->other);
    outcome_record(reply, error, &reaction->outcome);
}

static void serve_and_call_again(const void *reply, const GError *error, void *data)
{
    Reaction *reaction = data;
    rig_serve(reaction->outcome.rig, (RpcServerOptions){0});
    start_echo(reaction->client, "again", outcome_record, reaction->other);
    outcome_record(reply, error, &reaction->outcome);
}

static void stop_server(Rig *rig)
{
    g_clear_pointer(&rig->server, rpc_server_free);
}

/* Makes two calls, which the server answers or else drops. The first one's callback is `react`. */
static void assert_second_call_is_silenced(RpcReplyFunc react, bool server_drops_them)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    Outcome second = {.rig = rig};
    Reaction first = {{.rig = rig}, rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL), &second};
    start_echo(first.client, server_drops_them ? "later" : "now", react, &first);
    start_echo(first.client, server_drops_them ? "later" : "now", outcome_record, &second);
    if (server_drops_them) {
        rig_await_deferred(rig, 2);
        stop_server(rig);
        rig_serve(rig, (RpcServerOptions){0});
    }
    outcome_await(&first.outcome);
    rig_assert_serves(rig);
    g_assert_false(second.done);
    if (react != free_client) {
        rpc_client_free(first.client);
    }
}

TEST(client, a_callback_may_free_it)
{
    assert_second_call_is_silenced(free_client, false);
    assert_second_call_is_silenced(free_client, true);
}

TEST(client, a_callback_may_forget_another_call)
{
    assert_second_call_is_silenced(forget_other, false);
    assert_second_call_is_silenced(forget_other, true);
}

TEST(client, a_call_from_the_callback_of_a_failure_connects_anew)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    Outcome retry = {.rig = rig};
    Reaction first = {{.rig = rig}, client, &retry};
    stop_server(rig);
    start_echo(client, "first", serve_and_call_again, &first);
    outcome_await(&retry);
    outcome_assert_error(first.outcome, ERROR_UNREACHABLE, host_port_text(&rig->address).text);
    g_assert_cmpstr(outcome_echoed(retry), ==, "again");
}

TEST(client, a_call_times_out)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    RpcClientOptions options = {rig->address, &RPC_CLIENT_PROTOCOL, "alice", .timeout_ms = 5};
    g_autoptr(RpcClient) client = rpc_client_new(rig->loop, rig->resolver, &options);
    outcome_assert_error(rig_echo(rig, client, "later"), ERROR_UNREACHABLE,
                         "no answer to getQueueInfo within 5 ms");
}

TEST(client, it_resolves_a_name_and_may_be_freed_meanwhile)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_strlcpy(rig->address.host, "localhost", sizeof rig->address.host);
    Outcome never = {.rig = rig};
    RpcClient *client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    start_echo(client, "never", outcome_record, &never);
    rpc_client_free(client);
    rig_assert_serves(rig);
    g_assert_false(never.done);
}

/* What a call comes to when the server sends `bytes`, whatever it was asked. */
static Outcome answered_with(Rig *rig, const char *bytes, size_t size)
{
    rig->address.port = 0;
    int listener = net_listen(&rig->address, NULL);
    g_autoptr(RpcClient) client = rig_client(rig, &RPC_CLIENT_PROTOCOL, "alice", NULL);
    Outcome outcome = {.rig = rig};
    start_echo(client, "name", outcome_record, &outcome);
    loop_step(rig->loop); /* in which it connects */
    g_assert_cmpint(poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1), ==, 1);
    int fd = net_accept(listener, &(SocketAddress){0});
    g_assert_cmpint(write(fd, bytes, size), ==, size);
    outcome_await(&outcome);
    close(fd);
    close(listener);
    return outcome;
}

TEST(client, junk_from_a_server_fails_the_call)
{
    g_autoptr(Rig) rig = rig_new();
    outcome_assert_error(answered_with(rig, "HTTP/1.1 400", 12), ERROR_LIMIT, "Hadoop IPC");
    outcome_assert_error(answered_with(rig, "\0\0\0\1\0", 5), ERROR_INVALID, "call_id: is missing");
    outcome_assert_error(answered_with(rig, "\0\0\0\5\4\x08\7\x10\0", 9), ERROR_INVALID,
                         "not made");
    outcome_assert_error(answered_with(rig, "\0\0\0\5\4\x08\0\x10\0", 9), ERROR_INVALID,
                         "cut short");
}
