#include "rm/reload.h"

#include "os/log.h"
#include "os/worker.h"
#include "queueconf/queueconf.h"
#include "rm/queues.h"

enum {
    FAIR_POLL_MS = 2000,
};

struct Reloader {
    ResourceManager *rm;
    WorkerPool *worker;
    Timer *timer;
    char *refused_stamp; /* of the last file that was refused, and logged */
};

/* One look at the file. The worker does not touch `reloader`. */
typedef struct {
    Reloader *reloader;
    Conf *conf;
    char *loaded_stamp;
    char *refused_stamp;
    char *stamp;
    bool is_retry;
    QueuePlan *plan;
    GError *error;
} Poll;

static PlanOrigin in_force(const Reloader *reloader)
{
    return queueconf_origin(cluster_plan(reloader->rm->cluster));
}

static void look(void *data)
{
    Poll *poll = data;
    poll->stamp = queueconf_stamp(poll->conf);
    if (poll->stamp == NULL || g_strcmp0(poll->stamp, poll->loaded_stamp) == 0) {
        return;
    }
    poll->is_retry = g_strcmp0(poll->stamp, poll->refused_stamp) == 0;
    g_autoptr(Conf) conf = conf_is_fair(poll->conf) ? conf_ref(poll->conf)
                                                    : conf_load(conf_directory(poll->conf),
                                                                ROLE_RESOURCEMANAGER, &poll->error);
    if (conf != NULL) {
        poll->plan = poll->is_retry ? queueconf_load(conf, NULL, &poll->error)
                                    : queues_load(conf, &poll->error);
    }
}

static void apply(void *data)
{
    Poll *poll = data;
    Reloader *reloader = poll->reloader;
    if (in_force(reloader).conf != poll->conf) {
        return; /* a refresh has come between */
    }
    const char *file = conf_is_fair(poll->conf) ? "the allocation file" : "capacity-scheduler.xml";
    if (poll->plan != NULL &&
        queues_replace(reloader->rm, g_steal_pointer(&poll->plan), &poll->error)) {
        log_info("reloaded %s", file);
    } else if (poll->error != NULL && !poll->is_retry) {
        log_warn("cannot reload %s, and nothing has changed: %s", file, poll->error->message);
        g_free(reloader->refused_stamp);
        reloader->refused_stamp = g_steal_pointer(&poll->stamp);
    }
}

static void poll_free(void *data)
{
    Poll *poll = data;
    g_clear_error(&poll->error);
    g_clear_pointer(&poll->plan, queue_plan_free);
    g_free(poll->stamp);
    g_free(poll->refused_stamp);
    g_free(poll->loaded_stamp);
    conf_unref(poll->conf);
    g_free(poll);
}

/* The timer runs even while no file is followed, since a refresh may change that. */
static void arrange_poll(Reloader *reloader)
{
    const Conf *conf = in_force(reloader).conf;
    timer_start(reloader->timer, conf_is_fair(conf)
                                     ? FAIR_POLL_MS
                                     : conf_int(conf, SETTING_AUTO_REFRESH_INTERVAL_MS));
}

static void begin_poll(void *data)
{
    Reloader *reloader = data;
    PlanOrigin origin = in_force(reloader);
    arrange_poll(reloader);
    if (!origin.follows_file || worker_pool_backlog(reloader->worker) > 0) {
        return;
    }
    Poll *poll = g_new(Poll, 1);
    *poll = (Poll){
        .reloader = reloader,
        .conf = conf_ref(origin.conf),
        .loaded_stamp = g_strdup(origin.stamp),
        .refused_stamp = g_strdup(reloader->refused_stamp),
    };
    worker_submit(reloader->worker, &(JobSteps){look, apply, poll_free}, poll);
}

Reloader *reloader_new(ResourceManager *rm)
{
    Reloader *reloader = g_new(Reloader, 1);
    *reloader = (Reloader){rm, worker_pool_new(rm->loop, 1),
                           timer_new(rm->loop, begin_poll, reloader), NULL};
    arrange_poll(reloader);
    return reloader;
}

void reloader_free(Reloader *reloader)
{
    if (reloader != NULL) {
        timer_free(reloader->timer);
        worker_pool_free(reloader->worker);
        g_free(reloader->refused_stamp);
        g_free(reloader);
    }
}
