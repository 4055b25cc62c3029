#include "rm/refresh.h"

#include "os/log.h"
#include "os/worker.h"

struct Refresher {
    Conf *first; /* which names the directory */
    WorkerPool *worker;
};

typedef struct {
    const RefreshSteps *steps;
    RpcCall *call; /* the loop's alone */
    Conf *first;
    Conf *conf;
    void *part;
    GError *error;
    bool is_over;
} Refresh;

Refresher *refresher_new(ResourceManager *rm)
{
    Refresher *refresher = g_new(Refresher, 1);
    *refresher = (Refresher){rm->conf, worker_pool_new(rm->loop, 1)};
    return refresher;
}

void refresher_free(Refresher *refresher)
{
    if (refresher != NULL) {
        worker_pool_free(refresher->worker);
        g_free(refresher);
    }
}

static void load(void *data)
{
    Refresh *refresh = data;
    const char *directory = conf_directory(refresh->first);
    refresh->conf = directory != NULL ? conf_load(directory, ROLE_RESOURCEMANAGER, &refresh->error)
                                      : conf_ref(refresh->first);
    if (refresh->conf != NULL && refresh->steps->load != NULL) {
        refresh->part = refresh->steps->load(refresh->conf, &refresh->error);
    }
}

static void apply(void *data)
{
    Refresh *refresh = data;
    const RefreshSteps *steps = refresh->steps;
    refresh->is_over = true;
    if (refresh->error == NULL && steps->apply(refresh->call, refresh->conf,
                                               g_steal_pointer(&refresh->part), &refresh->error)) {
        log_info("%s refreshed %s", refresh->call->caller.user, steps->subject);
        return;
    }
    g_prefix_error(&refresh->error, "cannot refresh %s, and nothing has changed: ", steps->subject);
    log_warn("%s", refresh->error->message);
}

static void answer_and_free(void *data)
{
    Refresh *refresh = data;
    if (!refresh->is_over && refresh->error == NULL) {
        refresh->error = rm_stopping_error();
    }
    rpc_call_finish(refresh->call, refresh->error);
    g_clear_error(&refresh->error);
    g_clear_pointer(&refresh->part, refresh->steps->free_part);
    g_clear_pointer(&refresh->conf, conf_unref);
    g_free(refresh);
}

bool refresh_serve(RpcCall *call, const RefreshSteps *steps, GError **error)
{
    const Refresher *refresher = ((const ResourceManager *)call->data)->refresher;
    if (worker_pool_backlog(refresher->worker) >= REFRESH_MAX_WAITING) {
        return fail(error, ERROR_LIMIT, "%d refreshes are waiting already", REFRESH_MAX_WAITING);
    }
    Refresh *refresh = g_new(Refresh, 1);
    *refresh = (Refresh){.steps = steps, .call = call, .first = refresher->first};
    worker_submit(refresher->worker, &(JobSteps){load, apply, answer_and_free}, refresh);
    rpc_call_defer(call);
    return true;
}
