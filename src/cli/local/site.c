#include "cli/local/site.h"

#include "cli/local/place.h"
#include "conf/settings.h"
#include "conf/writer.h"
#include "core/arena.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"
#define MEMORY_STEP_MB "64"
#define CAPACITY "yarn.scheduler.capacity."
enum {
    HADOOP_HTTP_PORT = 8088
};

struct Site {
    Arena *arena;
    GArray *sockets;
    const char *conf;
    const char **node_confs;
    const char **node_ids;
};

/* Where Hadoop's defaults suit a cluster, and not one person's machine. */
static const struct {
    Setting setting;
    const char *value;
} TUNING[] = {
    {SETTING_RM_HOSTNAME, LOOPBACK},
    {SETTING_NM_HOSTNAME, LOOPBACK},
    {SETTING_HEARTBEAT_INTERVAL_MS, "200"},   /* a kill reaches a node with its heartbeat */
    {SETTING_RM_CONNECT_MAX_WAIT_MS, "5000"}, /* once stopped, it does not come back */
    {SETTING_RM_CONNECT_RETRY_INTERVAL_MS, "500"},
    {SETTING_NM_CONNECT_MAX_WAIT_MS, "5000"},
    {SETTING_NM_CONNECT_RETRY_INTERVAL_MS, "500"},
    {SETTING_RM_RECOVERY, "true"},
    {SETTING_STORE_START_EMPTY, "true"},
    {SETTING_WORK_PRESERVING, "false"}, /* its containers end with it, however it ends */
    {SETTING_NM_MONITOR_INTERVAL_MS, "500"},
    {SETTING_NM_VMEM_CHECK, "false"},
    {SETTING_NM_MAX_DISK_PERCENT, "100"},
};

static const char *const QUEUES[] = {
    CAPACITY "root.queues",
    "default",
    CAPACITY "root.default.capacity",
    "100",
    CAPACITY "root.default.ordering-policy",
    "fair",
    /* Each `weft run` counts as a master of one vcore; yet masters alone must not fill a node. */
    CAPACITY "maximum-am-resource-percent",
    "0.75",
    CAPACITY "resource-calculator",
    "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
    NULL,
};

static const char ALLOCATIONS[] =
    "<?xml version=\"1.0\"?>\n"
    "<allocations>\n"
    "  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>\n"
    "  <queueMaxAMShareDefault>0.75</queueMaxAMShareDefault>\n"
    "</allocations>\n";

static void set(GPtrArray *pairs, Setting setting, const char *value)
{
    g_ptr_array_add(pairs, (char *)setting_name(setting));
    g_ptr_array_add(pairs, (char *)value);
}

/* Sets an address on loopback. A socket that is bound but does not listen holds its port. */
static bool set_address(Site *site, GPtrArray *pairs, Setting setting, int port, GError **error)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return fail_errno(error, "cannot open a socket");
    }
    g_array_append_val(site->sockets, fd);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
                                  .sin_port = htons((uint16_t)port)};
    socklen_t size = sizeof address;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, &address, size) != 0 || getsockname(fd, &address, &size) != 0) {
        return (errno == EADDRINUSE || errno == EACCES) && port != 0
                   ? fail(error, ERROR_FAILED, "port %d is %s; --port 0 picks a free one", port,
                          errno == EACCES ? "for root" : "taken")
                   : fail_errno(error, "cannot listen on " LOOPBACK ":%d", port);
    }
    set(pairs, setting, arena_printf(site->arena, LOOPBACK ":%d", ntohs(address.sin_port)));
    return true;
}

static bool set_rm_addresses(Site *site, GPtrArray *pairs, int http_port, GError **error)
{
    static const Setting RPC[] = {SETTING_RM_ADDRESS, SETTING_RM_SCHEDULER_ADDRESS,
                                  SETTING_RM_TRACKER_ADDRESS, SETTING_RM_ADMIN_ADDRESS};
    bool usual = http_port == SITE_USUAL_PORT;
    if (!(usual && set_address(site, pairs, SETTING_RM_WEBAPP_ADDRESS, HADOOP_HTTP_PORT, NULL)) &&
        !set_address(site, pairs, SETTING_RM_WEBAPP_ADDRESS, usual ? 0 : http_port, error)) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(RPC); i++) {
        if (!set_address(site, pairs, RPC[i], 0, error)) {
            return false;
        }
    }
    return true;
}

static void set_common(Site *site, GPtrArray *pairs, const SiteShape *shape)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TUNING); i++) {
        set(pairs, TUNING[i].setting, TUNING[i].value);
    }
    const char *megabytes = arena_printf(site->arena, "%" PRId64, shape->node_mb);
    const char *vcores = arena_printf(site->arena, "%d", shape->node_vcores);
    set(pairs, SETTING_NM_MEMORY_MB, megabytes);
    set(pairs, SETTING_NM_VCORES, vcores);
    set(pairs, SETTING_MAXIMUM_ALLOCATION_MB, megabytes);
    set(pairs, SETTING_MAXIMUM_ALLOCATION_VCORES, vcores);
    set(pairs, SETTING_NM_USER_HOME_DIR, g_get_home_dir());
}

/* Either scheduler rounds memory up to the same step, but Fair lets a container have none. */
static void set_scheduler(GPtrArray *pairs, const SiteShape *shape)
{
    set(pairs, SETTING_MINIMUM_ALLOCATION_MB, shape->is_fair ? "0" : MEMORY_STEP_MB);
    if (shape->is_fair) {
        set(pairs, SETTING_SCHEDULER_CLASS, FAIR_CLASS);
        set(pairs, SETTING_FAIR_INCREMENT_MB, MEMORY_STEP_MB);
    }
}

