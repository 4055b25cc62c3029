#include "rm/role.h"

#include "os/log.h"
#include "rm/journal.h"
#include "rm/ports.h"

static void deactivate(RmDaemon *daemon)
{
    daemon->is_serving = false;
    ports_close(daemon, PORTS_ACTIVE);
    g_clear_pointer(&daemon->rm, rm_free);
}

static void on_failed(const GError *error, void *data)
{
    RmDaemon *daemon = data;
    daemon->failure = g_error_copy(error);
    deactivate(daemon);
    loop_stop(daemon->loop);
}

static void on_recovered(void *data)
{
    RmDaemon *daemon = data;
    g_autoptr(GError) error = NULL;
    if (!ports_open(daemon, PORTS_ACTIVE | PORTS_LASTING, &error)) {
        on_failed(error, daemon);
        return;
    }
    daemon->is_serving = true;
    log_info("the ResourceManager serves clients at %s and HTTP at %s",
             host_port_text(&daemon->addresses[PORT_CLIENT]).text,
             host_port_text(&daemon->addresses[PORT_WEB]).text);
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

bool role_start(RmDaemon *daemon, GError **error)
{
    if (conf_bool(daemon->conf, SETTING_HA_ENABLED)) {
        return ports_open(daemon, PORTS_LASTING, error);
    }
    return activate(daemon, daemon->conf, error);
}

void role_stop(RmDaemon *daemon)
{
    deactivate(daemon);
}

ResourceManager *role_active(const RmDaemon *daemon, GError **error)
{
    if (!daemon->is_serving) {
        g_set_error(error, WEFT_ERROR, ERROR_STANDBY, "ResourceManager %s is not active",
                    conf_rm_id(daemon->conf, daemon->self));
        return NULL;
    }
    return daemon->rm;
}
