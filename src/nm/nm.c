#include "nm/nm.h"

#include "conf/advice.h"
#include "conf/programs.h"
#include "conf/web.h"
#include "core/exit_status.h"
#include "monitoring/audit.h"
#include "nm/aggregation/aggregation.h"
#include "nm/aggregation/size_cap.h"
#include "nm/app_tokens.h"
#include "nm/audit.h"
#include "nm/capacity.h"
#include "nm/container_service.h"
#include "nm/isolation.h"
#include "nm/labels.h"
#include "nm/leftovers.h"
#include "nm/monitor.h"
#include "nm/recovery.h"
#include "nm/registry.h"
#include "nm/reporter.h"
#include "nm/rest/rest.h"
#include "nm/services/services.h"
#include "os/log.h"
#include "rpc/policy.h"

#include <unistd.h>

enum {
    LAUNCH_THREADS = 4,
    STOP_POLL_MS = 5,
};

bool nm_find_program(const Conf *conf, const char *name, char **path, GError **error)
{
    g_autofree char *directory = conf_program_directory(conf, error);
    if (directory == NULL) {
        return false;
    }
    *path = g_build_filename(directory, name, NULL);
    return access(*path, X_OK) == 0 || fail_errno(error, "the NodeManager needs %s", *path);
}

static bool read_settings(NodeManager *nm, GError **error)
{
    nm->log_mode = (mode_t)conf_int(nm->conf, SETTING_NM_LOG_DIR_PERMISSIONS);
    return capacity_of(nm->conf, machine_hardware(), &nm->capacity, error) &&
           nm_find_program(nm->conf, "weft-shim", &nm->shim_program, error) &&
           nm_find_program(nm->conf, "weft-fetch", &nm->fetch_program, error) &&
           (!conf_bool(nm->conf, SETTING_LOG_AGGREGATION) ||
            nm_find_program(nm->conf, "weft-upload", &nm->upload_program, error));
}

/* What needs root comes before any thread or socket, and the site's scripts come after it. */
static bool settle_privileges(NodeManager *nm, GError **error)
{
    nm->launcher = launcher_new(nm->loop, nm->conf, error);
    return nm->launcher != NULL && isolation_set_up(nm, error) &&
           launcher_start(nm->launcher, error) &&
           (nm->site = site_environment_new(nm->conf, error)) != NULL;
}

static bool secure(NodeManager *nm, GError **error)
{
    const Conf *conf = nm->conf;
    nm->security = rpc_security_log_in(conf, ROLE_NODEMANAGER, NULL, error);
    nm->groups = nm->security != NULL ? groups_from_conf(nm->loop, conf, error) : NULL;
    return nm->groups != NULL &&
           (!conf_bool(conf, SETTING_AUTHORIZATION) ||
            (nm->policy = service_policy_load(conf, ROLE_NODEMANAGER, error)) != NULL);
}

static bool open_state(NodeManager *nm, GError **error)
{
    if (!recovery_check_address(nm->conf, error)) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_RECOVERY));
        return false;
    }
    if (conf_bool(nm->conf, SETTING_NM_RECOVERY) &&
        (nm->state = state_open(nm->loop, conf_text(nm->conf, SETTING_NM_RECOVERY_DIR), error)) ==
            NULL) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_RECOVERY_DIR));
        conf_advise_on_directory(error, SETTING_NM_RECOVERY_DIR);
        return false;
    }
    return true;
}

static HostPort advertised(const Conf *conf, Setting setting, uint16_t port)
{
    HostPort address = conf_address(conf, setting);
    if (host_port_is_wildcard(&address)) {
        g_autofree char *name = net_local_hostname();
        g_strlcpy(address.host, name, sizeof address.host);
    }
    address.port = port;
    return address;
}

static bool listen_on_ports(NodeManager *nm, GError **error)
{
    HostPort rpc = conf_listen_address(nm->conf, SETTING_NM_ADDRESS);
    nm->server = container_service_new(nm, &rpc, error);
    if (nm->server == NULL) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_ADDRESS));
        return false;
    }
    nm->address = advertised(nm->conf, SETTING_NM_ADDRESS, rpc.port);
    nm->id = g_strdup_printf("%s:%d", nm->address.host, nm->address.port);

    HostPort web = conf_listen_address(nm->conf, conf_nm_web(nm->conf));
    nm->rest = nm_rest_new(nm, &web, error);
    nm->web_address = advertised(nm->conf, conf_nm_web(nm->conf), web.port);
    return nm->rest != NULL;
}

