#include "zk/caller.h"

#include "os/mutex.h"

#include <string.h>

enum {
    ANY_VERSION = -1,
    POLL_US = 100 * 1000, /* how soon a failed login is noticed */
};

/* A call that is given up is still answered, when its session is closed: so all lies here. */
struct ZkCaller {
    GMutex mutex;
    GCond answered;
    bool is_answered;
    int result;
    struct Stat status;
    char data[ZK_CALLER_MAX_DATA_BYTES];
    size_t size;
    zoo_op_result_t results[2];
};

ZkCaller *zk_caller_new(void)
{
    ZkCaller *caller = g_new0(ZkCaller, 1);
    g_mutex_init(&caller->mutex);
    g_cond_init(&caller->answered);
    return caller;
}

void zk_caller_free(ZkCaller *caller)
{
    g_cond_clear(&caller->answered);
    g_mutex_clear(&caller->mutex);
    g_free(caller);
}

static void on_result(int result, const void *data)
{
    ZkCaller *caller = (ZkCaller *)data;
    LOCK_UNTIL_RETURN(&caller->mutex);
    caller->result = result;
    caller->is_answered = true;
    g_cond_signal(&caller->answered);
}

static void on_created(int result, G_GNUC_UNUSED const char *path, const void *caller)
{
    on_result(result, caller);
}

static void on_set(int result, G_GNUC_UNUSED const struct Stat *status, const void *caller)
{
    on_result(result, caller);
}

static void on_data(int result, const char *bytes, int size, const struct Stat *status,
                    const void *data)
{
    ZkCaller *caller = (ZkCaller *)data;
    if (result == ZOK) {
        caller->status = *status;
        caller->size = (size_t)CLAMP(size, 0, ZK_CALLER_MAX_DATA_BYTES);
        memcpy(caller->data, size > 0 ? bytes : "", caller->size);
    }
    on_result(result, caller);
}

/* Forgets the last answer, and gives what the next completion is to be called with. */
static ZkCaller *expecting(ZkCaller *caller)
{
    LOCK_UNTIL_RETURN(&caller->mutex);
    caller->is_answered = false;
    return caller;
}

static int await_answer(ZkCaller *caller, zhandle_t *session, int result_of_sending)
{
    LOCK_UNTIL_RETURN(&caller->mutex);
    while (zoo_state(session) != ZOO_AUTH_FAILED_STATE) {
        if (result_of_sending != ZOK || caller->is_answered) {
            return result_of_sending != ZOK ? result_of_sending : caller->result;
        }
        g_cond_wait_until(&caller->answered, &caller->mutex, g_get_monotonic_time() + POLL_US);
    }
    return ZAUTHFAILED;
}

int zk_create(ZkCaller *caller, zhandle_t *session, const char *path, Blob data,
              const struct ACL_vector *acl, int mode)
{
    return await_answer(caller, session,
                        zoo_acreate(session, path, (const char *)data.data, (int)data.len, acl,
                                    mode, on_created, expecting(caller)));
}

int zk_set(ZkCaller *caller, zhandle_t *session, const char *path, Blob data)
{
    return await_answer(caller, session,
                        zoo_aset(session, path, (const char *)data.data, (int)data.len, ANY_VERSION,
                                 on_set, expecting(caller)));
}

int zk_set_acl(ZkCaller *caller, zhandle_t *session, const char *path, const struct ACL_vector *acl)
{
    return await_answer(caller, session,
                        zoo_aset_acl(session, path, ANY_VERSION, (struct ACL_vector *)acl,
                                     on_result, expecting(caller)));
}

int zk_replace(ZkCaller *caller, zhandle_t *session, const char *path, Blob data,
               const struct ACL_vector *acl, int mode)
{
    zoo_op_t steps[G_N_ELEMENTS(caller->results)];
    zoo_delete_op_init(&steps[0], path, ANY_VERSION);
    zoo_create_op_init(&steps[1], path, (const char *)data.data, (int)data.len, acl, mode, NULL, 0);
    return await_answer(caller, session,
                        zoo_amulti(session, G_N_ELEMENTS(steps), steps, caller->results, on_result,
                                   expecting(caller)));
}

int zk_get(ZkCaller *caller, zhandle_t *session, const char *path, Blob *data, struct Stat *status)
{
    int result =
        await_answer(caller, session, zoo_aget(session, path, true, on_data, expecting(caller)));
    if (result == ZOK) {
        *data = blob_of(caller->data, caller->size);
        *status = caller->status;
    }
    return result;
}
