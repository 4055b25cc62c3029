#include "cli/rest.h"

#include "cli/units.h"
#include "http/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    REPLY_IDLE_MS = 30 * 1000,
    FLOAT_DIGITS = 8, /* the API's fractions are Java floats */
};

/* A wildcard is what the default gives when only the RPC address is configured. */
static HostPort web_address(const Remote *remote)
{
    HostPort address = conf_address(remote->conf, SETTING_RM_WEBAPP_ADDRESS);
    if (host_port_is_wildcard(&address)) {
        g_strlcpy(address.host, client_address(remote->client)->host, sizeof address.host);
    }
    return address;
}

json_t *rest_get(const Remote *remote, const char *path, GError **error)
{
    g_autofree char *user = g_uri_escape_string(client_user(), NULL, false);
    g_autofree char *target =
        g_strdup_printf("/ws/v1/%s%cuser.name=%s", path, strchr(path, '?') ? '&' : '?', user);
    g_autoptr(GError) cause = NULL;
    json_t *json = http_get_json(&(HttpGet){web_address(remote), target, REPLY_IDLE_MS}, &cause);
    if (json == NULL && error_code(cause) == ERROR_UNREACHABLE) {
        g_set_error(error, WEFT_ERROR, ERROR_UNREACHABLE,
                    "%s\nThat is %s. Start a cluster with `weft local`, or name one with "
                    "HADOOP_CONF_DIR.",
                    cause->message, setting_name(SETTING_RM_WEBAPP_ADDRESS));
    } else if (json == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return json;
}

const char *member_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text != NULL ? text : "";
}

int64_t member_int(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

void rest_print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(FLOAT_DIGITS));
    putchar('\n');
}

void rest_append_size(GString *text, const json_t *size)
{
    int64_t vcores = member_int(size, "vCores");
    g_string_append_printf(text, "%s, %" PRId64 " vcore%s",
                           memory_text(member_int(size, "memory")).text, vcores, plural(vcores));
    const json_t *others = json_object_get(size, "others");
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        g_string_append_printf(text, ", %" PRId64 "%s %s", member_int(other, "value"),
                               member_text(other, "units"), member_text(other, "name"));
    }
}
