/*
 * A thread of its own contends for the lock and renews the lease, so that a loop which is busy with
 * recovery does not lose it. The loop only looks at what that thread has found.
 */
#include "ha/elector.h"

#include "ha/lock.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/mutex.h"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    ROUNDS_PER_TIMEOUT = 6,
    /* The rest is for clocks that run apart, and for a server that is late to tell its leader that
     * it has heard from this session. */
    ROUNDS_PER_LEASE = 4,
};

/* Times are those of clock_boot_ms(). */
typedef struct {
    /* What the thread has found. */
    int64_t term; /* as in LockState */
    int64_t lease_end;
    bool is_connected;
    GError *problem; /* of the last round */

    /* What it is asked to do. */
    int64_t next_round;
    int64_t pause_end;
    int64_t force_end;
    bool must_release;
    bool must_stop;
} Shared;

struct Elector {
    ZkSettings *settings;
    ElectionLock *lock; /* the thread's */
    GThread *thread;

    GMutex mutex;
    GCond asked;
    Shared shared;
    int found; /* an eventfd, which wakes the loop */

    /* The loop's. */
    ElectorListener listener;
    struct event *on_found;
    Timer *lease_timer;
    int64_t term; /* that the listener was told of, or 0 */
};

/* ---- The thread ---- */

static void on_lock_changed(bool is_connected, void *data)
{
    Elector *elector = data;
    LOCK_UNTIL_RETURN(&elector->mutex);
    elector->shared.is_connected = is_connected;
    elector->shared.next_round = 0;
    g_cond_signal(&elector->asked);
}

/* Takes `problem`, which may be NULL. */
static void note_problem(Shared *shared, GError *problem)
{
    if (problem == NULL && shared->problem != NULL) {
        log_info("the election goes on");
    } else if (problem != NULL &&
               (shared->problem == NULL || shared->problem->code != problem->code)) {
        log_at(error_code(problem) == ERROR_UNREACHABLE ? LOG_LEVEL_WARN : LOG_LEVEL_ERROR,
               "cannot take part in the election, and will keep trying: %s", problem->message);
    }
    g_clear_error(&shared->problem);
    shared->problem = problem;
}

/* This and the next are entered and left with the mutex held. */
static void run_round(Elector *elector, LockState *state)
{
    Shared *shared = &elector->shared;
    int64_t start = clock_boot_ms();
    bool by_force = start < shared->force_end;
    shared->next_round = INT64_MAX; /* so that a change during the round is not overlooked */
    g_mutex_unlock(&elector->mutex);

    GError *problem = NULL;
    bool is_answered = lock_contend(elector->lock, by_force, state, &problem);

    g_mutex_lock(&elector->mutex);
    int64_t interval_ms = MAX(state->timeout_ms / ROUNDS_PER_TIMEOUT, 1);
    shared->next_round = MIN(shared->next_round, start + interval_ms);
    note_problem(shared, problem);
    if (is_answered && !shared->must_release) {
        shared->term = state->term;
        shared->lease_end = start + ROUNDS_PER_LEASE * interval_ms;
        shared->force_end = state->term != 0 ? 0 : shared->force_end;
        eventfd_write(elector->found, 1);
    }
}

static void release(Elector *elector)
{
    elector->shared.must_release = false;
    g_mutex_unlock(&elector->mutex);
    lock_release(elector->lock);
    g_mutex_lock(&elector->mutex);
    elector->shared.is_connected = false;
}

static void *run(void *data)
{
    Elector *elector = data;
    const Shared *shared = &elector->shared;
    LockState state = {.timeout_ms = elector->settings->timeout_ms};
    LOCK_UNTIL_RETURN(&elector->mutex);
    while (!shared->must_stop) {
        int64_t wait_ms = MAX(shared->next_round, shared->pause_end) - clock_boot_ms();
        if (shared->must_release) {
            release(elector);
        } else if (wait_ms > 0) {
            g_cond_wait_until(&elector->asked, &elector->mutex,
                              clock_monotonic_us() + wait_ms * 1000);
        } else {
            run_round(elector, &state);
        }
    }
    return NULL;
}

/* ---- The loop ---- */

static void review(void *data)
{
    Elector *elector = data;
    g_mutex_lock(&elector->mutex);
    int64_t found_term = elector->shared.term;
    int64_t left_ms = elector->shared.lease_end - clock_boot_ms();
    g_mutex_unlock(&elector->mutex);

    int64_t term = left_ms > 0 ? found_term : 0;
    if (elector->term != 0 && elector->term != term) {
        const char *cause = found_term == elector->term
                                ? "ZooKeeper has not confirmed its session in time"
                                : "it has lost the election's lock";
        elector->term = 0;
        timer_soon(elector->lease_timer); /* it may have won again since */
        elector->listener.deposed(cause, elector->listener.data);
    } else if (term != 0) {
        timer_start(elector->lease_timer, left_ms);
        if (elector->term == 0) {
            elector->term = term;
            elector->listener.elected(elector->listener.data);
        }
    }
}

