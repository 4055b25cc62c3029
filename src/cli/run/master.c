#include "cli/run/master.h"

#include "proto/build.h"

#include <string.h>

enum {
    FINISH_POLL_MS = 20,
    FINISH_ROUNDS = 50,
};

struct Master {
    Remote *remote;
    const Plan *plan;
    Client *client;
    bool registered;
    int32_t response_id;
};

Master *master_new(Remote *remote, const Plan *plan, const Pb__Token *token)
{
    Master *master = g_new(Master, 1);
    *master = (Master){
        .remote = remote,
        .plan = plan,
        .client = client_for_master(remote->loop, remote->resolver, remote->conf, remote->security,
                                    token),
    };
    return master;
}

void master_free(Master *master)
{
    if (master != NULL) {
        client_free(master->client);
        g_free(master);
    }
}

void master_abort(Master *master)
{
    client_abort(master->client);
}

static bool ensure_registered(Master *master, Arena *arena, GError **error)
{
    if (master->registered) {
        return true;
    }
    Pb__RegisterMasterRequest *request = proto_new(arena, register_master_request);
    request->host = g_get_host_name();
    proto_set(request, rpc_port, -1);
    master->response_id = 0;
    g_autoptr(GError) failure = NULL;
    /* If the reply to a first try was lost, the second is refused with these words of Hadoop's. */
    master->registered = client_call_and_wait(master->client, arena, "registerApplicationMaster",
                                              request, &failure) != NULL ||
                         (error_code(failure) == ERROR_BAD_MASTER_REQUEST &&
                          strstr(failure->message, "already registered") != NULL);
    if (!master->registered) {
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    return master->registered;
}

/* True, with no reply, if the master has to register again before it repeats the call. */
static bool call(Master *master, Arena *arena, const char *method, const void *request,
                 const void **reply, GError **error)
{
    g_autoptr(GError) failure = NULL;
    *reply = client_call_and_wait(master->client, arena, method, request, &failure);
    if (*reply == NULL && error_code(failure) == ERROR_NOT_REGISTERED) {
        master->registered = false;
    } else if (*reply == NULL) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}

static Pb__AllocateRequest *allocate_request(Master *master, Tasks *tasks, Arena *arena)
{
    Tally tally = tasks_tally(tasks);
    Pb__AllocateRequest *request = proto_new(arena, allocate_request);
    proto_set(request, response_id, master->response_id);
    proto_set(request, progress,
              (float)(tally.succeeded + tally.failed) / (float)master->plan->count);
    tasks_add_news(tasks, arena, request);
    return request;
}

bool master_allocate(Master *master, Tasks *tasks, bool *eventful, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const void *answer = NULL;
    if (!ensure_registered(master, arena, error) ||
        !call(master, arena, "allocate", allocate_request(master, tasks, arena), &answer, error)) {
        return false;
    }
    const Pb__AllocateReply *reply = answer;
    *eventful = reply != NULL && reply->n_granted + reply->n_completed > 0;
    if (reply == NULL) {
        tasks_restate(tasks);
        return true;
    }
    master->response_id = reply->response_id;
    if (reply->master_token != NULL) {
        client_set_token(master->client, reply->master_token);
    }
    return tasks_update(tasks, reply, error);
}

bool master_finish(Master *master, bool succeeded, const char *diagnostics, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__FinishMasterRequest *request = proto_new(arena, finish_master_request);
    request->diagnostics = diagnostics;
    proto_set(request, final_status,
              succeeded ? PB__FINAL_STATUS__FINAL_SUCCEEDED : PB__FINAL_STATUS__FINAL_FAILED);
    for (int round = 0; round < FINISH_ROUNDS; round++) {
        remote_pause(master->remote, (int64_t)round * FINISH_POLL_MS, &(int){0});
        const void *reply = NULL;
        if (!ensure_registered(master, arena, error) ||
            !call(master, arena, "finishApplicationMaster", request, &reply, error)) {
            return false;
        }
        if (reply != NULL && ((const Pb__FinishMasterReply *)reply)->done) {
            return true;
        }
    }
    return fail(error, ERROR_FAILED, "the ResourceManager does not let the application finish");
}
