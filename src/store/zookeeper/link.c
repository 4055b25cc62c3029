#include "store/zookeeper/link.h"

#include "os/mutex.h"

#include <stdatomic.h>

enum {
    MAX_UNANSWERED = 256, /* a server slows all its clients down at 1,000 */
};

struct Link {
    zhandle_t *session;
    int timeout_ms;
    int64_t breaks;

    GMutex mutex; /* for the rest, which the client's thread and an interrupter reach too */
    GCond has_changed;
    int state;
    size_t unanswered;
    size_t wake_at; /* the waiter has nothing to do until so few are unanswered */
    int64_t answers;
    int write_result;
    atomic_bool has_lost_answer;
    bool is_interrupted;
};

Link *link_new(void)
{
    Link *link = g_new0(Link, 1);
    g_mutex_init(&link->mutex);
    g_cond_init(&link->has_changed);
    return link;
}

/* Afterwards no completion is called, so what they would write to may go. */
static void close_session(Link *link)
{
    g_clear_pointer(&link->session, zookeeper_close);
    link->unanswered = 0;
}

void link_free(Link *link)
{
    close_session(link);
    g_cond_clear(&link->has_changed);
    g_mutex_clear(&link->mutex);
    g_free(link);
}

void link_interrupt(Link *link)
{
    LOCK_UNTIL_RETURN(&link->mutex);
    link->is_interrupted = true;
    g_cond_signal(&link->has_changed);
}

int64_t link_breaks(const Link *link)
{
    return link->breaks;
}

bool link_fail(Link *link, GError **error, int result, const char *action, const char *path)
{
    LOCK_UNTIL_RETURN(&link->mutex);
    if (link->is_interrupted) {
        return fail(error, ERROR_FAILED, "ZooKeeper: interrupted");
    }
    return zk_fail(error, link->state == ZOO_AUTH_FAILED_STATE ? ZAUTHFAILED : result, action,
                   path);
}

static int64_t deadline_in(int64_t ms)
{
    return g_get_monotonic_time() + ms * G_TIME_SPAN_MILLISECOND;
}

static bool wait_until(Link *link, int64_t deadline)
{
    return !link->is_interrupted && g_cond_wait_until(&link->has_changed, &link->mutex, deadline);
}

bool link_pause(Link *link, int ms, GError **error)
{
    int64_t deadline = deadline_in(ms);
    LOCK_UNTIL_RETURN(&link->mutex);
    while (wait_until(link, deadline)) {
    }
    return !link->is_interrupted || fail(error, ERROR_FAILED, "ZooKeeper: interrupted");
}

/* ---- Waiting for answers ---- */

static void expect_answer(Link *link)
{
    LOCK_UNTIL_RETURN(&link->mutex);
    link->unanswered++;
}

static void count_answer(Link *link, int result)
{
    LOCK_UNTIL_RETURN(&link->mutex);
    link->answers++;
    if (zk_is_unanswered(result)) {
        link->has_lost_answer = true;
    }
    if (--link->unanswered <= link->wake_at) {
        g_cond_signal(&link->has_changed);
    }
}

/* The client notices a silent server by itself, but not one that answers only pings. */
static bool await_at_most(Link *link, size_t most)
{
    LOCK_UNTIL_RETURN(&link->mutex);
    link->wake_at = most;
    while (link->unanswered > most) {
        int64_t seen = link->answers;
        bool was_woken = wait_until(link, deadline_in(2 * (int64_t)link->timeout_ms));
        if (link->is_interrupted || (!was_woken && seen == link->answers)) {
            return false;
        }
    }
    return true;
}

/* Waits until at most `most` are unanswered. Unless it gives ZOK, none is left to come. */
static int await_answers(Link *link, size_t most)
{
    bool is_stuck = !await_at_most(link, most);
    if (!is_stuck && !link->has_lost_answer) {
        return ZOK;
    }
    if (is_stuck || !await_at_most(link, 0)) {
        close_session(link);
    }
    link->has_lost_answer = false;
    link->breaks++;
    return is_stuck ? ZOPERATIONTIMEOUT : ZCONNECTIONLOSS;
}

/* ---- Reading ---- */

static void free_look(void *data)
{
    Look *look = data;
    g_clear_pointer(&look->data, g_bytes_unref);
    g_clear_pointer(&look->children, g_ptr_array_unref);
    g_free(look->path);
    g_free(look);
}

GPtrArray *looks_new(void)
{
    return g_ptr_array_new_with_free_func(free_look);
}

Look *looks_add(GPtrArray *looks, LookKind kind, const char *path)
{
    Look *look = g_new(Look, 1);
    *look = (Look){
        .kind = kind,
        .path = g_strdup(path),
        .children = kind == LOOK_AT_CHILDREN ? g_ptr_array_new_with_free_func(g_free) : NULL,
    };
    g_ptr_array_add(looks, look);
    return look;
}

GBytes *look_record(const Look *look)
{
    return look->data != NULL ? g_bytes_ref(look->data) : g_bytes_new(NULL, 0);
}

static void on_stat(int result, const struct Stat *stat, const void *data)
{
    Look *look = (Look *)data;
    look->result = result;
    look->exists = result == ZOK;
    if (look->exists) {
        look->stat = *stat;
    }
    count_answer(look->link, result);
}

static void on_data(int result, const char *bytes, int size, const struct Stat *stat,
                    const void *data)
{
    if (result == ZOK && size >= 0) {
        ((Look *)data)->data = g_bytes_new(bytes, (size_t)size);
    }
    on_stat(result, stat, data);
}

