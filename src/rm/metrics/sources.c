#include "rm/metrics/sources.h"

#include "monitoring/conf_page.h"
#include "rm/metrics/metrics.h"
#include "rm/role.h"

#include <string.h>

bool rm_serve_conf(HttpRequest *request, void *context, GError **error)
{
    const RmDaemon *daemon = context;
    const ResourceManager *rm = role_active(daemon, NULL);
    return conf_page_serve(request, rm != NULL ? rm->conf : daemon->conf, ROLE_RESOURCEMANAGER,
                           error);
}

size_t rm_list_rpc_ports(const RmDaemon *daemon, RpcPort ports[PORT_WEB])
{
    static const char *const NAMES[PORT_WEB][2] = {
        [PORT_CLIENT] = {"client", "ApplicationClientProtocolService"},
        [PORT_MASTER] = {"scheduler", "ApplicationMasterProtocolService"},
        [PORT_TRACKER] = {"tracker", "ResourceTrackerService"},
        [PORT_ADMIN] = {"admin", "ResourceManagerAdministrationProtocolService"},
    };
    size_t count = 0;
    for (Port port = 0; port < PORT_WEB; port++) {
        if (daemon->rpc_servers[port] != NULL) {
            ports[count++] = (RpcPort){NAMES[port][0], NAMES[port][1], daemon->addresses[port].port,
                                       rpc_server_figures(daemon->rpc_servers[port])};
        }
    }
    return count;
}

static bool is_of_concern(const Queue *queue, int partition)
{
    const Share *share = queue_share(queue, partition);
    return partition == DEFAULT_PARTITION || queue->parent == NULL ||
           (share->is_accessible && !share->has_no_part) || share->counts.granted > 0 ||
           share->container_count > 0 || share->pending_count > 0;
}

/* False if the limit has kept one out. */
static bool add_shares(const Cluster *cluster, const Queue *queue, size_t limit, Arena *arena,
                       GArray *names)
{
    const char *path = arena_strdup(arena, queue->spec->path);
    for (int partition = 0; partition < cluster_partition_count(cluster); partition++) {
        if (!is_of_concern(queue, partition)) {
            continue;
        }
        if (names->len == limit) {
            return false;
        }
        ShareName name = {path, arena_strdup(arena, cluster_partition(cluster, partition).name)};
        g_array_append_val(names, name);
    }
    return true;
}

GArray *shares_list(Cluster *cluster, size_t limit, Arena *arena, bool *is_cut)
{
    GArray *names = g_array_new(false, false, sizeof(ShareName));
    g_autoptr(GPtrArray) queues = g_ptr_array_new();
    g_ptr_array_add(queues, (Queue *)cluster_root(cluster));
    *is_cut = false;
    for (guint i = 0; i < queues->len && !*is_cut; i++) {
        const Queue *queue = queues->pdata[i];
        *is_cut = !add_shares(cluster, queue, limit, arena, names);
        list_for_each (&queue->children, Queue, in_parent, child) {
            g_ptr_array_add(queues, child);
        }
    }
    return names;
}

const Share *shares_find(Cluster *cluster, ShareName name, int *partition)
{
    const Queue *queue = cluster_find_queue(cluster, name.queue, NULL);
    for (int i = 0; queue != NULL && i < cluster_partition_count(cluster); i++) {
        if (strcmp(cluster_partition(cluster, i).name, name.partition) == 0) {
            *partition = i;
            return queue_share(queue, i);
        }
    }
    return NULL;
}