static void on_found(evutil_socket_t fd, short what G_GNUC_UNUSED, void *elector)
{
    eventfd_t count;
    eventfd_read(fd, &count);
    review(elector);
}

bool elector_holds(Elector *elector)
{
    const Shared *shared = &elector->shared;
    LOCK_UNTIL_RETURN(&elector->mutex);
    return elector->term != 0 && elector->term == shared->term && shared->is_connected &&
           clock_boot_ms() < shared->lease_end;
}

void elector_resign(Elector *elector, int64_t pause_ms)
{
    Shared *shared = &elector->shared;
    LOCK_UNTIL_RETURN(&elector->mutex);
    elector->term = shared->term = shared->force_end = 0;
    shared->must_release = true;
    shared->pause_end = clock_boot_ms() + pause_ms;
    g_cond_signal(&elector->asked);
}

void elector_seize(Elector *elector, int64_t within_ms)
{
    Shared *shared = &elector->shared;
    LOCK_UNTIL_RETURN(&elector->mutex);
    shared->force_end = clock_boot_ms() + within_ms;
    shared->next_round = shared->pause_end = 0;
    g_cond_signal(&elector->asked);
}

bool elector_is_connected(Elector *elector)
{
    LOCK_UNTIL_RETURN(&elector->mutex);
    return elector->shared.is_connected;
}

bool elector_check_health(Elector *elector, GError **error)
{
    LOCK_UNTIL_RETURN(&elector->mutex);
    const GError *problem = elector->shared.problem;
    return problem == NULL || fail(error, ERROR_UNHEALTHY,
                                   "it cannot take part in the election: %s", problem->message);
}

/* ---- Making one ---- */

bool elector_is_wanted(const Conf *conf)
{
    return conf_bool(conf, SETTING_HA_ENABLED) && conf_bool(conf, SETTING_HA_AUTOMATIC);
}

static ZkSettings *read_settings(const Conf *conf, Findings *findings)
{
    zk_path_check(conf, SETTING_HA_ELECTION_PATH, findings);
    const char *cluster = conf_text(conf, SETTING_RM_CLUSTER_ID);
    g_autofree char *path = g_strconcat("/", cluster, NULL);
    if (*cluster != '\0' && !zk_is_path(path)) {
        conf_report(conf, SETTING_RM_CLUSTER_ID, findings, FINDING_ERROR,
                    "\"%.200s\" cannot be the name of a znode", cluster);
    }
    return zk_settings_read(conf, findings);
}

void elector_check(const Conf *conf, Findings *findings)
{
    zk_settings_free(read_settings(conf, findings));
}

Elector *elector_new(Loop *loop, const Conf *conf, size_t self, const ElectorListener *listener,
                     GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(ZkSettings) settings = read_settings(conf, findings);
    if (!findings_check(findings, error)) {
        return NULL;
    }
    int found = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (found < 0) {
        error_set_errno(error, "cannot join the election");
        return NULL;
    }
    Elector *elector = g_new(Elector, 1);
    *elector = (Elector){
        .settings = g_steal_pointer(&settings),
        .found = found,
        .listener = *listener,
        .on_found = event_new(loop_base(loop), found, EV_READ | EV_PERSIST, on_found, elector),
        .lease_timer = timer_new(loop, review, elector),
    };
    event_add(elector->on_found, NULL);
    g_mutex_init(&elector->mutex);
    g_cond_init(&elector->asked);
    elector->lock = lock_new(conf, self, elector->settings, on_lock_changed, elector);
    elector->thread = g_thread_new("elector", run, elector);
    return elector;
}

void elector_free(Elector *elector)
{
    if (elector == NULL) {
        return;
    }
    g_mutex_lock(&elector->mutex);
    elector->shared.must_stop = true;
    g_cond_signal(&elector->asked);
    g_mutex_unlock(&elector->mutex);
    g_thread_join(elector->thread);
    lock_free(elector->lock);
    g_clear_error(&elector->shared.problem);
    g_cond_clear(&elector->asked);
    g_mutex_clear(&elector->mutex);
    timer_free(elector->lease_timer);
    event_free(elector->on_found);
    close(elector->found);
    zk_settings_free(elector->settings);
    g_free(elector);
}