static bool is_quiet(const NodeManager *nm)
{
    if (nm->leaves_containers) {
        return !registry_is_launching(nm->registry);
    }
    return nm->registry->live == 0 && janitor_is_idle(nm->janitor) &&
           aggregation_is_idle(nm->aggregation) && reporter_has_left(nm->reporter);
}

static void check_stopped(void *data)
{
    NodeManager *nm = data;
    if (!is_quiet(nm) && loop_now(nm->loop) < nm->stop_deadline) {
        timer_start(nm->stop_timer, STOP_POLL_MS);
        return;
    }
    if (nm->leaves_containers) {
        log_info("Leaving %zu containers to the next run", nm->registry->live);
    } else if (nm->registry->live > 0) {
        log_warn("%zu containers have not ended yet; their shims go on killing them",
                 nm->registry->live);
    }
    g_autoptr(GError) failure = g_steal_pointer(&nm->failure);
    nm->on_stopped(failure, nm->on_stopped_data);
}

static void on_news(void *data)
{
    reporter_node_changed(((NodeManager *)data)->reporter);
}

static int64_t make_room(const char *root, int64_t bytes, void *data)
{
    return cache_make_room(((NodeManager *)data)->cache, root, bytes);
}

static void on_disks_changed(void *data)
{
    NodeManager *nm = data;
    cache_drop_failed(nm->cache);
    reporter_node_changed(nm->reporter);
}

static void on_launcher_lost(const GError *cause, void *data)
{
    if (!((NodeManager *)data)->stopping) {
        nm_give_up(data, cause);
    }
}

NodeManager *nm_new(Loop *loop, Conf *conf, NmStoppedFunc on_stopped, void *data, GError **error)
{
    g_autoptr(NodeManager) nm = g_new(NodeManager, 1);
    *nm = (NodeManager){
        .loop = loop,
        .conf = conf_ref(conf),
        .start_time = loop_now(loop),
        .container_keys = key_ring_new_follower(),
        .node_keys = key_ring_new_follower(),
        .stop_timer = timer_new(loop, check_stopped, nm),
        .on_stopped = on_stopped,
        .on_stopped_data = data,
    };
    if (!read_settings(nm, error) || !settle_privileges(nm, error) || !secure(nm, error) ||
        (nm->audit = audit_log_new(loop, conf, NM_AUDIT_LOGGER, error)) == NULL ||
        (nm->disks = disks_new(loop, conf, error)) == NULL || !open_state(nm, error) ||
        (nm->labels = label_source_new(loop, conf, on_news, nm, error)) == NULL ||
        !listen_on_ports(nm, error) || (nm->services = services_new(nm, on_news, error)) == NULL) {
        return NULL;
    }
    nm->janitor = janitor_new(loop, nm->launcher);
    nm->cache = cache_new(nm);
    nm->launch_workers = worker_pool_new(loop, LAUNCH_THREADS);
    nm->aggregation = aggregation_new(nm);
    nm->app_tokens = app_tokens_new(nm);
    nm->registry = registry_new(nm);
    nm->size_cap = size_cap_new(nm);
    nm->monitor = monitor_new(nm);
    nm->health = health_checker_new(loop, conf, on_news, nm);
    nm->reporter = reporter_new(nm);
    disks_watch(nm->disks, &(DiskWatcher){make_room, on_disks_changed, nm});
    nm->leftovers = leftovers_clear(nm, nm->state != NULL && recovery_restore(nm));
    isolation_sweep(nm);
    if (!launcher_check_homes(nm->launcher, disks_all(nm->disks, DISKS_LOCAL), error)) {
        return NULL;
    }
    launcher_watch(nm->launcher, on_launcher_lost, nm);
    log_info("The NodeManager listens on %s, and for HTTP on %s", nm->id,
             host_port_text(&nm->web_address).text);
    return g_steal_pointer(&nm);
}

static void begin_stop(NodeManager *nm, bool may_return)
{
    if (nm->stopping) {
        return;
    }
    nm->stopping = true;
    nm->leaves_containers =
        may_return && nm->state != NULL && conf_bool(nm->conf, SETTING_NM_RECOVERY_SUPERVISED);
    nm->stop_deadline = nm_stop_deadline(nm);
    reporter_leave(nm->reporter);
    if (!nm->leaves_containers) {
        registry_stop_all(nm->registry, EXIT_STATUS_ABORTED, "The NodeManager is shutting down.");
        registry_finish_all(nm->registry);
        nm->stop_deadline += nm->aggregation != NULL ? AGGREGATION_STOP_WAIT_MS : 0;
    }
    timer_start(nm->stop_timer, 0);
}