static void on_children(int result, const struct String_vector *names, const struct Stat *stat,
                        const void *data)
{
    const Look *look = data;
    for (int32_t i = 0; result == ZOK && i < names->count; i++) {
        g_ptr_array_add(look->children, g_strdup(names->data[i]));
    }
    on_stat(result, stat, data);
}

static void ask(Link *link, Look *look)
{
    look->link = link;
    expect_answer(link);
    int result = look->kind == LOOK_AT_STAT
                     ? zoo_aexists(link->session, look->path, 0, on_stat, look)
                 : look->kind == LOOK_AT_DATA
                     ? zoo_aget(link->session, look->path, 0, on_data, look)
                     : zoo_aget_children2(link->session, look->path, 0, on_children, look);
    if (result != ZOK) {
        on_stat(result, NULL, look);
    }
}

bool link_look(Link *link, GPtrArray *looks, GError **error)
{
    for (guint i = 0; i < looks->len; i++) {
        Look *look = looks->pdata[i];
        ask(link, look);
        bool is_last = i + 1 == looks->len;
        if (is_last || (i + 1) % (MAX_UNANSWERED / 2) == 0) {
            int result = await_answers(link, is_last ? 0 : MAX_UNANSWERED / 2);
            if (result != ZOK) {
                return link_fail(link, error, result, "read", look->path);
            }
        }
    }
    for (guint i = 0; i < looks->len; i++) {
        const Look *look = looks->pdata[i];
        if (look->result != ZOK && look->result != ZNONODE) {
            return link_fail(link, error, look->result, "read", look->path);
        }
    }
    return true;
}

GPtrArray *link_list_grandchildren(Link *link, const Look *parent, GError **error)
{
    g_autoptr(GPtrArray) looks = looks_new();
    for (guint i = 0; i < parent->children->len; i++) {
        g_autofree char *path = g_strconcat(parent->path, "/", parent->children->pdata[i], NULL);
        looks_add(looks, LOOK_AT_CHILDREN, path);
    }
    return link_look(link, looks, error) ? g_steal_pointer(&looks) : NULL;
}

/* ---- Writing ---- */

static void on_written(int result, const void *data)
{
    Link *link = (Link *)data;
    link->write_result = result;
    count_answer(link, result);
}

static int await_write(Link *link, int result_of_sending)
{
    if (result_of_sending != ZOK) {
        on_written(result_of_sending, link);
    }
    int result = await_answers(link, 0);
    return result != ZOK ? result : link->write_result;
}

int link_multi(Link *link, const zoo_op_t *operations, size_t count, size_t *culprit)
{
    g_autofree zoo_op_result_t *results = g_new0(zoo_op_result_t, count);
    expect_answer(link);
    int result = await_write(
        link, zoo_amulti(link->session, (int)count, operations, results, on_written, link));
    for (*culprit = 0; *culprit + 1 < count && results[*culprit].err == ZOK; ++*culprit) {
    }
    return result;
}

int link_set_acl(Link *link, const char *path, int32_t acl_version, struct ACL_vector *acl)
{
    expect_answer(link);
    return await_write(link, zoo_aset_acl(link->session, path, acl_version, acl, on_written, link));
}

/* ---- Sessions ---- */

static void on_event(zhandle_t *session G_GNUC_UNUSED, int type, int state,
                     const char *path G_GNUC_UNUSED, void *data)
{
    Link *link = data;
    LOCK_UNTIL_RETURN(&link->mutex);
    if (type == ZOO_SESSION_EVENT && link->state != ZOO_AUTH_FAILED_STATE) {
        link->state = state;
        g_cond_signal(&link->has_changed);
    }
}

/* ZOO_NOTCONNECTED_STATE if it was interrupted. */
static int await_state(Link *link)
{
    int64_t deadline = deadline_in(link->timeout_ms);
    LOCK_UNTIL_RETURN(&link->mutex);
    while (link->state == ZOO_CONNECTING_STATE && wait_until(link, deadline)) {
    }
    return link->is_interrupted ? ZOO_NOTCONNECTED_STATE : link->state;
}

static void on_synced(int result, const char *path G_GNUC_UNUSED, const void *link)
{
    on_written(result, link);
}

/* A new session may have reached a server that lags behind what the last one saw. */
static bool open_session(Link *link, const ZkSettings *settings, GError **error)
{
    close_session(link);
    link->breaks++;
    link->state = ZOO_CONNECTING_STATE;
    link->session = zk_session_open(settings, on_event, link, error);
    if (link->session == NULL) {
        return false;
    }
    int result = ZOPERATIONTIMEOUT;
    if (await_state(link) == ZOO_CONNECTED_STATE) {
        expect_answer(link);
        result = await_write(link, zoo_async(link->session, "/", on_synced, link));
    } else if (zoo_state(link->session) == ZOO_AUTH_FAILED_STATE) {
        result = ZAUTHFAILED; /* the watcher is not told of a SASL login that fails */
    }
    if (result != ZOK) {
        close_session(link);
    }
    return result == ZOK || link_fail(link, error, result, "connect to", settings->address);
}

bool link_connect(Link *link, const ZkSettings *settings, GError **error)
{
    link->timeout_ms = settings->timeout_ms;
    if (!link_pause(link, 0, error)) {
        return false;
    }
    int state = link->session != NULL ? await_state(link) : ZOO_EXPIRED_SESSION_STATE;
    if (state == ZOO_EXPIRED_SESSION_STATE) {
        return open_session(link, settings, error);
    }
    if (state == ZOO_CONNECTED_STATE) {
        return true;
    }
    close_session(link);
    return link_fail(link, error, ZOPERATIONTIMEOUT, "connect to", settings->address);
}