static void set_labels(Site *site, GPtrArray *pairs, const char *directory, const SiteShape *shape)
{
    g_autofree char *tags = g_strjoinv(",", (char **)shape->labels.tags);
    set(pairs, SETTING_LABELS_ENABLED, "true");
    set(pairs, SETTING_FAIR_LABELS_ENABLED, shape->is_fair ? "true" : "false");
    set(pairs, SETTING_LABEL_STORE_DIR, arena_printf(site->arena, "file://%s/labels", directory));
    set(pairs, SETTING_LABEL_TAGS, arena_strdup(site->arena, tags));
    for (const char *const *merge = shape->labels.merges; *merge != NULL; merge += 2) {
        g_ptr_array_add(pairs, arena_printf(site->arena, LABEL_MERGE_PREFIX "%s", merge[0]));
        g_ptr_array_add(pairs, (char *)merge[1]);
    }
}

static bool write_file(const char *directory, const char *name, const char *text, GError **error)
{
    if (g_mkdir_with_parents(directory, 0700) != 0) {
        return fail_errno(error, "cannot create %s", directory);
    }
    g_autofree char *path = g_build_filename(directory, name, NULL);
    /* With no flags, GLib leaves the tail of a longer file that a killed cluster left behind. */
    GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    return g_file_set_contents_full(path, text, -1, flags, 0600, error);
}

static bool write_yarn_site(const char *directory, GPtrArray *pairs, GError **error)
{
    g_ptr_array_add(pairs, NULL);
    g_autofree char *text = conf_file_text((const char *const *)pairs->pdata);
    return write_file(directory, "yarn-site.xml", text, error);
}

static bool write_queues(Site *site, const SiteShape *shape, GError **error)
{
    const char *directory = site->conf;
    if (shape->is_fair) {
        return write_file(directory, "fair-scheduler.xml", ALLOCATIONS, error);
    }
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    for (const char *const *word = QUEUES; *word != NULL; word++) {
        g_ptr_array_add(pairs, (char *)*word);
    }
    for (const char *const *name = shape->labels.partitions; *name != NULL; name++) {
        g_ptr_array_add(
            pairs, arena_printf(site->arena,
                                CAPACITY "root.default.accessible-node-labels.%s.capacity", *name));
        g_ptr_array_add(pairs, (char *)"100");
    }
    g_ptr_array_add(pairs, NULL);
    g_autofree char *text = conf_file_text((const char *const *)pairs->pdata);
    return write_file(directory, "capacity-scheduler.xml", text, error);
}

static bool write_node(Site *site, const char *directory, int node, GPtrArray *common,
                       GError **error)
{
    const char *home = arena_printf(site->arena, "%s/node%d", directory, node + 1);
    site->node_confs[node] = arena_printf(site->arena, "%s/conf", home);
    g_autoptr(GPtrArray) pairs = g_ptr_array_copy(common, NULL, NULL);
    set(pairs, SETTING_NM_LOCAL_DIRS, arena_printf(site->arena, "%s/local", home));
    set(pairs, SETTING_NM_LOG_DIRS, arena_printf(site->arena, "%s/logs", home));
    if (!set_address(site, pairs, SETTING_NM_ADDRESS, 0, error)) {
        return false;
    }
    site->node_ids[node] = pairs->pdata[pairs->len - 1];
    return set_address(site, pairs, SETTING_NM_WEBAPP_ADDRESS, 0, error) &&
           write_yarn_site(site->node_confs[node], pairs, error);
}

static bool write_all(Site *site, const char *directory, const SiteShape *shape, GError **error)
{
    /* The directories go into lists, and unquoted into launch scripts. */
    if (strpbrk(directory, ",$\"'`\\") != NULL) {
        return fail(error, ERROR_CONFIG,
                    "YARN cannot work in %s, whose name has one of , $ \" ' ` \\; set TMPDIR",
                    directory);
    }
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    set_common(site, pairs, shape);
    set(pairs, SETTING_STORE_DIR, arena_printf(site->arena, "%s/store", directory));
    set_scheduler(pairs, shape);
    set_labels(site, pairs, directory, shape);
    if (!set_rm_addresses(site, pairs, shape->http_port, error)) {
        return false;
    }
    for (int node = 0; node < shape->nodes; node++) {
        if (!write_node(site, directory, node, pairs, error)) {
            return false;
        }
    }
    return write_yarn_site(site->conf, pairs, error) && write_queues(site, shape, error);
}

Site *site_write(const char *directory, const SiteShape *shape, GError **error)
{
    g_autoptr(Site) site = g_new(Site, 1);
    site->arena = arena_new();
    site->sockets = g_array_new(false, false, sizeof(int));
    site->conf = arena_printf(site->arena, "%s/" PLACE_CONF, directory);
    site->node_ids = arena_array(site->arena, const char *, shape->nodes);
    site->node_confs = arena_array(site->arena, const char *, shape->nodes);
    return write_all(site, directory, shape, error) ? g_steal_pointer(&site) : NULL;
}

void site_free(Site *site)
{
    for (guint i = 0; i < site->sockets->len; i++) {
        close(g_array_index(site->sockets, int, i));
    }
    g_array_unref(site->sockets);
    arena_free(site->arena);
    g_free(site);
}

const char *site_conf(const Site *site)
{
    return site->conf;
}

const char *site_node_conf(const Site *site, int node)
{
    return site->node_confs[node];
}

const char *site_node_id(const Site *site, int node)
{
    return site->node_ids[node];
}
