#include "rm/role.h"

#include "ha/elector.h"
#include "os/log.h"
#include "rm/audit.h"
#include "rm/journal/journal.h"
#include "rm/labels/directory.h"
#include "rm/membership.h"
#include "rm/node_sizes.h"
#include "rm/ports.h"
#include "rm/queues.h"
#include "rpc/policy.h"
#include "rpc/proxy_users.h"

enum {
    FIRST_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 60 * 1000,
};

typedef struct Duty {
    Elector *elector;   /* NULL unless failover is automatic */
    GPtrArray *waiting; /* the RpcCalls that have asked for the activation under way */
    Timer *seizure;     /* fails them if the lock cannot be had */
    GError *defect;     /* why the last activation failed, if the next is likely to as well */
    int64_t pause_ms;   /* out of the election, after the next such failure */
} Duty;

static bool has_peers(const RmDaemon *daemon)
{
    return conf_bool(daemon->conf, SETTING_HA_ENABLED);
}

static const char *own_id(const RmDaemon *daemon)
{
    return conf_rm_id(daemon->conf, daemon->self);
}

/* `failure` is NULL once it is active. */
static void answer_waiting(const RmDaemon *daemon, const char *failure)
{
    Duty *duty = daemon->duty;
    g_autoptr(GError) error = NULL;
    if (failure != NULL) {
        g_set_error(&error, WEFT_ERROR, ERROR_FAILED, "%s has not become active: %s",
                    own_id(daemon), failure);
    }
    for (guint i = 0; i < duty->waiting->len; i++) {
        rpc_call_finish(duty->waiting->pdata[i], error);
    }
    g_ptr_array_set_size(duty->waiting, 0);
    timer_stop(duty->seizure);
}

/* ---- Becoming a standby ---- */

static void deactivate(RmDaemon *daemon, const char *cause)
{
    if (daemon->is_serving) {
        rm_audit_transition(daemon, false, cause);
    }
    daemon->is_serving = false;
    ports_close(daemon, PORTS_ACTIVE);
    g_clear_pointer(&daemon->rm, rm_free);
    answer_waiting(daemon, cause);
}

/* The lock goes last: from then on another may be active. */
static void resign(RmDaemon *daemon, const char *cause, int64_t pause_ms)
{
    deactivate(daemon, cause);
    if (daemon->duty->elector != NULL) {
        elector_resign(daemon->duty->elector, pause_ms);
    }
}

void role_step_down(RmDaemon *daemon, const char *cause)
{
    if (daemon->rm != NULL || daemon->duty->waiting->len > 0) {
        log_info("%s becomes a standby: %s", own_id(daemon), cause);
        resign(daemon, cause, conf_int(daemon->conf, SETTING_ZK_TIMEOUT_MS));
    }
}

static void on_deposed(const char *cause, void *daemon)
{
    log_warn("%s becomes a standby: %s", own_id(daemon), cause);
    deactivate(daemon, cause);
}

static void on_failed(const GError *given, void *data)
{
    RmDaemon *daemon = data;
    Duty *duty = daemon->duty;
    g_autoptr(GError) error = g_error_copy(given); /* which may go with the journal */
    if (!has_peers(daemon)) {
        deactivate(daemon, error->message);
        daemon->failure = g_steal_pointer(&error);
        loop_stop(daemon->loop);
    } else if (error_code(error) == ERROR_UNREACHABLE || error_code(error) == ERROR_DENIED) {
        log_warn("%s becomes a standby: %s", own_id(daemon), error->message);
        resign(daemon, error->message, FIRST_PAUSE_MS);
    } else {
        log_error("%s cannot be active until this is mended: %s", own_id(daemon), error->message);
        resign(daemon, error->message, duty->pause_ms);
        duty->pause_ms = MIN(2 * duty->pause_ms, LONGEST_PAUSE_MS);
        g_clear_error(&duty->defect);
        duty->defect = g_steal_pointer(&error);
    }
}

