#include "ha/identity.h"

#include "os/net.h"

#include <string.h>

static bool is_self(const Conf *conf, size_t index)
{
    const char *id = conf_text(conf, SETTING_HA_ID);
    if (*id != '\0') {
        return strcmp(id, conf_rm_id(conf, index)) == 0;
    }
    HostPort address = conf_rm_address(conf, index, SETTING_RM_ADDRESS);
    return net_is_local_host(address.host);
}

bool identity_find(const Conf *conf, size_t *self, GError **error)
{
    *self = 0;
    if (!conf_bool(conf, SETTING_HA_ENABLED)) {
        return true;
    }
    bool is_found = false;
    for (size_t i = 0; i < conf_rm_count(conf); i++) {
        if (!is_self(conf, i)) {
            continue;
        }
        if (is_found) {
            return fail(error, ERROR_CONFIG,
                        "the addresses of both %s and %s are this machine's: set %s",
                        conf_rm_id(conf, *self), conf_rm_id(conf, i), setting_name(SETTING_HA_ID));
        }
        is_found = true;
        *self = i;
    }
    return is_found ||
           fail(error, ERROR_NOT_FOUND, "no ResourceManager's address is this machine's: set %s",
                setting_name(SETTING_HA_ID));
}
