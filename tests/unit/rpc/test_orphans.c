/* Who is refused when the calls of closed connections hold too much. */
#include "rpc/orphans.h"
#include "test.h"

enum {
    SMALL = 4 * 1024,
    LARGE = 1024 * 1024,
    LIMIT = 32 * LARGE,
};

static RpcCaller caller_at(const char *host, const char *user, RpcLogin login)
{
    RpcCaller caller = {.user = user, .login = login};
    HostPort address = {0};
    g_strlcpy(address.host, host, sizeof address.host);
    g_assert_true(socket_address_from_numeric(&address, &caller.address));
    return caller;
}

TEST(orphans, small_calls_are_refused_only_to_who_left_them)
{
    const struct {
        RpcCaller leaver, same, other;
    } cases[] = {
        {caller_at("127.0.0.2", "eve", RPC_LOGIN_SIMPLE),
         caller_at("127.0.0.2", "bob", RPC_LOGIN_SIMPLE),
         caller_at("127.0.0.3", "eve", RPC_LOGIN_SIMPLE)},
        {caller_at("127.0.0.2", "eve", RPC_LOGIN_KERBEROS),
         caller_at("127.0.0.3", "eve", RPC_LOGIN_TOKEN),
         caller_at("127.0.0.2", "bob", RPC_LOGIN_KERBEROS)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Orphans *orphans = orphans_new();
        for (int held = 0; held < LIMIT; held += SMALL) {
            g_assert_true(orphans_check_room(orphans, &cases[i].leaver, LARGE, NULL));
            orphans_add(orphans, &cases[i].leaver, SMALL);
        }
        g_assert_false(orphans_check_room(orphans, &cases[i].same, SMALL, NULL));
        g_assert_true(orphans_check_room(orphans, &cases[i].other, LARGE, NULL));
        orphans_remove(orphans, &cases[i].leaver, SMALL);
        g_assert_true(orphans_check_room(orphans, &cases[i].same, LARGE, NULL));
        orphans_free(orphans);
    }
}

TEST(orphans, calls_that_hold_more_than_they_took_are_limited_too)
{
    RpcCaller caller = caller_at("127.0.0.2", "nm", RPC_LOGIN_KERBEROS);
    Orphans *orphans = orphans_new();
    for (int i = 0; i < 1000; i++) {
        orphans_add(orphans, &caller, LARGE);
    }
    g_assert_false(orphans_check_room(orphans, &caller, SMALL, NULL));
    orphans_free(orphans);
}
