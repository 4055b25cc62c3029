#include "rpc/principals.h"

#include "core/host_port.h"
#include "proto/build.h"

#include <fnmatch.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:"

/* Whether it is "service/_HOST@REALM" or the like. */
static bool has_any_host(const char *principal)
{
    return strstr(principal, "/_HOST@") != NULL || g_str_has_suffix(principal, "/_HOST");
}

/* With its "@", or empty. */
static const char *realm_of(const char *principal)
{
    return principal + strcspn(principal, "@");
}

static bool is_plain_name(const char *name)
{
    size_t length = strspn(name, NAME_CHARACTERS);
    return length > 0 && length < sizeof(HostPort){0}.host && name[length] == '\0';
}

bool principal_fits(const char *principal, const char *wanted, char **host)
{
    *host = NULL;
    const char *realm = realm_of(principal);
    const char *wanted_realm = realm_of(wanted);
    if (*realm != '\0' && *wanted_realm != '\0' && strcmp(realm, wanted_realm) != 0) {
        return false;
    }
    g_autofree char *name = g_strndup(principal, realm - principal);
    g_autofree char *wanted_name = g_strndup(wanted, wanted_realm - wanted);
    if (!has_any_host(wanted)) {
        return strcmp(name, wanted_name) == 0;
    }
    size_t service_length = strlen(wanted_name) - strlen("_HOST");
    if (strncmp(name, wanted_name, service_length) != 0 || !is_plain_name(name + service_length)) {
        return false;
    }
    *host = g_strdup(name + service_length);
    return true;
}

static bool glob_matches(const char *pattern, const char *text)
{
    g_autoptr(GString) extended = g_string_new(NULL);
    int depth = 0;
    for (const char *at = pattern; *at != '\0'; at++) {
        if (*at == '{') {
            depth++;
            g_string_append(extended, "@(");
        } else if (depth > 0 && (*at == '}' || *at == ',')) {
            depth -= *at == '}';
            g_string_append_c(extended, *at == '}' ? ')' : '|');
        } else {
            g_string_append_c(extended, *at);
        }
    }
    return fnmatch(extended->str, text, FNM_EXTMATCH) == 0;
}

/* A pattern that needs no realm leaves it to the server's host, as another realm's server needs. */
static char *by_pattern(const char *pattern, const char *name, const char *realm, GError **error)
{
    g_autofree char *whole = g_strconcat(name, realm, NULL);
    if (!glob_matches(pattern, whole)) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                    "the server's principal is %s, which does not match the pattern %s", whole,
                    pattern);
        return NULL;
    }
    return g_strdup(glob_matches(pattern, name) ? name : whole);
}

char *principal_of_server(const ServerNaming *naming, const char *service, const char *id,
                          char **host, GError **error)
{
    *host = NULL;
    if (!is_plain_name(service) || !is_plain_name(id)) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                    "the server's principal is not of the form service/host");
        return NULL;
    }
    g_autofree char *name = g_strconcat(service, "/", id, NULL);
    const char *wanted = proto_text(naming->principal);
    const char *realm = realm_of(strchr(wanted, '@') != NULL ? wanted : naming->own);
    if (*proto_text(naming->pattern) != '\0') {
        return by_pattern(naming->pattern, name, realm, error);
    }
    if (!principal_fits(name, wanted, host)) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                    "the server's principal is %s, and should be %s", name, wanted);
        return NULL;
    }
    return g_strconcat(name, realm, NULL);
}
