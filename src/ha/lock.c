#include "ha/lock.h"

#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/ha.pb-c.h"
#include "zk/caller.h"

#include <string.h>

enum {
    ANY_VERSION = -1,
    MAX_TRIES = 3, /* in one call, at a lock that comes and goes */
};

struct ElectionLock {
    Arena *arena;
    const ZkSettings *settings;
    const struct ACL_vector *acl;
    const char *parent;
    const char *path;
    const char *breadcrumb;
    Blob candidate;
    LockChangedFunc on_change;
    void *data;

    ZkCaller *caller;
    zhandle_t *session;  /* may be NULL */
    int64_t answered_us; /* when it was opened, or last got through */
    int64_t term;        /* as last seen */
    int64_t rival_term;  /* the last that was logged */
};

ElectionLock *lock_new(const Conf *conf, size_t self, const ZkSettings *settings,
                       LockChangedFunc on_change, void *data)
{
    Arena *arena = arena_new();
    Pb__Candidate *candidate = proto_new(arena, candidate);
    candidate->cluster = conf_text(conf, SETTING_RM_CLUSTER_ID);
    candidate->id = conf_rm_id(conf, self);
    const char *parent =
        arena_printf(arena, "%s/%s", conf_text(conf, SETTING_HA_ELECTION_PATH), candidate->cluster);
    ElectionLock *lock = arena_array(arena, ElectionLock, 1);
    *lock = (ElectionLock){
        .arena = arena,
        .settings = settings,
        .acl = zk_acl_vector(arena, settings->acl),
        .parent = parent,
        .path = arena_printf(arena, "%s/ActiveStandbyElectorLock", parent),
        .breadcrumb = arena_printf(arena, "%s/ActiveBreadCrumb", parent),
        .candidate = proto_encode(arena, candidate),
        .on_change = on_change,
        .data = data,
        .caller = zk_caller_new(),
    };
    return lock;
}

void lock_free(ElectionLock *lock)
{
    lock_release(lock);
    zk_caller_free(lock->caller);
    arena_free(lock->arena);
}

/* ---- The session ---- */

static void on_event(zhandle_t *session G_GNUC_UNUSED, int type G_GNUC_UNUSED, int state,
                     const char *path G_GNUC_UNUSED, void *data)
{
    const ElectionLock *lock = data;
    lock->on_change(state == ZOO_CONNECTED_STATE, lock->data);
}

static void ignore_result(int result G_GNUC_UNUSED, const void *data G_GNUC_UNUSED)
{
}

void lock_release(ElectionLock *lock)
{
    if (lock->term != 0 && zoo_state(lock->session) == ZOO_CONNECTED_STATE) {
        /* Nothing waits for the answer, and the close follows it in order. */
        zoo_adelete(lock->session, lock->breadcrumb, ANY_VERSION, ignore_result, NULL);
    }
    lock->term = 0;
    g_clear_pointer(&lock->session, zookeeper_close);
}

static bool is_session_over(const ElectionLock *lock)
{
    int64_t silent_ms = (clock_monotonic_us() - lock->answered_us) / 1000;
    return is_unrecoverable(lock->session) != ZOK ||
           (zoo_state(lock->session) != ZOO_CONNECTED_STATE &&
            silent_ms > zoo_recv_timeout(lock->session));
}

static bool open_session(ElectionLock *lock, GError **error)
{
    if (lock->session != NULL && is_session_over(lock)) {
        lock_release(lock);
    }
    if (lock->session == NULL) {
        lock->session = zk_session_open(lock->settings, on_event, lock, error);
        lock->answered_us = clock_monotonic_us();
    }
    return lock->session != NULL;
}

/* ---- The znodes ---- */

static int create(const ElectionLock *lock, const char *path, Blob data, int mode)
{
    return zk_create(lock->caller, lock->session, path, data, lock->acl, mode);
}