/* ---- Becoming active ---- */

static void on_recovered(void *data)
{
    RmDaemon *daemon = data;
    g_autoptr(GError) error = NULL;
    if (!ports_open(daemon, PORTS_ACTIVE | PORTS_LASTING, &error)) {
        on_failed(error, daemon);
        return;
    }
    daemon->is_serving = true;
    rm_audit_transition(daemon, true, NULL);
    daemon->duty->pause_ms = FIRST_PAUSE_MS;
    g_clear_error(&daemon->duty->defect);
    log_info("the ResourceManager serves clients at %s and HTTP at %s",
             host_port_text(&daemon->addresses[PORT_CLIENT]).text,
             host_port_text(&daemon->addresses[PORT_WEB]).text);
    answer_waiting(daemon, NULL);
    if (daemon->on_serving != NULL) {
        daemon->on_serving(daemon->on_serving_data);
        daemon->on_serving = NULL;
    }
}

static bool activate(RmDaemon *daemon, Conf *conf, GError **error)
{
    ResourceManager *rm = rm_new(daemon, conf, error);
    if (rm == NULL) {
        return false;
    }
    daemon->rm = rm;
    rm->journal = journal_new(rm, &(JournalListener){on_recovered, on_failed, daemon}, error);
    return rm->journal != NULL;
}

static bool reread_policy(RmDaemon *daemon, const Conf *conf, GError **error)
{
    ServicePolicy *policy = service_policy_load(conf, ROLE_RESOURCEMANAGER, error);
    if (policy != NULL) {
        service_policy_replace(daemon->policy, policy);
    }
    return policy != NULL;
}

/* What was refreshed at the last active one must hold here too. A standby has nobody to keep
 * waiting, so this may block its loop. */
static Conf *reread(RmDaemon *daemon, GError **error)
{
    const char *directory = conf_directory(daemon->conf);
    Conf *conf = directory != NULL ? conf_load(directory, ROLE_RESOURCEMANAGER, error)
                                   : conf_ref(daemon->conf);
    if (conf != NULL && daemon->policy != NULL && !reread_policy(daemon, conf, error)) {
        g_clear_pointer(&conf, conf_unref);
    }
    if (conf != NULL) {
        g_free(daemon->admin_acl);
        daemon->admin_acl = g_strdup(conf_text(conf, SETTING_ADMIN_ACL));
        proxy_users_free(daemon->proxy_users);
        daemon->proxy_users = proxy_users_load(conf, ROLE_RESOURCEMANAGER);
        groups_forget(daemon->groups);
    }
    return conf;
}

static void take_over(void *data)
{
    RmDaemon *daemon = data;
    log_info("%s becomes active", own_id(daemon));
    timer_stop(daemon->duty->seizure);
    g_autoptr(GError) error = NULL;
    g_autoptr(Conf) conf = reread(daemon, &error);
    if (conf == NULL || !activate(daemon, conf, &error)) {
        on_failed(error, daemon);
    }
}

/* Where there is no election, this timer only gets the work out of the call's handler. */
static void on_seizure_due(void *data)
{
    RmDaemon *daemon = data;
    if (daemon->duty->elector == NULL) {
        take_over(daemon);
    } else {
        answer_waiting(daemon, "it could not get the election's lock from ZooKeeper");
    }
}

bool role_serve_activation(RmDaemon *daemon, RpcCall *call, GError **error)
{
    Duty *duty = daemon->duty;
    if (daemon->is_serving) {
        return role_may_act(daemon) ||
               fail(error, ERROR_FAILED, "%s has lost touch with ZooKeeper", own_id(daemon));
    }
    if (duty->waiting->len >= ROLE_MAX_WAITING_CALLS) {
        return fail(error, ERROR_LIMIT, "%d calls are waiting already", ROLE_MAX_WAITING_CALLS);
    }
    g_ptr_array_add(duty->waiting, call);
    rpc_call_defer(call);
    if (daemon->rm == NULL && duty->elector != NULL) {
        int64_t patience_ms = conf_int(daemon->conf, SETTING_ZK_TIMEOUT_MS);
        elector_seize(duty->elector, patience_ms);
        timer_start(duty->seizure, 2 * patience_ms);
    } else if (daemon->rm == NULL) {
        timer_soon(duty->seizure);
    }
    return true;
}

