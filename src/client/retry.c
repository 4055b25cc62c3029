#include "client/retry.h"

#include "os/log.h"
#include "rpc/client.h"

enum {
    FIRST_PAUSE_MS = 10,
    RM_MAX_PAUSE_MS = 1000, /* as often as a heartbeat, which a ResourceManager must bear anyway */
    QUIET_MS = 1000,        /* a shorter outage is not worth a line in the log */
    COMMAND_WAIT_MS = 100,  /* enough to replace a connection that the server had just closed */
    COMMAND_FAILOVER_WAIT_MS = 60 * 1000,
    COMMAND_TIMEOUT_MS = 20 * 1000,
};

static int64_t setting_or(const Conf *conf, Setting setting, int64_t otherwise)
{
    return conf_is_set(conf, setting) ? conf_int(conf, setting) : otherwise;
}

/* The time that Hadoop's client takes over that many failovers: its sleep doubles up to a cap. */
static int64_t failovers_ms(int64_t count, int64_t base_ms, int64_t cap_ms)
{
    count = MIN(count, INT32_MAX);
    cap_ms = MIN(cap_ms, INT32_MAX);
    int64_t sleep_ms = MIN(base_ms, cap_ms);
    int64_t total_ms = 0;
    for (; count > 0 && sleep_ms > 0 && sleep_ms < cap_ms; count--) {
        sleep_ms = MIN(2 * sleep_ms, cap_ms);
        total_ms += sleep_ms;
    }
    return total_ms + count * sleep_ms;
}

/* Weft tries more often than Hadoop, so it goes by the time that those tries would take. */
static Patience with_failover(const Conf *conf, Patience plain)
{
    int64_t count = conf_int(conf, SETTING_FAILOVER_MAX_ATTEMPTS);
    int64_t base_ms = setting_or(conf, SETTING_FAILOVER_SLEEP_BASE_MS, plain.max_pause_ms);
    int64_t cap_ms = setting_or(conf, SETTING_FAILOVER_SLEEP_MAX_MS, plain.max_pause_ms);
    int64_t wait_ms = plain.max_wait_ms;
    if (count >= 0) {
        wait_ms = failovers_ms(count, base_ms, cap_ms);
    } else if (wait_ms >= 0 && base_ms > 0) {
        int64_t derived_ms = failovers_ms(wait_ms / base_ms, base_ms, cap_ms);
        wait_ms = MAX(wait_ms, derived_ms);
    }
    return (Patience){wait_ms, cap_ms, plain.timeout_ms};
}

static Patience patience_with_rm(const Conf *conf, Setting max_wait, Setting interval)
{
    Patience patience = {conf_int(conf, max_wait), conf_int(conf, interval),
                         conf_int(conf, SETTING_RM_SILENCE_MS)};
    if (conf_bool(conf, SETTING_HA_ENABLED)) {
        patience = with_failover(conf, patience);
    }
    patience.max_pause_ms = MIN(patience.max_pause_ms, RM_MAX_PAUSE_MS);
    return patience;
}

Patience patience_of_node(const Conf *conf)
{
    return patience_with_rm(conf, SETTING_NM_RM_CONNECT_MAX_WAIT_MS,
                            SETTING_NM_RM_CONNECT_RETRY_INTERVAL_MS);
}

Patience patience_of_master(const Conf *conf)
{
    return patience_with_rm(conf, SETTING_RM_CONNECT_MAX_WAIT_MS,
                            SETTING_RM_CONNECT_RETRY_INTERVAL_MS);
}

Patience patience_of_command(const Conf *conf)
{
    if (!conf_bool(conf, SETTING_HA_ENABLED)) {
        return (Patience){COMMAND_WAIT_MS, COMMAND_WAIT_MS, COMMAND_TIMEOUT_MS};
    }
    Patience patience = patience_of_master(conf);
    if (patience.max_wait_ms < 0 || patience.max_wait_ms > COMMAND_FAILOVER_WAIT_MS) {
        patience.max_wait_ms = COMMAND_FAILOVER_WAIT_MS;
    }
    return patience;
}

Patience patience_with_node(const Conf *conf)
{
    return (Patience){conf_int(conf, SETTING_NM_CONNECT_MAX_WAIT_MS),
                      conf_int(conf, SETTING_NM_CONNECT_RETRY_INTERVAL_MS), RPC_DEFAULT_TIMEOUT_MS};
}

bool retry_applies(const GError *error)
{
    ErrorCode code = error_code(error);
    return code == ERROR_UNREACHABLE || code == ERROR_STANDBY || code == ERROR_NODE_NOT_READY;
}

static void warn_of_wait(const Retry *retry, const GError *error)
{
    if (retry->peer_count > 1) {
        log_warn("no ResourceManager is active; the last try: %s; still trying", error->message);
    } else if (retry->setting != NULL) {
        log_warn("%s; still trying, so start the ResourceManager if it is down, or correct %s",
                 error->message, retry->setting);
    } else {
        log_warn("%s; still trying", error->message);
    }
}

int64_t retry_next(Retry *retry, const GError *error, int64_t now)
{
    if (++retry->failures % retry->peer_count != 0) {
        return 0;
    }
    const Patience *patience = &retry->patience;
    int64_t waited_ms = now - retry->start_time;
    int64_t left_ms = patience->max_wait_ms < 0 ? INT64_MAX : patience->max_wait_ms - waited_ms;
    if (left_ms <= 0) {
        return -1;
    }
    if (waited_ms >= QUIET_MS && !retry->warned) {
        warn_of_wait(retry, error);
        retry->warned = true;
    }
    retry->pause_ms = MAX(MIN(2 * retry->pause_ms, patience->max_pause_ms), FIRST_PAUSE_MS);
    return MIN(retry->pause_ms, left_ms);
}

int64_t retry_timeout_ms(const Retry *retry, int64_t now)
{
    int64_t grown_ms = MIN((now - retry->start_time) / 2, RPC_DEFAULT_TIMEOUT_MS);
    return MAX(retry->patience.timeout_ms, grown_ms);
}

GArray *retry_addresses(const Conf *conf, Setting setting)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(HostPort));
    for (size_t i = 0; i < conf_rm_count(conf); i++) {
        HostPort address = conf_rm_address(conf, i, setting);
        g_array_append_val(addresses, address);
    }
    return addresses;
}

char *retry_addresses_text(const GArray *addresses)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < addresses->len; i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               host_port_text(&g_array_index(addresses, HostPort, i)).text);
    }
    return g_string_free(text, FALSE);
}