void nm_stop(NodeManager *nm)
{
    begin_stop(nm, true);
}

void nm_retire(NodeManager *nm)
{
    begin_stop(nm, false);
}

void nm_give_up(NodeManager *nm, const GError *cause)
{
    nm->failure = g_error_copy(cause);
    begin_stop(nm, error_code(cause) != ERROR_DENIED);
}

/* From here on, nothing that is freed is taken to have ended. */
static void close_state(NodeManager *nm)
{
    if (nm->cache != NULL) {
        cache_leave(nm->cache);
    }
    state_close(g_steal_pointer(&nm->state));
}

void nm_free(NodeManager *nm)
{
    if (nm == NULL) {
        return;
    }
    if (nm->state != NULL) {
        close_state(nm);
    } else if (nm->registry != NULL) {
        registry_stop_all(nm->registry, EXIT_STATUS_ABORTED, "The NodeManager is shutting down.");
    }
    g_clear_pointer(&nm->rest, nm_rest_free);
    g_clear_pointer(&nm->server, rpc_server_free);
    g_clear_pointer(&nm->reporter, reporter_free);
    g_clear_pointer(&nm->health, health_checker_free);
    g_clear_pointer(&nm->labels, label_source_free);
    g_clear_pointer(&nm->monitor, monitor_free);
    size_cap_free(nm->size_cap);
    g_clear_pointer(&nm->leftovers, leftovers_free);
    g_clear_pointer(&nm->launch_workers, worker_pool_free);
    g_clear_pointer(&nm->registry, registry_free);
    g_clear_pointer(&nm->app_tokens, app_tokens_free);
    g_clear_pointer(&nm->services, services_free);
    aggregation_free(nm->aggregation);
    g_clear_pointer(&nm->cache, cache_free);
    g_clear_pointer(&nm->janitor, janitor_free);
    g_clear_pointer(&nm->disks, disks_free);
    isolation_release(nm);
    g_clear_pointer(&nm->launcher, launcher_free);
    service_policy_free(nm->policy);
    groups_free(nm->groups);
    rpc_security_free(nm->security);
    key_ring_free(nm->node_keys);
    key_ring_free(nm->container_keys);
    timer_free(nm->stop_timer);
    g_clear_error(&nm->failure);
    g_clear_pointer(&nm->site, site_environment_free);
    g_free(nm->upload_program);
    g_free(nm->fetch_program);
    g_free(nm->shim_program);
    g_free(nm->id);
    audit_log_free(nm->audit);
    conf_unref(nm->conf);
    g_free(nm);
}

HostPort nm_address(const NodeManager *nm, Setting address)
{
    g_assert(address == SETTING_NM_ADDRESS || address == SETTING_NM_WEBAPP_ADDRESS);
    return address == SETTING_NM_ADDRESS ? nm->address : nm->web_address;
}

Health nm_health(const NodeManager *nm)
{
    const char *trouble = state_trouble(nm->state);
    if (trouble == NULL) {
        trouble = services_trouble(nm->services);
    }
    return trouble != NULL ? (Health){false, trouble, loop_now(nm->loop)}
                           : health_checker_add(nm->health, disks_health(nm->disks));
}

void nm_discard(NodeManager *nm, const char *path)
{
    int64_t seconds = conf_int(nm->conf, SETTING_NM_DELETE_DELAY_SECS);
    janitor_remove(nm->janitor, disks_all(nm->disks, DISKS_LOCAL), path,
                   seconds < 0 ? JANITOR_NEVER : seconds * 1000);
}

int64_t nm_stop_deadline(const NodeManager *nm)
{
    return loop_now(nm->loop) + conf_int(nm->conf, SETTING_NM_SIGKILL_DELAY_MS) +
           conf_int(nm->conf, SETTING_NM_PROCESS_KILL_WAIT_MS);
}

int64_t nm_log_retention_ms(const NodeManager *nm)
{
    int64_t seconds = conf_int(nm->conf, SETTING_NM_LOG_RETAIN_SECS);
    return MAX(seconds, 0) * 1000;
}