/* ---- The whole life ---- */

/* Its files are left alone: the active one may be writing them. */
static bool check_label_store(const Conf *conf, GError **error)
{
    if (!conf_bool(conf, SETTING_LABELS_ENABLED)) {
        return true;
    }
    g_autoptr(LabelDirectory) directory = label_directory_new(conf, NULL, error);
    return directory != NULL;
}

/* A mistake should stop the start, and not the failover. */
static bool check_files(Conf *conf, GError **error)
{
    g_autoptr(QueuePlan) plan = queues_load(conf, error);
    Membership *membership =
        plan != NULL ? membership_load(conf, MISSING_EXCLUDE_WARNS, error) : NULL;
    g_autoptr(NodeSizes) sizes = membership != NULL ? node_sizes_load(conf, error) : NULL;
    membership_free(membership);
    return sizes != NULL && check_label_store(conf, error);
}

static bool stand_by(RmDaemon *daemon, GError **error)
{
    if (!check_files(daemon->conf, error) || !ports_open(daemon, PORTS_LASTING, error)) {
        return false;
    }
    if (elector_is_wanted(daemon->conf)) {
        const ElectorListener listener = {take_over, on_deposed, daemon};
        daemon->duty->elector =
            elector_new(daemon->loop, daemon->conf, daemon->self, &listener, error);
        if (daemon->duty->elector == NULL) {
            return false;
        }
    }
    log_info("%s is a standby, and serves HTTP at %s", own_id(daemon),
             host_port_text(&daemon->addresses[PORT_WEB]).text);
    return true;
}

bool role_start(RmDaemon *daemon, GError **error)
{
    daemon->duty = g_new(Duty, 1);
    *daemon->duty = (Duty){
        .waiting = g_ptr_array_new(),
        .seizure = timer_new(daemon->loop, on_seizure_due, daemon),
        .pause_ms = FIRST_PAUSE_MS,
    };
    return has_peers(daemon) ? stand_by(daemon, error) : activate(daemon, daemon->conf, error);
}

void role_stop(RmDaemon *daemon)
{
    Duty *duty = daemon->duty;
    if (duty == NULL) {
        return;
    }
    deactivate(daemon, "it is stopping");
    elector_free(duty->elector);
    g_ptr_array_unref(duty->waiting);
    timer_free(duty->seizure);
    g_clear_error(&duty->defect);
    g_clear_pointer(&daemon->duty, g_free);
}

/* ---- Questions ---- */

bool role_may_act(const RmDaemon *daemon)
{
    return daemon->duty->elector == NULL || elector_holds(daemon->duty->elector);
}

ResourceManager *role_active(const RmDaemon *daemon, GError **error)
{
    if (!daemon->is_serving || !role_may_act(daemon)) {
        g_set_error(error, WEFT_ERROR, ERROR_STANDBY, "ResourceManager %s is not active",
                    own_id(daemon));
        return NULL;
    }
    return daemon->rm;
}

bool role_check_health(const RmDaemon *daemon, GError **error)
{
    const Duty *duty = daemon->duty;
    if (duty->defect != NULL) {
        return fail(error, ERROR_UNHEALTHY, "its last activation failed: %s",
                    duty->defect->message);
    }
    return duty->elector == NULL || elector_check_health(duty->elector, error);
}

const char *role_zookeeper_state(const RmDaemon *daemon)
{
    Elector *elector = daemon->duty->elector;
    if (elector == NULL) {
        return has_peers(daemon) ? "Automatic failover is off." : "High availability is off.";
    }
    return elector_is_connected(elector) ? "CONNECTED" : "DISCONNECTED";
}