/* As in Hadoop, one that exists is given the configured access. */
static bool make_folder(const ElectionLock *lock, const char *path, GError **error)
{
    int result = zk_set_acl(lock->caller, lock->session, path, lock->acl);
    if (result == ZNONODE) {
        result = create(lock, path, blob_of("", 0), ZOO_PERSISTENT);
    } else if (result == ZNOAUTH) {
        return true; /* it is another's, and may still let this one create */
    }
    return result == ZOK || result == ZNODEEXISTS || zk_fail(error, result, "create", path);
}

static bool make_parents(const ElectionLock *lock, GError **error)
{
    for (const char *end = lock->parent; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        g_autofree char *path = g_strndup(lock->parent, (size_t)(end - lock->parent));
        if (!make_folder(lock, path, error)) {
            return false;
        }
    }
    return true;
}

static bool try_to_take(const ElectionLock *lock, GError **error)
{
    if (!make_parents(lock, error)) {
        return false;
    }
    int result = create(lock, lock->path, lock->candidate, ZOO_EPHEMERAL);
    return result == ZOK || result == ZNODEEXISTS || zk_fail(error, result, "create", lock->path);
}

/* In one step, or a third candidate could slip in between. */
static bool take_by_force(const ElectionLock *lock, GError **error)
{
    int result = zk_replace(lock->caller, lock->session, lock->path, lock->candidate, lock->acl,
                            ZOO_EPHEMERAL);
    return result == ZOK || result == ZNONODE || zk_fail(error, result, "replace", lock->path);
}

/* It also proves the session: a server that is cut off from its leader answers only reads. */
static bool leave_breadcrumb(const ElectionLock *lock, GError **error)
{
    int result = zk_set(lock->caller, lock->session, lock->breadcrumb, lock->candidate);
    if (result == ZNONODE) {
        result = create(lock, lock->breadcrumb, lock->candidate, ZOO_PERSISTENT);
    }
    return result == ZOK || zk_fail(error, result, "write", lock->breadcrumb);
}

static void note_rival(ElectionLock *lock, const struct Stat *status, Blob data)
{
    if (status->czxid != lock->rival_term) {
        g_autoptr(Arena) arena = arena_new();
        const Pb__Candidate *rival = proto_decode(arena, candidate, data, NULL);
        log_info("the election's lock is held by %.200s",
                 rival != NULL && rival->id != NULL ? rival->id : "an unknown program");
    }
    lock->rival_term = status->czxid;
    lock->term = 0;
}

static bool note_win(ElectionLock *lock, const struct Stat *status, GError **error)
{
    if (status->czxid != lock->term && !leave_breadcrumb(lock, error)) {
        return false;
    }
    lock->term = status->czxid;
    return true;
}

/*
 * It ends on a read, which watches the lock, and tells the outcome of a write that got no answer.
 */
static bool settle(ElectionLock *lock, bool by_force, GError **error)
{
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        Blob data;
        struct Stat status;
        int result = zk_get(lock->caller, lock->session, lock->path, &data, &status);
        if (result != ZOK && result != ZNONODE) {
            return zk_fail(error, result, "read", lock->path);
        }
        if (result == ZOK && status.ephemeralOwner == zoo_client_id(lock->session)->client_id) {
            return note_win(lock, &status, error);
        }
        if (result == ZOK && !by_force) {
            note_rival(lock, &status, data);
            return true;
        }
        if (result == ZOK ? !take_by_force(lock, error) : !try_to_take(lock, error)) {
            return false;
        }
    }
    return fail(error, ERROR_UNREACHABLE, "ZooKeeper: %s keeps changing hands", lock->path);
}

bool lock_contend(ElectionLock *lock, bool by_force, LockState *state, GError **error)
{
    if (!open_session(lock, error) || (lock->term != 0 && !leave_breadcrumb(lock, error)) ||
        !settle(lock, by_force, error)) {
        return false;
    }
    lock->answered_us = clock_monotonic_us();
    *state = (LockState){lock->term, zoo_recv_timeout(lock->session)};
    return true;
}
