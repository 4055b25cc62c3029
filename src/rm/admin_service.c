/* The protocol of `yarn rmadmin`. */
#include "rm/services.h"

#include "proto/admin.pb-c.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/labels/service.h"
#include "rm/membership.h"
#include "rm/node_sizes.h"
#include "rm/queues.h"
#include "rm/refresh.h"
#include "rpc/policy.h"
#include "rpc/proxy_users.h"

bool admin_service_is_admin(const RpcCaller *caller, void *daemon)
{
    Caller who = {.user = caller->user, .groups = caller->groups, .real_user = caller->real_user};
    return access_is_daemon_admin(daemon, &who);
}

/* ---- Queues ---- */

static void *load_plan(Conf *conf, GError **error)
{
    return queues_load(conf, error);
}

static void free_plan(void *plan)
{
    queue_plan_free(plan);
}

static bool apply_plan(const RpcCall *call, G_GNUC_UNUSED const Conf *conf, void *plan,
                       GError **error)
{
    return queues_replace(call->data, plan, error);
}

static bool refresh_queues(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the queues", load_plan, free_plan, apply_plan};
    return refresh_serve(call, &STEPS, error);
}

static bool apply_max_priority(const RpcCall *call, const Conf *conf, G_GNUC_UNUSED void *part,
                               G_GNUC_UNUSED GError **error)
{
    ResourceManager *rm = call->data;
    cluster_set_max_priority(rm->cluster, (int32_t)conf_int(conf, SETTING_MAX_APP_PRIORITY));
    return true;
}

static bool refresh_max_priority(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the highest priority", .apply = apply_max_priority};
    return refresh_serve(call, &STEPS, error);
}

/* ---- Nodes ---- */

static void *load_membership(Conf *conf, GError **error)
{
    return membership_load(conf, MISSING_EXCLUDE_FAILS, error);
}

static void free_membership(void *membership)
{
    membership_free(membership);
}

static bool apply_membership(const RpcCall *call, const Conf *conf, void *membership,
                             G_GNUC_UNUSED GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__RefreshNodesRequest *request = call->request;
    membership_free(rm->membership);
    rm->membership = membership;
    if (request->mode != PB__REFRESH_NODES_REQUEST__MODE__GRACEFUL) {
        membership_enforce(rm);
    } else if (request->has_timeout_seconds) {
        membership_enforce_gracefully(rm, request->timeout_seconds);
    } else {
        membership_enforce_gracefully(rm,
                                      (int32_t)conf_int(conf, SETTING_DECOMMISSION_TIMEOUT_SECS));
    }
    return true;
}

static bool refresh_nodes(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the host files", load_membership, free_membership,
                                       apply_membership};
    const Pb__RefreshNodesRequest *request = call->request;
    if (request->mode == PB__REFRESH_NODES_REQUEST__MODE__FORCEFUL) {
        membership_stop_draining_nodes(call->data);
        return true;
    }
    return refresh_serve(call, &STEPS, error);
}

static bool list_draining_nodes(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    Pb__DecommissioningReply *reply = call->reply;
    g_autoptr(GPtrArray) nodes = cluster_list_nodes(rm->cluster);
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        if (node->state == NODE_DECOMMISSIONING) {
            proto_append(call->arena, reply, nodes,
                         node_id_to_proto(call->arena, node->host, node->port));
        }
    }
    return true;
}

static bool read_resize(const ResourceManager *rm, const Pb__ResizeNodesRequest__Entry *entry,
                        NodeResize *resize, GError **error)
{
    if (entry->node == NULL || entry->size == NULL) {
        return fail(error, ERROR_INVALID, "the call lacks a node or its new size");
    }
    resize->node = rm_find_active_node(rm, proto_text(entry->node->host), entry->node->port, error);
    resize->overcommit_ms = entry->size->has_overcommit_ms ? entry->size->overcommit_ms : -1;
    return resize->node != NULL &&
           resource_from_proto(rm->types, entry->size->resource, &resize->capacity, error);
}

static bool resize_nodes(RpcCall *call, GError **error)
{
    ResourceManager *rm = call->data;
    const Pb__ResizeNodesRequest *request = call->request;
    if (request->n_nodes > CLUSTER_MAX_NODES) {
        return fail(error, ERROR_LIMIT, "a call may resize at most %d nodes", CLUSTER_MAX_NODES);
    }
    NodeResize *resizes = arena_array(call->arena, NodeResize, request->n_nodes);
    for (size_t i = 0; i < request->n_nodes; i++) {
        if (!read_resize(rm, request->nodes[i], &resizes[i], error)) {
            g_prefix_error(error, "no node was resized: ");
            return false;
        }
    }
    return rm_resize_nodes(rm, call->caller.user, resizes, request->n_nodes, error);
}

