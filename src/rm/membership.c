#include "rm/membership.h"

#include "os/log.h"
#include "rm/host_list.h"
#include "rm/journal/roster.h"
#include "rm/records.h"

struct Membership {
    HostList *included;
    HostList *excluded;
};

static HostList *load_list(const Conf *conf, Setting setting, bool may_be_missing, GError **error)
{
    g_autoptr(GError) cause = NULL;
    HostList *list = host_list_load(conf_text(conf, setting), &cause);
    if (list != NULL) {
        return list;
    }
    if (may_be_missing && error_code(cause) == ERROR_NOT_FOUND) {
        log_warn("%s: %s; it counts as empty", setting_name(setting), cause->message);
        return host_list_new_empty();
    }
    g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "%s: %s", setting_name(setting), cause->message);
    return NULL;
}

Membership *membership_load(const Conf *conf, MissingExclude missing, GError **error)
{
    g_autoptr(HostList) included = load_list(conf, SETTING_NODES_INCLUDE_PATH, false, error);
    if (included == NULL) {
        return NULL;
    }
    HostList *excluded =
        load_list(conf, SETTING_NODES_EXCLUDE_PATH, missing == MISSING_EXCLUDE_WARNS, error);
    if (excluded == NULL) {
        return NULL;
    }
    Membership *membership = g_new(Membership, 1);
    *membership = (Membership){g_steal_pointer(&included), excluded};
    return membership;
}

void membership_free(Membership *membership)
{
    if (membership != NULL) {
        host_list_free(membership->included);
        host_list_free(membership->excluded);
        g_free(membership);
    }
}

bool membership_check(const Membership *membership, const char *host, const char *ip,
                      GError **error)
{
    if (host_list_find(membership->excluded, host, ip) != NULL) {
        return fail(error, ERROR_DENIED, "Disallowed NodeManager from %s: it is in the file %s",
                    host, setting_name(SETTING_NODES_EXCLUDE_PATH));
    }
    if (!host_list_is_empty(membership->included) &&
        host_list_find(membership->included, host, ip) == NULL) {
        return fail(error, ERROR_DENIED, "Disallowed NodeManager from %s: it is not in the file %s",
                    host, setting_name(SETTING_NODES_INCLUDE_PATH));
    }
    return true;
}

static const HostEntry *exclusion_of(const ResourceManager *rm, const Node *node)
{
    return host_list_find(rm->membership->excluded, node->host, node_record(node)->ip);
}

static bool is_untracked(const ResourceManager *rm, const Node *node)
{
    return exclusion_of(rm, node) == NULL &&
           !membership_check(rm->membership, node->host, node_record(node)->ip, NULL);
}

/* As in Hadoop, a node that was only dropped from the include file counts as shut down. */
static void remove_node(ResourceManager *rm, Node *node)
{
    if (is_untracked(rm, node)) {
        cluster_unregister_node(rm->cluster, node, rm_event_time(rm));
    } else {
        cluster_decommission_node(rm->cluster, node, rm_event_time(rm));
    }
}

void membership_drain_node(ResourceManager *rm, Node *node, int64_t started, int32_t seconds)
{
    node_record(node)->drain_started = started;
    node_record(node)->drain_seconds = seconds;
    int64_t deadline = seconds < 0 ? TIME_NEVER : started + (int64_t)seconds * 1000;
    cluster_drain_node(rm->cluster, node, deadline, rm_event_time(rm));
    roster_note(rm->journal, node);
}

/* A new time limit for a node that is draining already counts from when it began. */
static void drain_node(ResourceManager *rm, Node *node, int32_t default_seconds)
{
    const HostEntry *entry = exclusion_of(rm, node);
    membership_drain_node(
        rm, node,
        node->state == NODE_DECOMMISSIONING ? node_record(node)->drain_started : loop_now(rm->loop),
        entry != NULL && entry->has_timeout ? entry->timeout_seconds : default_seconds);
}

/* `grace_seconds` is NULL for no grace at all. */
static void enforce(ResourceManager *rm, const int32_t *grace_seconds)
{
    g_autoptr(GPtrArray) nodes = cluster_list_nodes(rm->cluster);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        if (!node_is_active(node)) {
            continue;
        }
        if (membership_check(rm->membership, node->host, node_record(node)->ip, NULL)) {
            if (node->state == NODE_DECOMMISSIONING) {
                cluster_recommission_node(rm->cluster, node, rm_event_time(rm));
            }
        } else if (grace_seconds != NULL) {
            drain_node(rm, node, *grace_seconds);
        } else {
            remove_node(rm, node);
        }
    }
}

void membership_enforce(ResourceManager *rm)
{
    enforce(rm, NULL);
}

void membership_enforce_gracefully(ResourceManager *rm, int32_t seconds)
{
    enforce(rm, &seconds);
}

void membership_stop_draining_nodes(ResourceManager *rm)
{
    g_autoptr(GPtrArray) nodes = cluster_list_nodes(rm->cluster);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        if (node->state == NODE_DECOMMISSIONING) {
            remove_node(rm, node);
        }
    }
}

void membership_forget_untracked_nodes(ResourceManager *rm)
{
    if (host_list_is_empty(rm->membership->included)) {
        return;
    }
    int64_t now = rm_event_time(rm);
    g_autoptr(GPtrArray) nodes = cluster_list_nodes(rm->cluster);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        NodeRecord *record = node_record(node);
        if (node_is_active(node) || !is_untracked(rm, node)) {
            record->untracked_since = 0;
        } else if (record->untracked_since == 0) {
            record->untracked_since = now;
        } else if (now - record->untracked_since >=
                   conf_int(rm->conf, SETTING_UNTRACKED_NODE_TIMEOUT_MS)) {
            cluster_forget_node(rm->cluster, node);
        }
    }
}
