#include "rpc/orphans.h"

#include "core/hash.h"
#include "os/crowd.h"

/* Small calls are limited for each party, so that no one can have those of the others refused. */
enum {
    MAX_BYTES = 64 * 1024 * 1024,
    LARGE_CALL_BYTES = 256 * 1024,
    MAX_SHARE_BYTES = MAX_BYTES / 2,
};

struct Orphans {
    size_t bytes;
    GHashTable *shares; /* by party_of(), with no call as more than a large one; none is 0 */
};

Orphans *orphans_new(void)
{
    Orphans *orphans = g_new(Orphans, 1);
    *orphans = (Orphans){.shares = string_table_new(g_free, NULL)};
    return orphans;
}

void orphans_free(Orphans *orphans)
{
    g_hash_table_unref(orphans->shares);
    g_free(orphans);
}

static char *party_of(const RpcCaller *caller)
{
    const char *user = caller->real_user != NULL ? caller->real_user : caller->user;
    return party_name(caller->login != RPC_LOGIN_SIMPLE ? user : NULL, &caller->address);
}

static size_t share_of(const Orphans *orphans, const char *party)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(orphans->shares, party));
}

static void set_share(Orphans *orphans, const char *party, size_t bytes)
{
    if (bytes > 0) {
        g_hash_table_insert(orphans->shares, g_strdup(party), GSIZE_TO_POINTER(bytes));
    } else {
        g_hash_table_remove(orphans->shares, party);
    }
}

void orphans_add(Orphans *orphans, const RpcCaller *caller, size_t bytes)
{
    g_autofree char *party = party_of(caller);
    orphans->bytes += bytes;
    set_share(orphans, party, share_of(orphans, party) + MIN(bytes, LARGE_CALL_BYTES));
}

void orphans_remove(Orphans *orphans, const RpcCaller *caller, size_t bytes)
{
    g_autofree char *party = party_of(caller);
    orphans->bytes -= bytes;
    set_share(orphans, party, share_of(orphans, party) - MIN(bytes, LARGE_CALL_BYTES));
}

bool orphans_check_room(const Orphans *orphans, const RpcCaller *caller, size_t bytes,
                        GError **error)
{
    if (orphans->bytes < MAX_SHARE_BYTES) {
        return true;
    }
    if (orphans->bytes >= MAX_BYTES && bytes >= LARGE_CALL_BYTES) {
        return fail(
            error, ERROR_UNREACHABLE,
            "the call is large, and those of closed connections still hold too much memory");
    }
    g_autofree char *party = party_of(caller);
    return share_of(orphans, party) < MAX_SHARE_BYTES ||
           fail(error, ERROR_UNREACHABLE,
                "the calls of closed connections of %s still hold too much memory", party);
}
