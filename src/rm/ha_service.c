/* Hadoop's HAServiceProtocol, which an active and a standby both serve to `yarn rmadmin`. */
#include "rm/services.h"

#include "ha/elector.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/ha.pb-c.h"
#include "rm/role.h"

static bool get_status(RpcCall *call, GError **error G_GNUC_UNUSED)
{
    Pb__HaStatus *reply = call->reply;
    reply->state = role_active(call->data, NULL) != NULL ? PB__HA_STATUS__STATE__ACTIVE
                                                         : PB__HA_STATUS__STATE__STANDBY;
    proto_set(reply, is_ready, true);
    return true;
}

static bool check_health(RpcCall *call, GError **error)
{
    return role_check_health(call->data, error);
}

static bool check_source(const RpcCall *call, GError **error)
{
    const RmDaemon *daemon = call->data;
    Pb__TransitionRequest__Source source =
        ((const Pb__TransitionRequest *)call->request)->cause->source;
    if (elector_is_wanted(daemon->conf)) {
        return source != PB__TRANSITION_REQUEST__SOURCE__USER ||
               fail(error, ERROR_DENIED, "failover is automatic, so this takes --forcemanual");
    }
    return source != PB__TRANSITION_REQUEST__SOURCE__ZKFC ||
           fail(error, ERROR_DENIED, "a failover controller has no say while %s is false",
                setting_name(SETTING_HA_AUTOMATIC));
}

static bool to_active(RpcCall *call, GError **error)
{
    if (!check_source(call, error)) {
        return false;
    }
    log_info("%s asks this ResourceManager to be active", call->caller.user);
    return role_serve_activation(call->data, call, error);
}

static bool to_standby(RpcCall *call, GError **error)
{
    if (!check_source(call, error)) {
        return false;
    }
    role_step_down(call->data, arena_printf(call->arena, "%s has asked for it", call->caller.user));
    return true;
}

const RpcMethod HA_METHODS[] = {
    {"getServiceStatus", RPC_ADMINS, get_status},
    {"monitorHealth", RPC_ADMINS, check_health},
    {"transitionToActive", RPC_ADMINS, to_active},
    {"transitionToStandby", RPC_ADMINS, to_standby},
    {0},
};