static void *load_node_sizes(Conf *conf, GError **error)
{
    return node_sizes_load(conf, error);
}

static void free_node_sizes(void *sizes)
{
    node_sizes_free(sizes);
}

static bool apply_node_sizes(const RpcCall *call, G_GNUC_UNUSED const Conf *conf, void *sizes,
                             GError **error)
{
    return node_sizes_replace(call->data, call->caller.user, sizes, error);
}

static bool refresh_node_sizes(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the sizes of nodes", load_node_sizes, free_node_sizes,
                                       apply_node_sizes};
    return refresh_serve(call, &STEPS, error);
}

/* ---- Users ---- */

static bool apply_admin_acl(const RpcCall *call, const Conf *conf, G_GNUC_UNUSED void *part,
                            G_GNUC_UNUSED GError **error)
{
    ResourceManager *rm = call->data;
    g_free(rm->daemon->admin_acl);
    rm->daemon->admin_acl = g_strdup(conf_text(conf, SETTING_ADMIN_ACL));
    return true;
}

static bool refresh_admin_acl(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the administrators", .apply = apply_admin_acl};
    return refresh_serve(call, &STEPS, error);
}

static void *load_proxy_users(Conf *conf, G_GNUC_UNUSED GError **error)
{
    return proxy_users_load(conf, ROLE_RESOURCEMANAGER);
}

static void free_proxy_users(void *proxies)
{
    proxy_users_free(proxies);
}

static bool apply_proxy_users(const RpcCall *call, G_GNUC_UNUSED const Conf *conf, void *proxies,
                              G_GNUC_UNUSED GError **error)
{
    ResourceManager *rm = call->data;
    proxy_users_free(rm->daemon->proxy_users);
    rm->daemon->proxy_users = proxies;
    return true;
}

static bool refresh_proxy_users(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the proxy users", load_proxy_users, free_proxy_users,
                                       apply_proxy_users};
    return refresh_serve(call, &STEPS, error);
}

static void *load_policy(Conf *conf, GError **error)
{
    return service_policy_load(conf, ROLE_RESOURCEMANAGER, error);
}

static void free_policy(void *policy)
{
    service_policy_free(policy);
}

static bool apply_policy(const RpcCall *call, G_GNUC_UNUSED const Conf *conf, void *policy,
                         G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    service_policy_replace(rm->daemon->policy, policy);
    return true;
}

static bool refresh_policy(RpcCall *call, GError **error)
{
    static const RefreshSteps STEPS = {"the service ACLs", load_policy, free_policy, apply_policy};
    const ResourceManager *rm = call->data;
    if (rm->daemon->policy == NULL) {
        return fail(error, ERROR_INVALID, "%s was false at the start, so there are no service ACLs",
                    setting_name(SETTING_AUTHORIZATION));
    }
    return refresh_serve(call, &STEPS, error);
}

static bool refresh_groups(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    groups_forget(rm->groups);
    return true;
}

const RpcMethod ADMIN_METHODS[] = {
    {"refreshQueues", RPC_ADMINS, refresh_queues},
    {"refreshClusterMaxPriority", RPC_ADMINS, refresh_max_priority},
    {"refreshNodes", RPC_ADMINS, refresh_nodes},
    {"checkForDecommissioningNodes", RPC_ADMINS, list_draining_nodes},
    {"updateNodeResource", RPC_ADMINS, resize_nodes},
    {"refreshNodesResources", RPC_ADMINS, refresh_node_sizes},
    {"addToClusterNodeLabels", RPC_ADMINS, labels_add},
    {"removeFromClusterNodeLabels", RPC_ADMINS, labels_remove},
    {"replaceLabelsOnNodes", RPC_ADMINS, labels_assign},
    {"refreshAdminAcls", RPC_ADMINS, refresh_admin_acl},
    {"refreshServiceAcls", RPC_ADMINS, refresh_policy},
    {"refreshSuperUserGroupsConfiguration", RPC_ADMINS, refresh_proxy_users},
    {"refreshUserToGroupsMappings", RPC_ADMINS, refresh_groups},
    {"getGroupsForUser", RPC_ANYONE, admin_service_get_groups},
    {0},
};
