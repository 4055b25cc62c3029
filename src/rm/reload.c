#include "rm/reload.h"

#include "os/log.h"
#include "os/worker.h"
#include "queueconf/fair/allocations.h"
#include "queueconf/queueconf.h"
#include "rm/refresh.h"

enum {
    POLL_MS = 2000,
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

static const Allocations *in_force(const Reloader *reloader)
{
    return cluster_plan(reloader->rm->cluster)->source;
}

static void look(void *data)
{
    Poll *poll = data;
    poll->stamp = allocations_stamp(poll->conf);
    poll->is_retry = g_strcmp0(poll->stamp, poll->refused_stamp) == 0;
    if (poll->stamp != NULL && g_strcmp0(poll->stamp, poll->loaded_stamp) != 0) {
        poll->plan = poll->is_retry ? queueconf_load(poll->conf, NULL, &poll->error)
                                    : refresh_load_queues(poll->conf, &poll->error);
    }
}

static void apply(void *data)
{
    Poll *poll = data;
    Reloader *reloader = poll->reloader;
    ResourceManager *rm = reloader->rm;
    if (in_force(reloader)->conf != poll->conf) {
        return; /* a refresh has come between */
    }
    const ClusterConfig config = *cluster_config(rm->cluster);
    if (poll->plan != NULL &&
        cluster_refresh(rm->cluster, g_steal_pointer(&poll->plan), &config.largest_container,
                        config.max_priority, rm_event_time(rm), &poll->error)) {
        log_info("reloaded the allocation file");
    } else if (poll->error != NULL && !poll->is_retry) {
        log_warn("cannot reload the allocation file, and nothing has changed: %s",
                 poll->error->message);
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

static void begin_poll(void *data)
{
    Reloader *reloader = data;
    if (worker_pool_backlog(reloader->worker) > 0) {
        return;
    }
    Poll *poll = g_new(Poll, 1);
    *poll = (Poll){
        .reloader = reloader,
        .conf = conf_ref(in_force(reloader)->conf),
        .loaded_stamp = g_strdup(in_force(reloader)->stamp),
        .refused_stamp = g_strdup(reloader->refused_stamp),
    };
    worker_submit(reloader->worker, &(JobSteps){look, apply, poll_free}, poll);
}

Reloader *reloader_new(ResourceManager *rm)
{
    Reloader *reloader = g_new(Reloader, 1);
    *reloader = (Reloader){rm, worker_pool_new(rm->loop, 1),
                           timer_new(rm->loop, begin_poll, reloader), NULL};
    timer_repeat(reloader->timer, POLL_MS);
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
